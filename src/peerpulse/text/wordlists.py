"""Read the word lists that ship in `data/`, those of installed libraries, and the user's own."""

import csv
import os
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from peerpulse.errors import PeerpulseError

DATA = Path(__file__).parent / "data"
File = str | os.PathLike[str]


def communities() -> list[str]:
    """The communities whose abbreviations ship with the package."""
    return sorted(path.stem for path in (DATA / "communities").glob("*.csv"))


@cache
def shipped_words(name: str) -> frozenset[str]:
    return frozenset(word for _, line in _lines(DATA / f"{name}.txt") for word in line.split())


@cache
def shipped_table(name: str) -> dict[str, str]:
    return read_table(DATA / f"{name}.csv")


def library_file(package: str, name: str) -> Path:
    """A data file of an installed package, found without the cost of importing that package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise PeerpulseError(f"The package {package} is missing. Install peerpulse again.")
    return Path(spec.origin).parent / name


def read_table(source: Mapping[str, str] | File) -> dict[str, str]:
    """Short forms and their meanings, from a mapping or a file with one comma- or tab-separated pair to a line."""
    if isinstance(source, Mapping):
        rows = [("abbreviations", list(pair)) for pair in source.items()]
    else:
        rows = [
            (f"{source}, line {number}", next(csv.reader([line], delimiter="\t" if "\t" in line else ",")))
            for number, line in _lines(Path(source))
        ]
    table: dict[str, str] = {}
    for place, row in rows:
        if len(row) != 2 or not all(isinstance(cell, str) and cell.strip() for cell in row):
            raise PeerpulseError(f"{place}: {row} is not a short form and its meaning. Write it like: onc,oncologist")
        short, meaning = (" ".join(cell.split()) for cell in row)
        if table.setdefault(short, meaning) != meaning:
            raise PeerpulseError(f"{place}: {short!r} already means {table[short]!r}. Keep one meaning.")
    return table


def read_names(source: Iterable[str] | File) -> list[str]:
    """Distinct lower-case names, from a list or a file with one to a line."""
    if isinstance(source, str | os.PathLike):
        source = [line for _, line in _lines(Path(source))]
    return sorted({" ".join(name.lower().split()) for name in source} - {""})


def _lines(path: Path) -> list[tuple[int, str]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise PeerpulseError(f"{path}: {error.strerror}. Give the path of a word list.") from error
    except UnicodeDecodeError as error:
        raise PeerpulseError(f"{path}: byte {error.start} is not UTF-8. Save the list as UTF-8 text.") from error
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip() and not line.startswith("# ")]
