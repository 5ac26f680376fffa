"""CSV and its relatives.

A pattern cuts each block into records, so a stray quote spoils one line and not the rest of the file. Polars then
parses the regular records together, and the few others are mended or rejected one by one.
"""

import re
import warnings
from collections.abc import Iterator

import polars as pl

from peerpulse.errors import PeerpulseWarning
from peerpulse.sources import limits
from peerpulse.sources.dialect import Dialect, sniff
from peerpulse.sources.source import Source
from peerpulse.sources.table import RECORD, ROW, Note, Reason, check_width, faults, in_order, table

_QUOTED = r'"(?:[^"]|"")*'
_TYPED_LINES = 20  # people leave out the last line end, and the programs that write longer files do not


def recognise(source: Source) -> str | None:
    dialect = sniff(source)
    return dialect.format if dialect else None


def tables(source: Source) -> Iterator[pl.DataFrame]:
    dialect = sniff(source)
    assert dialect
    check_width(source, len(dialect.names))
    yield faults((line, None, Note.ABOVE_TABLE) for line in dialect.above)
    if dialect.header is None and len(dialect.names) == 1:
        yield faults([(1, None, Note.NO_HEADER)])
    for records in _records(source, dialect):
        yield _parse(records, dialect)


def _records(source: Source, dialect: Dialect) -> Iterator[pl.DataFrame]:
    """Records with their line numbers. One that a block ends in the middle of is carried over to the next."""
    sep = _escaped(dialect)
    # A line with a quote anywhere else is a record by itself. That also keeps the search linear.
    field = rf'(?: *{_QUOTED}" *|[^"{sep}\n]*)'
    closed, unclosed = rf"(?:{field}{sep})*{field}\n", rf"(?:{field}{sep})* *{_QUOTED}\z"
    line = r"[^\n]*\n"
    held, first, ended = "", 0, True
    for start, block in source.blocks(dialect.skip):
        first = first if held else start
        ended = block.endswith("\n")
        records = _cut(
            held + block + ("" if ended else "\n"), f"{closed}|{unclosed}|{line}" if dialect.quoted else line
        )
        held = ""
        if dialect.quoted and records.tail(1).str.contains(rf"\A{unclosed}").item():
            records, held = records[:-1], records[-1]
        yield _numbered(records, first)
        first += int(records.str.count_matches("\n", literal=True).sum())
        if len(held) > limits.RECORD_CHARS:  # no record is this long, so the quote was a stray one
            yield _numbered(_cut(held, line), first)
            held = ""
    if held:
        rest = _numbered(_cut(held, line), first)
        if not ended and (rest.height == 1 or isinstance(_mend(rest[RECORD][-1], dialect), Reason)):
            raise source.truncated(f"the quoted text that starts at line {first}")
        yield rest
    elif not ended and first > _TYPED_LINES:
        warnings.warn(
            f"{source.path} has no line end after line {first - 1:,}, so it may have been cut short. If it was, export"
            " or copy it again, and import that.",
            PeerpulseWarning,
            stacklevel=2,
        )


def _escaped(dialect: Dialect) -> str:
    return rf"\x{ord(dialect.separator):02x}"


def _cut(text: str, pattern: str) -> pl.Series:
    return pl.Series(RECORD, [text]).str.extract_all(pattern)[0].alias(RECORD)


def _numbered(records: pl.Series, first: int) -> pl.DataFrame:
    lines = records.str.count_matches("\n", literal=True).cast(pl.Int64)
    return pl.DataFrame({ROW: lines.cum_sum() - lines + first, RECORD: records.str.strip_suffix("\n")})


def _parse(records: pl.DataFrame, dialect: Dialect) -> pl.DataFrame:
    sep, width = _escaped(dialect), len(dialect.names)
    schema = dict.fromkeys(dialect.names, pl.String)
    # An empty line is no row, but in a table of one column "" or three spaces is a post with no text.
    records = records.filter(pl.col(RECORD).str.contains(rf'[^\s"{sep}]' if width > 1 else r"(?s)."))
    repeats = pl.col(RECORD).str.strip_prefix("\ufeff").is_in([dialect.header] if dialect.header and width > 1 else [])
    left_out: list[tuple[int, str | None, Reason | Note]]
    left_out = [(row, None, Note.REPEATED_HEADER) for row in records.filter(repeats)[ROW]]
    records = records.filter(~repeats)

    field = rf'(?:{_QUOTED}"|[^"{sep}\n]*)' if dialect.quoted else f"[^{sep}]*"
    is_regular = records[RECORD].str.contains(rf"\A{field}(?:{sep}{field}){{{width - 1}}}\z")
    regular = records.filter(is_regular)
    cells = pl.DataFrame(schema=schema)
    if regular.height:
        # Behind a header, the first record cannot be taken for a byte-order mark or a compressed file.
        header = dialect.separator.join(map(str, range(width)))
        data = "\n".join([header, regular[RECORD].str.join("\n").item(), ""]).encode()
        quote = '"' if dialect.quoted else None
        cells = pl.read_csv(data, separator=dialect.separator, quote_char=quote, infer_schema=False)
        cells.columns = dialect.names

    mended, numbers, raws = [], [], []
    for row, record in records.filter(~is_regular).iter_rows():
        fields = _mend(record, dialect)
        if isinstance(fields, Reason):
            left_out.append((row, record, fields))
        else:
            mended.append(fields)
            numbers.append(row)
            raws.append(record)
    return in_order(
        table(cells, regular[ROW], regular[RECORD]),
        table(pl.DataFrame(mended, schema, orient="row"), numbers, pl.Series(raws, dtype=pl.String)),
        faults(left_out),
    )


def _mend(record: str, dialect: Dialect) -> list[str] | Reason:
    sep, width = dialect.separator, len(dialect.names)
    if not dialect.quoted:
        fields = record.split(sep)
    else:
        # A field is quoted only if its quotes enclose all of it: "Sugar" is a word in `"Sugar" is a word`.
        mark = _escaped(dialect)
        found = re.findall(rf'(?: *"((?:[^"]|"")*+)" *|([^{mark}]*)){mark}', record + sep)
        fields = [bare or quoted.replace('""', '"') for quoted, bare in found]
        if any(bare.lstrip().startswith('"') and bare.count('"') % 2 for _, bare in found):
            return Reason.QUOTES
    if len(fields) > width and dialect.last_takes_rest:
        return [*fields[: width - 1], sep.join(fields[width - 1 :])]
    if len(fields) < width or any(field.strip() for field in fields[width:]):
        return Reason.FIELDS
    return fields[:width]
