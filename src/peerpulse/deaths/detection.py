"""`detect_deaths`: who, among the people that a frame of posts mentions, seems to have died."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from peerpulse.deaths.assessing import TIME, assess
from peerpulse.deaths.identity import BASE_RATE, check_base_rate
from peerpulse.deaths.mentions import Roster, distinctive_names, find_mentions, mask, spelling
from peerpulse.deaths.reading import choose_reader, read_mentions
from peerpulse.deaths.threads import COLUMNS, with_replies
from peerpulse.errors import PeerpulseError
from peerpulse.inputs import as_list, as_texts
from peerpulse.text.accounts import account


def detect_deaths(
    posts: Any,
    *,
    names: Mapping[str, str | Sequence[str]] | None = None,
    model: Any = None,
    base_rate: float = BASE_RATE,
    screen: bool = False,
) -> pl.DataFrame:
    """A row per subject, likeliest first. Each `deceased` is a candidate for a person to confirm.

    `posts` has `text`, and may have `time`, `author`, `is_repost`, `id`, `thread_id` and `parent_id`. With a column
    `subject`, each row is about that person, whom its text names by handle or as `@subject`; without, everyone who
    is mentioned is assessed. `names` gives handles their display names. `model` is a fitted `Classifier` or its
    folder. `base_rate` is the share of subjects expected to have died. `screen` skims first, for large frames.

    >>> posts = {"subject": ["sam"], "time": ["2024-03-05"], "text": ["Our dear @sam died on Sunday. Rest in peace."]}
    >>> detect_deaths(posts).select("subject", "deceased", "date").row(0)
    ('sam', True, datetime.date(2024, 3, 3))
    """
    check_base_rate(base_rate)
    frame, reader = _posts(posts), choose_reader(model, screen=screen)
    listed = [
        (who, name) for who, some in (names or {}).items() for name in ([some] if isinstance(some, str) else some)
    ]
    given = pl.DataFrame(listed, {"subject": pl.String, "name": pl.String}, orient="row").select(
        account(pl.col("subject")), spelling(pl.col("name"))
    )
    written = frame.filter(pl.col("text").str.strip_chars() != "")
    if "subject" in frame.columns:
        mentions = _about_subjects(written.drop_nulls("subject"), given)
    else:
        authors = frame.select(subject=account(pl.col("author")), name="author")
        known = distinctive_names(authors) | dict(given.select("name", "subject").iter_rows())
        mentions = find_mentions(written, Roster(names=known))
    mentions = mentions.hstack(read_mentions(mentions["masked"], reader))
    own = frame.select("time", subject=account(pl.col("author")))
    findings = assess(with_replies(mentions, written.lazy(), reader), own, reader, base_rate)
    if "subject" not in frame.columns:
        return findings
    spelt = frame.select(account(pl.col("subject")), given="subject").drop_nulls().unique("subject", keep="first")
    return findings.with_columns(pl.col("subject").replace(spelt["subject"], spelt["given"]))


def _about_subjects(posts: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    posts = posts.with_columns(account(pl.col("subject")))
    # A subject such as "Jane Doe" is also named without an @.
    bare = distinctive_names(posts.select("subject", name="subject"))
    known = pl.concat([given, pl.DataFrame({"subject": bare.values(), "name": bare.keys()}, given.schema)])
    names = posts.join(known.group_by("subject").agg("name"), on="subject", how="left", maintain_order="left")["name"]
    return posts.with_columns(mask(posts["text"], posts["subject"], names))


def _posts(posts: Any) -> pl.DataFrame:
    """The columns that are used, with their types, and with blanks for those that are absent."""
    posts = posts.collect() if isinstance(posts, pl.LazyFrame) else posts
    if isinstance(posts, list) and all(isinstance(row, Mapping) for row in posts):
        posts = pl.DataFrame(posts, infer_schema_length=None)
    present = list(posts if isinstance(posts, Mapping) else getattr(posts, "columns", []))
    if "text" not in present:
        raise PeerpulseError(f"`posts` must be a frame with a column 'text'. Its columns are: {present}.")

    def column(name: str) -> pl.Series:
        values = posts[name]
        return values if isinstance(values, pl.Series) else pl.Series(name, as_list(values, name), strict=False)

    used = [column(name) for name in (*COLUMNS, "subject") if name in present and name != "text"]
    frame = pl.DataFrame([as_texts(posts["text"], "text"), *used])
    absent = {name: pl.lit(None) for name in COLUMNS if name not in present}
    frame = frame.with_columns(**absent).with_columns(pl.exclude("time", "is_repost").cast(pl.String))
    return frame.with_columns(
        pl.col("id").fill_null(pl.int_range(pl.len()).cast(pl.String)),
        time=_times(frame["time"]),
        is_repost=pl.col("is_repost").cast(pl.Boolean).fill_null(False) | pl.col("text").str.starts_with("RT @"),
    )


def _times(times: pl.Series) -> pl.Series:
    """Times that name no zone are taken as UTC."""
    if times.dtype == pl.String:
        try:
            return times.str.to_datetime(time_zone="UTC", time_unit="us")
        except pl.exceptions.PolarsError:
            raise PeerpulseError("'time' has texts that are not all times like 2024-03-31T09:30:00.") from None
    if not isinstance(times.dtype, pl.Datetime | pl.Date | pl.Null):
        raise PeerpulseError(f"'time' must hold times or dates, not {times.dtype}.")
    return times.cast(TIME)
