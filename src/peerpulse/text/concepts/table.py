"""Read a user's vocabulary from a CSV file with a row for each term."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import polars as pl
from charset_normalizer import from_bytes

from peerpulse.errors import PeerpulseError
from peerpulse.text.concepts.tokens import term_keys
from peerpulse.text.concepts.vocabulary import KINDS
from peerpulse.text.wordlists import shipped_words

MOST_BYTES, LONGEST_TERM = 200_000_000, 300
_COLUMNS = ["term", "concept", "kind", "semantic_type", "code"]
_HEADER_LINES = 20


def read_terms(path: Path) -> pl.DataFrame:
    """`term` and `kind` are needed. `concept` joins terms, and is the term itself where it is blank."""
    if path.stat().st_size > MOST_BYTES:
        raise PeerpulseError(f"{path} is over {MOST_BYTES // 10**6} MB, the limit for a CSV vocabulary.")
    decoded = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise PeerpulseError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
    with path.open(encoding=decoded.encoding, newline="") as lines:
        del decoded
        rows = pl.DataFrame(_rows(path, lines), {"line": pl.Int64} | dict.fromkeys(_COLUMNS, pl.String), orient="row")
    term, concept, kind = pl.col("term"), pl.col("concept"), pl.col("kind")
    rows = rows.with_columns(term_keys(rows["term"].fill_null("")), concept.fill_null(term), kind.str.to_lowercase())
    common = pl.col("key").is_in(list(shipped_words("stop_words"))) & (term != term.str.to_uppercase())
    faults = {
        "has no word to match. Fill in its term or delete the row": ~pl.col("key").str.contains(r"\p{L}"),
        "is too common a word to match. Write an abbreviation in capitals, or delete the row": common,
        f"is over {LONGEST_TERM} characters long. Check the quotation marks": term.str.len_chars() > LONGEST_TERM,
        f"has the kind {{kind!r}}. Choose from: {', '.join(KINDS)}": ~kind.is_in(list(KINDS)).fill_null(False),
        "already names another concept. Keep one": concept != concept.first().over("key"),
        "is a {kind}, but an earlier row gives {concept!r} another kind. Keep one": kind != kind.first().over(concept),
    }
    for fault, found in faults.items():
        for row in rows.filter(found).head(1).fill_null("").iter_rows(named=True):
            raise PeerpulseError(f"{path}, line {row['line']}: {row['term'][:60]!r} {fault.format(**row)}.")
    return rows.select(_COLUMNS)


def _rows(path: Path, lines: Iterable[str]) -> Iterator[list[int | str | None]]:
    skipped, separator, header = _header(path, lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            line, cells = skipped + reader.line_num, [" ".join(cell.split()) for cell in cells]
            if any(cells[len(header) :]):
                raise PeerpulseError(f"{path}, line {line} has more cells than the header. Quote a term with a comma.")
            if any(cells) and _names(cells) != header:
                named = dict(zip(header, cells, strict=False))
                yield [line, *(named.get(column) or None for column in _COLUMNS)]
    except csv.Error as error:
        raise PeerpulseError(f"{path}, line {skipped + reader.line_num}: {error}. Check the quotes.") from error


def _header(path: Path, lines: Iterable[str]) -> tuple[int, str, list[str]]:
    """The header is the first line that names the needed columns, and shows the separator in doing so."""
    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        for separator in ",;\t|":
            names = _names([cell.strip().strip('"') for cell in line.removeprefix("\ufeff").split(separator)])
            if {"term", "kind"} <= set(names):
                if twice := [name for name in _COLUMNS if names.count(name) > 1]:
                    raise PeerpulseError(f"{path}, line {number} has two columns named {twice[0]}. Keep one.")
                return number, separator, names
    raise PeerpulseError(f"{path} has no header with the columns term and kind. Start it with: term,concept,kind")


def _names(cells: list[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in cells]
