"""`track_topics`: the stages of topic tracking, chained in memory."""

import warnings
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.text.normalise import Normaliser
from peerpulse.topics import changes, model
from peerpulse.topics.assign import USE_SHARE, assign, thread_count
from peerpulse.topics.corpus import prepare
from peerpulse.topics.epochs import TIME, Calendar, choose_calendar
from peerpulse.topics.lineages import Lineages, trace
from peerpulse.topics.model import MIN_AUTHORS, SWEEPS, TopicModel, fit_model
from peerpulse.topics.recipe import JACCARD, follow_recipe

METHODS = ("evidence", "recipe")
#: Part of the settings. Raise it when the method changes, so that stored results are redone.
VERSION = 1


@dataclass(frozen=True)
class Tracking(Lineages):
    """The lineages, with each text's topics, the model to pass as `previous`, and settings for a methods section."""

    documents: pl.DataFrame
    model: TopicModel
    settings: dict[str, Any]


def track_topics(
    texts: Any,
    times: Any,
    *,
    epoch: str | timedelta | None = None,
    step: str | timedelta | None = None,
    seed: int = 0,
    threads: Any = None,
    authors: Any = None,
    method: str = "evidence",
    previous: Tracking | TopicModel | None = None,
    workers: int | None = None,
    coverage: float = 0.9,
    sweeps: int = SWEEPS,
    min_authors: int = MIN_AUTHORS,
) -> Tracking:
    """Find the topics of dated texts, and when they are born, split, merge and die.

    `texts` and `times`, and `threads` and `authors` (each text's thread id and author, if known), are lists, arrays,
    or pandas or Polars series. Times without a zone are UTC. `epoch` and `step` are lengths such as "3d". `previous`
    is an earlier result, whose topics keep their ids and labels. The result does not depend on `workers`.

    >>> track_topics(texts, times, epoch="3d", step="1d").events.select("kind", "time", "words")  # doctest: +SKIP
    """
    if method not in METHODS:
        raise PeerpulseError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")
    if method == "recipe" and previous is not None:
        raise PeerpulseError("The recipe fits every epoch afresh and cannot extend a result. Leave out `previous`.")
    workers = thread_count(workers)
    posts = _frame(texts, times, threads, authors)
    if isinstance(previous, Tracking):
        if epoch is None and step is None:
            epoch, step = previous.settings["epoch"], previous.settings["step"]
        previous = previous.model
    calendar = choose_calendar(posts["time"], epoch=epoch, step=step)
    if undated := posts["time"].null_count():
        warnings.warn(f"{undated:,} texts have no time and are in no epoch.", PeerpulseWarning, stacklevel=2)
    posts = prepare(posts)
    options: dict[str, Any] = {"seed": seed, "coverage": coverage, "sweeps": sweeps, "min_authors": min_authors}
    if method == "recipe":
        lineages, documents, fitted = follow_recipe(posts, calendar, workers=workers, **options)
    else:
        fitted = fit_model(posts, previous=previous, **options)
        documents, tally = assign(posts, fitted, calendar, workers=workers)
        lineages = trace(tally, fitted, calendar)
    if not fitted.words["shareable"].any():
        warnings.warn(
            f"No word of any topic comes from {min_authors} authors, so none is shown. Lower min_authors to see them.",
            PeerpulseWarning,
            stacklevel=2,
        )
    settings = describe_settings(fitted, calendar, method=method, **options)
    return Tracking(**vars(lineages), documents=documents, model=fitted, settings=settings)


def describe_settings(fitted: TopicModel, calendar: Calendar, *, method: str, **options: Any) -> dict[str, Any]:
    """What a methods section needs, as JSON types."""
    test = {
        "use_share": USE_SHARE,
        "level": changes.LEVEL,
        "absent_share": changes.ABSENT_SHARE,
        "absent_ratio": changes.ABSENT_RATIO,
        "sample_tokens": model.SAMPLE_TOKENS,
        "alpha": round(float(fitted.topics["prior"].sum()), 3),
    }
    return {
        "version": VERSION,
        "method": method,
        **calendar.settings,
        **options,
        **(test if method == "evidence" else {"jaccard": JACCARD}),
        "eta": model.ETA,
        "vocabulary": len(fitted.vocabulary),
        "normaliser": Normaliser("topics").settings,
    }


def _frame(texts: Any, times: Any, threads: Any, authors: Any) -> pl.DataFrame:
    known = {name: values for name, values in [("threads", threads), ("authors", authors)] if values is not None}
    columns = {name: _series(name, values) for name, values in {"texts": texts, "times": times, **known}.items()}
    for name, column in columns.items():
        if len(column) != len(columns["texts"]):
            raise PeerpulseError(
                f"There are {len(columns['texts']):,} texts and {len(column):,} {name}. Give one each."
            )
    names = {"texts": "text", "threads": "thread_id", "authors": "author"}
    strings = {names[name]: column.cast(pl.String) for name, column in columns.items() if name in names}
    return pl.DataFrame({**strings, "time": _times(columns["times"])})


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if isinstance(values, str) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) != 1:
        raise PeerpulseError(f"The {name} are a {type(values).__name__}. Give a list or one column, with one per text.")
    if hasattr(values, "isna"):  # pandas, whose own conversion needs PyArrow
        values = values.astype(object).where(~values.isna(), None).tolist()
    elif hasattr(values, "dtype"):
        values = values.astype("datetime64[us]") if values.dtype.kind == "M" else values.tolist()
    try:
        return pl.Series(values)
    except (TypeError, pl.exceptions.PolarsError) as error:
        raise PeerpulseError(f"The {name} are of mixed types. Give one type, with None for a missing value.") from error


def _times(times: pl.Series) -> pl.Series:
    if times.dtype == pl.String:
        return pl.Series([_parse(text) for text in times], dtype=TIME)
    if times.dtype not in (pl.Date, pl.Datetime, pl.Null):
        raise PeerpulseError(f"The times are {times.dtype} values. Give dates, datetimes or ISO 8601 strings.")
    return times.cast(TIME)


def _parse(text: str | None) -> datetime | None:
    try:
        time = None if text is None else datetime.fromisoformat(text)
    except ValueError:
        raise PeerpulseError(
            f"The time {text!r} is not in ISO 8601 form. Write it like 2024-03-01T09:30:00Z."
        ) from None
    return time if time is None else time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
