"""The frames of a result, from a model and its tally."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np
import polars as pl

from peerpulse.topics.assign import Tally, heard
from peerpulse.topics.changes import Change
from peerpulse.topics.epochs import TIME, Calendar
from peerpulse.topics.events import find_events
from peerpulse.topics.evidence import EVENTS, describe_event
from peerpulse.topics.model import TopicModel
from peerpulse.topics.naming import TOP_WORDS
from peerpulse.topics.usage import Usage

STAGES = 5
EDGES = pl.Schema(
    {
        "from_epoch": pl.UInt32(),
        "from_topic": pl.Int32(),
        "to_epoch": pl.UInt32(),
        "to_topic": pl.Int32(),
        "kind": pl.String(),
        "similarity": pl.Float64(),
    }
)


@dataclass(frozen=True)
class Lineages:
    """Topics in time. docs/topics.md lists the columns."""

    events: pl.DataFrame
    undated: pl.DataFrame  # changes that happened somewhere inside a gap in the data
    topics: pl.DataFrame
    flow: pl.DataFrame  # a row per epoch and topic
    drift: pl.DataFrame  # a row per topic, stage of its life and word
    edges: pl.DataFrame
    epochs: pl.DataFrame


def trace(tally: Tally, model: TopicModel, calendar: Calendar) -> Lineages:
    """Find the events in a tally and lay its topics out over epochs."""
    epochs = calendar.epochs(tally.periods["period"][0], tally.periods["period"][-1])
    periods = tally.periods["period"]
    inside = pl.int_ranges(pl.lit(periods).search_sorted(pl.col("start")), pl.lit(periods).search_sorted(pl.col("end")))
    members = epochs.select("epoch", at=inside).explode("at").drop_nulls()
    members = members.select("epoch", period=periods.gather(members["at"]))
    usage = Usage(tally)
    found, own = find_events(usage, model, calendar.epoch)
    sizes = _mark_alive(tally.sizes, usage.times, own)
    epochs, flow = lay_out(tally, sizes, epochs, members)

    rows = [describe_event(event, usage, model, calendar) for event in found]
    changes = pl.DataFrame(rows, {**EVENTS, "in_gap": pl.Boolean})
    changes = changes.with_columns(
        epoch=epochs["end"].search_sorted(changes["time"], side="right").clip(0, len(epochs) - 1)
    )
    reported = changes.filter(pl.col("kind") != "handover")
    events, undated = (reported.filter(pl.col("in_gap") == wanted).drop("in_gap") for wanted in (False, True))
    edges = pl.concat([_continuations(flow, epochs), _crossings(changes, flow, model)]).sort(EDGES.names()[:4])
    topics, drift = list_topics(model, sizes, calendar), word_drift(tally, sizes)
    return Lineages(events, undated, topics, flow, drift, edges, count_events(epochs, events))


def lay_out(
    tally: Tally, sizes: pl.DataFrame, epochs: pl.DataFrame, members: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The epochs and their topics. `members` says which `period` belongs to which `epoch`."""
    totals = members.join(tally.periods, on="period").group_by("epoch").agg(pl.sum("posts", "tokens"))
    epochs = epochs.join(totals, on="epoch", how="left").fill_null(0).sort("epoch")
    words = (
        members.join(tally.words.drop("voices"), on="period").group_by("epoch", "topic", "word").agg(pl.sum("count"))
    )
    ranked = words.sort("count", "word", descending=[True, False]).group_by("epoch", "topic")
    flow = (
        members.join(sizes, on="period")
        .group_by("epoch", "topic")
        .agg(pl.sum("posts", "tokens"), pl.any("alive"), authors=heard())
        .filter(pl.col("posts") > 0)
        .join(epochs.select("epoch", "start", total="tokens"), on="epoch")
        .join(
            ranked.agg(words=pl.col("word").head(TOP_WORDS), counts=pl.col("count").head(TOP_WORDS)),
            on=["epoch", "topic"],
            how="left",
        )
        .with_columns(pl.col("words", "counts").fill_null([]), share=pl.col("tokens") / pl.col("total"))
        .select("epoch", "start", "topic", "posts", "tokens", "share", "authors", "alive", "words", "counts")
        .sort("epoch", "topic")
    )
    voices = members.join(sizes, on="period").group_by("epoch").agg(authors=heard())
    alive = flow.group_by("epoch").agg(topics=pl.sum("alive"))
    epochs = epochs.join(voices, on="epoch", how="left").join(alive, on="epoch", how="left").fill_null(0).sort("epoch")
    status = pl.when(pl.col("posts") > 0).then(pl.lit("data")).otherwise(pl.lit("no data"))
    return epochs.with_columns(status=status), flow


def count_events(epochs: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    return epochs.with_columns(events=np.bincount(events["epoch"].to_numpy(), minlength=len(epochs)))


def list_topics(model: TopicModel, sizes: pl.DataFrame, calendar: Calendar) -> pl.DataFrame:
    """The topics that posts use, largest first."""
    lived = pl.col("period").filter(pl.col("alive") & (pl.col("posts") > 0))
    totals = sizes.group_by("topic").agg(
        pl.sum("posts", "tokens"), authors=heard(), first=lived.min(), last=lived.max()
    )
    totals = totals.with_columns(share=pl.col("tokens") / pl.sum("tokens")).drop_nulls("last")
    ends = pl.Series([calendar.period_end(start) for start in totals["last"]], dtype=TIME)
    topics = model.topics.join(totals.with_columns(last=ends), on="topic").sort(
        "tokens", "topic", descending=[True, False]
    )
    return topics.select("topic", "label", "words", "posts", "tokens", "share", "authors", "first", "last", "coherence")


def word_drift(tally: Tally, sizes: pl.DataFrame) -> pl.DataFrame:
    """Each topic's life in five stages of like size, and the share that its commonest words have in each."""
    tokens, keys = pl.col("tokens"), ["topic", "stage"]
    periods = sizes.filter("alive").sort("period").select("topic", "period", "tokens")
    periods = periods.with_columns(stage=(STAGES * (tokens.cum_sum() - tokens / 2) // tokens.sum()).over("topic"))
    stages = periods.group_by(keys).agg(start=pl.min("period"), total=tokens.sum())
    words = tally.words.join(periods, on=["topic", "period"]).group_by(*keys, "word").agg(pl.sum("count"), heard())
    words = words.sort(*keys, "count", "word", descending=[False, False, True, False]).join(
        stages, on=keys, maintain_order="left"
    )
    words = words.filter(pl.int_range(pl.len()).over(keys) < 2 * TOP_WORDS)
    return words.select("topic", "start", "word", "count", "authors", share=pl.col("count") / pl.col("total"))


def _mark_alive(sizes: pl.DataFrame, times: list[datetime], own: dict[int, list[Change]]) -> pl.DataFrame:
    """A topic is alive except before a start and after a stop, where its few documents are taken as strays."""
    alive = np.ones(len(sizes), bool)
    topics, periods = sizes["topic"].to_numpy(), pl.Series(times, dtype=TIME).search_sorted(sizes["period"]).to_numpy()
    for topic, changes in own.items():
        for change in changes:
            first, end = (change.first, change.at) if change.starts else (change.at, change.end)
            alive[(topics == topic) & (periods >= first) & (periods < end)] = False
    return sizes.with_columns(alive=alive)


def _continuations(flow: pl.DataFrame, epochs: pl.DataFrame) -> pl.DataFrame:
    """Each living topic linked to itself in the next epoch with data, by the Jaccard similarity of its top words."""
    following = dict(pairwise(epochs.filter(status="data")["epoch"]))
    nodes = {
        (epoch, topic): {word: count / total for word, count in zip(words, counts, strict=True)}
        for epoch, topic, words, counts, total in flow.filter("alive")
        .select("epoch", "topic", "words", "counts", total=pl.col("counts").list.sum())
        .iter_rows()
    }
    rows = []
    for (epoch, topic), words in nodes.items():
        if (later := nodes.get((following.get(epoch), topic))) is not None:
            common = sum(min(share, later.get(word, 0)) for word, share in words.items())
            rows.append(
                (epoch, topic, following[epoch], topic, "continues", common / (2 - common) if words and later else None)
            )
    return pl.DataFrame(rows, EDGES, orient="row")


def _crossings(changes: pl.DataFrame, flow: pl.DataFrame, model: TopicModel) -> pl.DataFrame:
    """The links from one topic to another that splits, merges and handovers make."""
    components, rows = dict(zip(model.topics["topic"], model.components, strict=True)), []
    for kind, epoch, before, after in changes.select("kind", "epoch", "before", "after").iter_rows():
        for source, target in ((source, target) for source in before for target in after if source != target):
            earlier = flow.filter(pl.col("epoch") < max(epoch, 1), topic=source)["epoch"].max()
            later = flow.filter(pl.col("epoch") >= max(epoch, 1), topic=target)["epoch"].min()
            common = float(np.minimum(components[source], components[target]).sum())
            rows.append((earlier, source, later, target, kind, common / (2 - common)))
    return pl.DataFrame(rows, EDGES, orient="row").drop_nulls()
