"""Finding where a table starts in a grid of cells, and whether it has column names."""

import re
from collections import Counter
from dataclasses import dataclass

from peerpulse.sources.columns import role_names
from peerpulse.sources.source import Source

_SEARCHED_ROWS = 40
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s.,:/TZEe+-]*|.{0,20}\d:\d\d:\d\d.{0,20}")


@dataclass(frozen=True)
class Header:
    row: int  # the index of the header, or of the first row of data if there is none
    names: list[str] | None
    roles: int  # how many of the names are known


def is_number_or_date(cell: str) -> bool:
    return len(cell) < 60 and bool(_NUMBER_OR_DATE.fullmatch(cell.strip()))


def find_header(rows: list[list[str]], source: Source) -> Header:
    """Titles and export details above a table fill few cells; its header fills most, and holds the known names."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    usual = Counter(len(cells) for cells in filled if cells).most_common(1)
    wide = [i for i, cells in enumerate(filled[:_SEARCHED_ROWS]) if cells and len(cells) > usual[0][0] / 2]
    best = Header(wide[0] if wide else 0, None, 0)
    for place, i in enumerate(wide):
        roles = role_names(filled[i], source)
        # One known word in a later row is more likely a value, such as "comment" in a column of kinds.
        enough = 2 if any(map(is_number_or_date, filled[i])) or (place and _is_plain(filled, wide[0], i)) else 1
        if roles >= enough and roles > best.roles:
            best = Header(i, rows[i], roles)
    if best.names is None and wide and _heads(rows[best.row], rows[best.row + 1 :]):
        return Header(best.row, rows[best.row], 0)
    return best


def _is_plain(filled: list[list[str]], first: int, row: int) -> bool:
    return len(filled[first]) >= len(filled[row]) and all(filled[first:row])


def _heads(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row of unknown words differs from the rows below as names differ from values."""
    if any(map(is_number_or_date, row)):
        return False
    for place, name in enumerate(row):
        values = [other[place] for other in below if place < len(other) and other[place].strip()]
        if name.strip() and values:
            if sum(map(is_number_or_date, values)) > 0.8 * len(values):
                return True
            if re.fullmatch(r"[\w.]+", name.strip()) and sum(" " in value for value in values) > 0.8 * len(values):
                return True
    return False
