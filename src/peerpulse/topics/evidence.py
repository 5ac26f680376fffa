"""An event as a row: its figures, and a sentence that a reader can check them against."""

from typing import Any

import polars as pl

from peerpulse.topics.epochs import TIME, Calendar
from peerpulse.topics.events import Event
from peerpulse.topics.model import TopicModel
from peerpulse.topics.usage import Usage

EVENTS: dict[str, Any] = {
    "kind": pl.String,
    "time": TIME,
    "words": pl.List(pl.String),
    "epoch": pl.UInt32,
    "before": pl.List(pl.Int32),
    "after": pl.List(pl.Int32),
    "label": pl.String,
    "share_before": pl.Float64,
    "share_after": pl.Float64,
    "documents_before": pl.Int64,
    "documents_after": pl.Int64,
    "authors": pl.Int64,
    "p": pl.Float64,
    "evidence": pl.String,
}


def describe_event(event: Event, usage: Usage, model: TopicModel, calendar: Calendar) -> dict[str, Any]:
    change, labels = event.change, dict(model.topics.select("topic", "label").iter_rows())
    sides = change.side(after=False), change.side(after=True)
    counts = usage.of(event.topic, event.without).counts
    documents = [int(usage.totals[side].sum()) for side in sides]
    shares = [float(counts[side].sum() / total) for side, total in zip(sides, documents, strict=True)]
    until, since = calendar.period_end(usage.times[change.at - 1]), usage.times[change.at]
    subject = f"“{labels[event.topic]}” was in"
    if event.without is not None:
        subject = f"“{labels[event.topic]}” appeared without “{labels[event.without]}” in"
    p = "p < 0.001" if change.p < 0.001 else f"p = {change.p:.3f}"
    return {
        "kind": event.kind,
        "time": since,
        "words": model.top_words([*event.before, *event.after]),
        "before": list(event.before),
        "after": list(event.after),
        "label": labels[(event.before if event.kind in ("death", "split") else event.after)[0]],
        "share_before": shares[0],
        "share_after": shares[1],
        "documents_before": documents[0],
        "documents_after": documents[1],
        "authors": usage.authors(event.topic, event.without, change.side(after=change.starts)),
        "p": change.p,
        "evidence": f"{subject} {shares[0]:.1%} of the {documents[0]:,} documents before and {shares[1]:.1%} of the "
        f"{documents[1]:,} after ({p}, allowing for every topic and date tried).",
        "in_gap": since - until >= calendar.epoch,
    }
