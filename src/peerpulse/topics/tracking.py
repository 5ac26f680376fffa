"""`track_topics`: the stages of topic tracking, chained in memory."""

import warnings
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.inputs import as_list, as_texts
from peerpulse.text.normalise import Normaliser
from peerpulse.topics import changes, model
from peerpulse.topics.assign import USE_SHARE, assign
from peerpulse.topics.corpus import prepare
from peerpulse.topics.epochs import TIME, Calendar, choose_calendar
from peerpulse.topics.lineages import Lineages, trace
from peerpulse.topics.model import MIN_AUTHORS, TopicModel, fit_model
from peerpulse.topics.recipe import JACCARD, follow_recipe
from peerpulse.topics.settings import VERSION, check_method
from peerpulse.workers import Threads, thread_count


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
    sweeps: int | None = None,
    min_authors: int = MIN_AUTHORS,
) -> Tracking:
    """Find the topics of dated texts, and when they are born, split, merge and die.

    `texts` and `times`, and `threads` and `authors` (each text's thread id and author, if known), are lists, arrays,
    or pandas or Polars series. Times without a zone are UTC. `epoch` and `step` are lengths such as "3d". `previous`
    is an earlier result, whose topics keep their ids and labels. The result does not depend on `workers`.

    >>> track_topics(texts, times, epoch="3d", step="1d").events.select("kind", "time", "words")  # doctest: +SKIP
    """
    check_method(method)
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
        lineages, documents, fitted = follow_recipe(posts, calendar, workers=Threads(workers), **options)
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
    columns = [("text", "texts", as_texts(texts)), ("time", "times", _times(times))]
    for column, name, values in [("thread_id", "threads", threads), ("author", "authors", authors)]:
        if values is not None:
            keys = [None if value is None else str(value) for value in as_list(values, name)]
            columns.append((column, name, pl.Series(keys, dtype=pl.String)))
    for _, name, values in columns:
        if len(values) != (count := len(columns[0][2])):
            raise PeerpulseError(f"There are {count:,} texts and {len(values):,} {name}. Give one for each text.")
    return pl.DataFrame({column: values for column, _, values in columns})


def _times(times: Any) -> pl.Series:
    if isinstance(times, np.ndarray) and times.dtype.kind == "M":
        times = times.astype("datetime64[us]")  # NumPy lists nanoseconds as integers
    return pl.Series([None if time is None else _time(time) for time in as_list(times, "times")], dtype=TIME)


def _time(value: Any) -> datetime:
    try:
        time = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    except ValueError:
        time = None
    if time is None or isinstance(value, int | float):
        raise PeerpulseError(f"{value!r} is not a time. Give dates, datetimes or strings like 2024-03-01T09:30:00Z.")
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
