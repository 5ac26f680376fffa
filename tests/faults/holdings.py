"""What the working folder holds, in a form that two runs can be compared by."""

import hashlib
import re
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import polars as pl

from peerpulse.models import saving

STUDY = Path("study")
_CLOCK_COLUMNS = {"time", "decided"}
_BOOKKEEPING = re.compile(r".*\.(sqlite|key)(-journal)?|\.lock|\.entered")


def rows(database, query):
    if not database.is_file():
        return []
    with closing(sqlite3.connect(database)) as opened:
        return opened.execute(query).fetchall()


def parts():
    """The table, file and checksum of each current part."""
    return rows(STUDY / "catalogue.sqlite", 'SELECT "table", file, sha256 FROM parts ORDER BY unit')


def entered():
    """What people entered, and whom the key knows, without clock times and the random names of sample frames."""
    found = set()
    for path in (STUDY / "entries.sqlite", *Path("keys").glob("*.key")):
        for (table,) in rows(path, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"):
            if table not in ("places", "secret"):
                columns = {name for _, name, *_ in rows(path, f"PRAGMA table_info({table})")} - _CLOCK_COLUMNS
                listed = rows(path, f"SELECT {', '.join(sorted(columns))} FROM {table}")
                found |= {re.sub(r'"frame": "\w+"', "", f"{table} {row}") for row in listed}
    return found


def other_files():
    """Every file but the databases and the current parts, so that litter shows too."""
    current = {STUDY / file for _, file, _ in parts()}
    files = (path for path in Path().rglob("*") if path.is_file() and not _BOOKKEEPING.fullmatch(path.name))
    return sorted(path for path in files if path not in current)


def outline():
    """Cheap to take, and the same for two faults only if they left the same work done and the same kinds of litter."""
    units = rows(STUDY / "catalogue.sqlite", "SELECT step FROM units ORDER BY number")
    settings = rows(STUDY / "catalogue.sqlite", "SELECT name, length(value) FROM settings ORDER BY name")
    names = sorted(re.sub(r"[0-9a-f-]{8,}", "", str(path)) for path in other_files())
    return repr((units, settings, len(entered()), names))


def result():
    """A digest of each table, row order included, of the entries, and of each other file. It runs Polars."""
    found = {f"file {path}": _digest(_content(path)) for path in other_files()}
    listed = parts()
    for table in {table for table, _, _ in listed}:
        frames = [pl.read_parquet(STUDY / file) for name, file, _ in listed if name == table]
        frame = pl.concat(frames, how="diagonal_relaxed")
        if table == "blocklist":  # a set, which asking twice lists twice
            frame = frame.unique().sort("digest")
        if table in ("visits", "link_outcomes"):
            frame = frame.drop("time", strict=False)
        found[f"table {table}"] = _digest(frame.hash_rows().to_numpy().tobytes())
    return found | {"entries": _digest(repr(sorted(entered())).encode())}


def _content(path):
    if path.suffix == ".xlsx":  # but for the time of writing
        with zipfile.ZipFile(path) as book:
            return b"".join(book.read(name) for name in book.namelist() if name != "docProps/core.xml")
    if path.parent.parent.name == "experiments" and path.stem == "results":  # these give each trial's seconds
        return b""
    if path.parts[:2] == ("study", "experiments") and path.parent.name == "model":
        # skops writes the addresses of objects, so two savings of one model differ. Reading checks the checksum.
        return repr(saving.description(saving.read_folder(path.parent))["facts"]).encode()
    if path.suffix == ".html":  # a sum's last bits depend on the order in which threads finish
        return re.sub(rb"\d+\.\d{8,}", lambda number: b"%.7g" % float(number[0]), path.read_bytes())
    return path.read_bytes()


def _digest(content):
    return hashlib.sha256(content).hexdigest()[:16]
