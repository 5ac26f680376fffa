"""The path that every format shares: rows of cells in, posts and rejected rows out."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import polars as pl

from peerpulse.sources import limits
from peerpulse.sources.ids import DAMAGED, ContentIds
from peerpulse.sources.quotes import split_quotes
from peerpulse.sources.table import FAULT, FINAL, LINKS, RECORD, ROW, Note, Reason, cell_names, is_unnamed, unique_names
from peerpulse.sources.times import parse_times
from peerpulse.text.urls import find_urls

FIXED = ("id", "thread_id", "parent_id", "author", "time", "text", "quoted", "links", "is_repost")

_GONE = r"(?i)^\[ ?(?:deleted|removed)(?: by [a-z ]{1,20})? ?\]$"
_NO_VALUE = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"]
_PADDING = " \t\r\n\0\x0b\x0c\x85\xa0\u2003\u200b\u3000\ufeff"
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # 1970, 1900 and 0001 are what programs write for "no date"


def tidy(frame: pl.DataFrame) -> pl.DataFrame:
    """Cells without padding, null where blank, and with one spelling of each accented letter (Unicode NFC)."""
    cells = pl.col(cell_names(frame)).str.strip_chars(_PADDING)
    frame = frame.with_columns(pl.when(cells.str.len_bytes() > 0).then(cells))
    names = pl.col(cell_names(frame))
    for beyond_ascii in frame.select(names.str.len_bytes() > names.str.len_chars()):  # ASCII has nothing to compose
        if not beyond_ascii.any():
            continue
        column, places = frame[beyond_ascii.name], beyond_ascii.arg_true()
        places = places.filter(column.gather(places).str.contains(r"[\p{M}\u1100-\u11ff--\ufe0f]"))
        if len(places):
            frame = frame.with_columns(column.scatter(places, column.gather(places).str.normalize("NFC")))
    return frame


class PostMaker:
    """Turns the frames of one file, in order, into posts."""

    def __init__(self, timezone: str, day_first: Callable[[], bool]) -> None:
        self._timezone, self._day_first = timezone, day_first
        self._ids = ContentIds()
        self._latest = datetime.now(UTC) + timedelta(days=2)
        self._other_names: dict[str, str] = {}

    def make(self, frame: pl.DataFrame, columns: dict[str, list[str]]) -> tuple[pl.DataFrame, pl.DataFrame, Counter]:
        """The posts, the rejected rows and the notes."""
        passed_over = frame[FAULT].is_in([note.value for note in Note]).fill_null(False)
        notes = Counter(frame[FAULT].filter(passed_over))
        frame = frame.filter(~passed_over)

        roles = _with_text(_roles(frame, columns), own_titles=FINAL in frame.columns)
        frame = frame.with_columns(pl.col(FAULT).fill_null(roles["fault"]))
        record = pl.col(RECORD).fill_null(pl.struct(cell_names(frame)).struct.json_encode())
        kept = frame[FAULT].is_null()
        rejected = frame.filter(~kept).select(row=ROW, reason=FAULT, record=record)
        frame, roles = frame.filter(kept), roles.filter(kept)

        notes[Note.REPLY_TITLE.value] = int(roles["reply_title"].sum())
        notes[Note.UNDECODED.value] = int(roles["whole"].str.contains("\ufffd", literal=True).sum())
        text, quoted, links = _parts(frame, roles)
        flagged = roles["repost"].str.to_lowercase().is_in(["true", "1", "yes", "t"]).fill_null(False)
        posts = self._identify(roles, "id" in columns, notes).with_columns(
            author=roles.select(_present(pl.col("author"))).to_series(),
            time=self._times(roles["time"], notes),
            text=text,
            quoted=quoted,
            links=links,
            is_repost=flagged | text.str.contains(r"^RT @\w"),
        )
        return posts.with_columns(self._others(frame, columns)), rejected, +notes

    def _identify(self, roles: pl.DataFrame, has_ids: bool, notes: Counter) -> pl.DataFrame:
        ids = roles.select("id", thread_id="thread", parent_id="parent")
        damaged = ids.select(pl.all().str.contains(DAMAGED).sum()).row(0)
        notes[Note.DAMAGED_ID.value], notes[Note.DAMAGED_LINK.value] = damaged[0], sum(damaged[1:])
        notes[Note.MISSING_ID.value] = ids["id"].null_count() if has_ids else 0
        # pandas writes 12 as 12.0 in a column that has blanks, and the reply must still find post 12.
        ids = ids.select(pl.when(~pl.all().str.contains(DAMAGED)).then(pl.all().str.replace(r"^(\d+)\.0$", "$1")))

        # A table from Reddit marks the kind of a parent or thread (`t1_abc`), but not of the post itself (`abc`).
        bare = ~pl.col("id").str.contains("^t[13]_").fill_null(True)
        related = pl.col("thread_id", "parent_id")
        ids = ids.with_columns(pl.when(bare).then(related.str.replace("^t[13]_", "")).otherwise(related))

        places = ids["id"].is_null().arg_true()
        if len(places):
            # Cells as written, so that no option or better parser changes an id. "11 days ago" has too few digits.
            digits = pl.col("time").str.replace_all(r"\D+", "").str.extract(r"(\d{4,})")
            parts = [pl.col("author"), digits, pl.col("thread"), pl.col("title"), pl.col("text")]
            contents = roles[places].select(pl.concat_str([part.fill_null("") for part in parts], separator="\x1f"))
            ids = ids.with_columns(ids["id"].scatter(places, self._ids.make(contents.to_series())))

        notes[Note.SELF_REPLY.value] = int((ids["id"] == ids["parent_id"]).sum())
        return ids.with_columns(pl.when(pl.col("parent_id") != pl.col("id")).then("parent_id"))

    def _times(self, values: pl.Series, notes: Counter) -> pl.Series:
        times = parse_times(values, self._timezone, self._day_first)
        possible = pl.select(pl.when(times.is_between(_EARLIEST, self._latest)).then(times)).to_series()
        notes[Note.UNREADABLE_TIME.value] = values.count() - times.count()
        notes[Note.IMPOSSIBLE_TIME.value] = times.count() - possible.count()
        return possible

    def _others(self, frame: pl.DataFrame, columns: dict[str, list[str]]) -> list[pl.Series]:
        used = {name for names in columns.values() for name in names}
        others = [name for name in cell_names(frame) if name not in used]
        # A separator at the end of each line makes a column with no name and no values.
        others = [name for name in others if name in self._other_names or not is_unnamed(name) or frame[name].count()]
        new = [name for name in others if name not in self._other_names]
        self._other_names.update(zip(new, unique_names(new, [*FIXED, *self._other_names.values()]), strict=True))
        return [frame[name].alias(self._other_names[name]) for name in others]


def _parts(frame: pl.DataFrame, roles: pl.DataFrame) -> tuple[pl.Series, pl.Series, pl.Series]:
    """Each post's own text, what it quotes and its links, from the format's reader or else from the text."""
    if FINAL not in frame.columns:
        text, quoted = split_quotes(roles["whole"])
        return text, quoted, find_urls(text)
    text, quoted = split_quotes(roles["whole"].set(frame[FINAL], None))
    links = find_urls(text)
    if frame[LINKS].count():
        given = frame[LINKS].str.extract_all(r"https?://\S+").fill_null([])
        links = given.list.concat(links).list.unique(maintain_order=True)
    return text.fill_null(roles["whole"]), roles["quoted"].fill_null(quoted), links


def _present(value: pl.Expr) -> pl.Expr:
    return pl.when(~value.str.contains(_GONE)).then(value)


def _roles(frame: pl.DataFrame, columns: dict[str, list[str]]) -> pl.DataFrame:
    """One column for each role, null where the file has none."""
    roles = {}
    for role in ("text", "title", "time", "id", "author", "thread", "parent", "repost", "quoted"):
        first, *more = [pl.col(name) for name in columns.get(role, [])] or [pl.repeat(None, pl.len(), dtype=pl.String)]
        if role == "text":
            roles[role] = pl.coalesce(first, *more)
        elif role in ("title", "quoted"):
            roles[role] = first
        else:
            value = pl.concat_str(first, *more, separator=" ", ignore_nulls=True) if more else first
            roles[role] = pl.when(~first.is_in(_NO_VALUE)).then(value)
    return frame.select(**roles)


def _with_text(roles: pl.DataFrame, own_titles: bool) -> pl.DataFrame:
    """Adds `whole`, the title joined with the body, and the `fault` of a row that has no usable text."""
    title, body, whole = pl.col("own_title"), pl.col("body"), pl.col("whole")
    return (
        roles.with_columns(own_title=_present(pl.col("title")), body=_present(pl.col("text")))
        .with_columns(reply_title=title.str.contains("(?i)^re:").fill_null(False) & (not own_titles))
        .with_columns(
            whole=pl.when(title.is_null() | pl.col("reply_title") | (body == title))
            .then(body)
            .otherwise(pl.coalesce(title + "\n\n" + body, title))
        )
        .with_columns(
            fault=pl.when(whole.str.len_chars() > limits.TEXT_CHARS)
            .then(pl.lit(Reason.TOO_LONG.value))
            .when(whole.is_not_null())
            .then(None)
            .when(pl.coalesce("text", "title").str.contains(_GONE))
            .then(pl.lit(Reason.DELETED.value))
            .otherwise(pl.lit(Reason.NO_TEXT.value))
        )
    )
