"""Working out how a delimited file is written: its separator, its quoting and where its table starts."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from peerpulse.sources.columns import names_text
from peerpulse.sources.header import find_header, is_number_or_date
from peerpulse.sources.source import Source
from peerpulse.sources.table import unique_names

_FORMATS = {",": "CSV", "\t": "TSV", ";": "CSV (semicolons)", "|": "CSV (pipes)"}


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool
    names: list[str]
    header: str | None  # as written
    skip: int  # lines before the first record
    above: list[int]  # those of them that hold something other than the header
    last_takes_rest: bool  # whether separators beyond the last column's are part of its text

    @property
    def format(self) -> str:
        return _FORMATS[self.separator]


def sniff(source: Source) -> Dialect | None:
    """None for text that is not a table. The file's ending only settles what its content leaves open."""
    suffixes = {suffix.lower() for suffix in source.path.suffixes}
    said_table = bool(suffixes & {".csv", ".tsv"})
    lines = [line + "\n" for line in source.start[: csv.field_size_limit() - 1].split("\n")]
    tried = [found for separator in _FORMATS if (found := _try(lines, separator, source, said_table))]
    return max(tried, key=lambda found: found[0])[1] if tried else None


def _try(lines: list[str], separator: str, source: Source, said_table: bool) -> tuple[tuple, Dialect] | None:
    """The file as this separator would read it, with a score for how well it does."""
    quoted = separator in ",;" or _uses_quotes(source.start, separator)
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    )
    rows, spans, end = [], [], 0
    for row in islice(reader, 100):
        if any(cell.strip() for cell in row):
            rows.append(row)
            spans.append((end, reader.line_num))
        end = reader.line_num
    if not rows:
        return None

    header = find_header(rows, source)
    first, names = header.row, header.names
    if len(rows[0]) == 1 and not (header.roles and header.row) and names_text(rows[0], source):
        first, names = 0, rows[0]
    body = rows[first + bool(names) :]
    widths = [len(row) for row in body]
    if not names and separator == "|":  # texts hold pipes too, so the narrow rows show the table's width
        narrow = sorted(widths)[len(widths) // 10]
        widths = [min(width, narrow) for width in widths]
    width = len(names) if names else Counter(widths).most_common(1)[0][0]
    even = widths.count(width) / len(widths) if widths else 1.0
    typed = any(
        sum(is_number_or_date(row[i]) for row in body if i < len(row)) > 0.8 * len(body) for i in range(min(width, 50))
    )
    known = bool(names) and (header.roles > 1 or names_text(names or [], source))
    if width == 1:
        if not known and not said_table:
            return None
    elif not known and not (even >= 0.7 and (typed or (even >= 0.9 and (said_table or separator in "\t|")))):
        return None

    start, stop = spans[first]
    last_is_prose = sum(" " in row[width - 1].strip() for row in body if len(row) >= width) > len(body) / 2
    dialect = Dialect(
        separator,
        quoted,
        unique_names(names or [""] * width),
        header="".join(lines[start:stop]).removesuffix("\n") if names else None,
        skip=stop if names else start,
        above=[start + 1 for start, _ in spans[:first]],
        last_takes_rest=width == 1 or (last_is_prose and not (names and quoted)),
    )
    return (header.roles if known else 0, width > 1, typed, round(even, 1), width), dialect


def _uses_quotes(text: str, separator: str) -> bool:
    """Tab and pipe files are often written with no quoting at all, and then a text may itself start with a quote."""
    mark = re.escape(separator)
    fields = list(re.finditer(rf'(?:^|{mark})"(?:[^"]|"")*+("(?={mark}|$)|\Z)?', text, re.MULTILINE))
    return sum(field[1] is None for field in fields) <= len(fields) / 4
