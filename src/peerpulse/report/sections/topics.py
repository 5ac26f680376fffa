"""What people talk about, and when topics are born, split, merge and die."""

from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from peerpulse.pipeline import topics as step
from peerpulse.pipeline.browsing_query import event_name
from peerpulse.report import topic_charts
from peerpulse.report.blocks import Behind, Block, Chart, Note, Section, Table
from peerpulse.report.clouds import word_cloud
from peerpulse.report.privacy import GAPS, TOO_FEW
from peerpulse.report.source import Source
from peerpulse.text.richness import MIN_AUTHORS

TITLE = "Topics"
_LANES, _CLOUDS, _DRIFT_WORDS, _MOST_EPOCHS = 16, 6, 14, 500
_ENOUGH = pl.col("authors") >= MIN_AUTHORS
_AGAIN = "Run “peerpulse topics” with the same filters, then “peerpulse report”."
_BEHIND = Behind({key: key for key in ("topic", "since", "until", "event")})
_INTRO = (
    "A topic is a set of words that tend to occur together. Topics are found in the texts, not chosen beforehand."
    " One is born or dies when it starts or stops being used, and splits or merges when related topics start or stop"
    " being discussed apart."
)


def build(source: Source) -> Section | None:
    folder = source.folder
    if (unit := step.result(folder)) is None:
        return Section.missing(TITLE, f"The topics are unfinished. {_AGAIN}") if step.state(folder) else None
    if unit.details["cohort"] != source.selection.settings:
        return Section.missing(TITLE, f"The topics were found for other filters than this report's. {_AGAIN}")
    if not step.is_current(folder, unit):
        return Section.missing(TITLE, f"The posts or pages have changed since the topics were found. {_AGAIN}")
    if "why" in unit.details:
        return Section.missing(TITLE, unit.details["why"])

    def table(name: str) -> pl.DataFrame:
        return step.named(folder, name).collect()

    every = table("topics")
    topics = every.filter(_ENOUGH, pl.col("words").list.len() > 0)
    if topics.is_empty():
        return Section.missing(TITLE, TOO_FEW)
    labels = dict(topics.select("topic", "label").rows())
    events = _events(table("topic_events"), labels)
    epochs = table("topic_epochs").with_columns(middle=pl.col("start") + (pl.col("end") - pl.col("start")) / 2)
    if (span := source.period) and span.strays:
        epochs = epochs.filter(pl.col("end").dt.date() > span.first, pl.col("start").dt.date() <= span.last)
    drift, lanes = table("topic_drift"), _lanes(events, labels)
    if span and span.strays:  # a stage is named by its first day, which must not be a stray post's
        drift = drift.with_columns(pl.col("start").clip(lower_bound=epochs["start"][0]))
    settings = unit.details["settings"]
    blocks = [
        _flow(table("topic_flow"), epochs, events, lanes, len(topics)),
        *_event_blocks(events, table("topic_undated").height, settings),
        _topic_table(topics, len(every) - len(topics)),
        *_clouds(table("topic_words"), topics),
        _drift(drift, lanes),
        *_diagnostics(epochs, topics),
    ]
    return Section(TITLE, _INTRO, blocks, _findings(topics, events), _methods(settings, unit.details))


def _events(events: pl.DataFrame, labels: dict[int, str]) -> pl.DataFrame:
    """The events among topics that may be shown. The side where a topic is absent has too few authors for a figure."""
    shown = pl.concat_list("before", "after").list.eval(pl.element().is_in(list(labels))).list.all()
    events = events.filter(shown, _ENOUGH.fill_null(True))
    return events.with_columns(
        summary=pl.Series(list(map(partial(_summary, labels), events.to_dicts())), dtype=pl.String)
    )


def _summary(labels: dict[int, str], event: dict[str, Any]) -> str:
    before, after = (" and ".join(f"“{labels[topic]}”" for topic in event[side]) for side in ("before", "after"))
    if event["p"] is None:
        return f"{before or 'Nothing'} → {after or 'nothing'}. {event['evidence']}"
    side = "after" if event["share_after"] > event["share_before"] else "before"
    share = f"{event[f'share_{side}']:.1%} of the {event[f'documents_{side}']:,} documents {side}"
    contrast = f"rare or absent before, and in {share}" if side == "after" else f"in {share}, and rare or absent after"
    p = "p < 0.001" if event["p"] < 0.001 else f"p = {event['p']:.3f}"
    if event["kind"] in ("birth", "death"):
        return f"{before or after}: {contrast} ({p})."
    verb = "came to be discussed apart" if event["kind"] == "split" else "came to be discussed as one"
    return f"{after if event['kind'] == 'split' else before} {verb}. The evidence: a use that was {contrast} ({p})."


def _lanes(events: pl.DataFrame, labels: dict[int, str]) -> dict[int, str]:
    """The topics of the clearest events, in order of time, and then the largest others."""

    def involved(rows: pl.DataFrame) -> list[int]:
        return list(dict.fromkeys(t for before, after in rows.select("before", "after").rows() for t in before + after))

    clearest = involved(events.sort("p", maintain_order=True))[: _LANES - 4]
    ordered = dict.fromkeys([*(topic for topic in involved(events) if topic in clearest), *labels])
    return {topic: labels[topic] for topic in list(ordered)[:_LANES]}


def _flow(flow: pl.DataFrame, epochs: pl.DataFrame, events: pl.DataFrame, lanes: dict[int, str], total: int) -> Block:
    epochs = epochs.gather_every(len(epochs) // _MOST_EPOCHS + 1)
    cells = flow.filter(_ENOUGH, "alive", pl.col("topic").is_in(list(lanes))).join(epochs, on="epoch", how="semi")
    if cells.is_empty() or len(epochs) < 2:
        return Note("No flow chart is drawn, because the posts are too few or span a single epoch.")
    lanes = {topic: label for topic, label in lanes.items() if topic in cells["topic"]}
    some = f"{len(lanes)} of the {total} topics: those with the clearest events, then the largest. " * (
        total > len(lanes)
    )
    caption = (
        f"{some}A ribbon's thickness follows the square root of the topic's share of words. Point at it for figures,"
        f" drag to zoom, and double-click to go back. {GAPS}"
    )
    numbers = cells.select("topic", pl.col("topic").replace_strict(lanes).alias("label"), "start", "posts", "share")
    return Chart("How topics flow", caption, topic_charts.flow(cells, epochs, events, lanes), numbers, behind=_BEHIND)


def _event_blocks(events: pl.DataFrame, undated: int, settings: dict[str, Any]) -> list[Block]:
    rows = events.select(Date=pl.col("time").dt.date(), Event=pl.col("kind").str.to_titlecase(), Evidence="summary")
    caption = (
        "A document is a page, a post, or a thread's posts of one step. The p-values allow for every topic and date"
        " tried. A rise or a fall is not an event."
    )
    if settings["method"] == "recipe":
        caption = "By the published recipe, which also reports the sampler's noise: most of these are not real."
    blocks: list[Block] = [
        Table(
            "Topic events",
            caption,
            rows,
            folded=len(rows) > 15,
            behind=replace(_BEHIND, rows=events.select(event_name())),
        )
        if len(rows)
        else Note("No topic was born, split, merged or died, by more than chance would explain.")
    ]
    if undated:
        blocks.append(Note(f"Left out: {undated} change(s) somewhere inside a gap in the data, which have no date."))
    return blocks


def _topic_table(topics: pl.DataFrame, hidden: int) -> Table:
    rows = topics.select(
        Topic="topic",
        Label="label",
        Texts="posts",
        Words="words",
        Hashtags="hashtags",
        Coherence="coherence",
    )
    rows = rows if topics["hashtags"].list.len().sum() else rows.drop("Hashtags")
    caption = "Largest first. A text is a post or a linked page, and can have several topics."
    caption += f" {hidden} more are left out, as they come from under {MIN_AUTHORS} authors." * bool(hidden)
    return Table("Topics and their words", caption, rows, folded=len(rows) > 15, behind=Behind({"Topic": "topic"}))


def _clouds(words: pl.DataFrame, topics: pl.DataFrame) -> list[Block]:
    clouds: list[Block] = []
    for topic, label, share, hashtags in topics.head(_CLOUDS).select("topic", "label", "share", "hashtags").rows():
        rows = words.filter(topic=topic)
        caption = f"{share:.1%} of all words. Larger words are likelier. {' '.join(hashtags)}".strip()
        cloud = word_cloud(f"“{label}”", caption, rows["word"].to_list(), rows["weight"].to_list())
        clouds.append(replace(cloud, behind=Behind(fixed={"topic": str(topic)})))
    return clouds


def _drift(drift: pl.DataFrame, lanes: dict[int, str]) -> Block:
    words = drift.filter(_ENOUGH, pl.col("topic").is_in(list(lanes))).drop("authors")
    words = words.filter(pl.col("start").n_unique().over("topic") > 1)
    peaks = words.group_by("topic", "word").agg(pl.max("share")).sort("share", "word", descending=True)
    words = words.join(
        peaks.group_by("topic").head(_DRIFT_WORDS), on=["topic", "word"], how="semi", maintain_order="left"
    )
    labels = {topic: label for topic, label in lanes.items() if topic in words["topic"]}
    if not labels:
        return Note(f"How a topic's words drift. {TOO_FEW}")
    caption = (
        "Choose a topic. Its life is cut into stages of like size, each named by its first day. A blank is a word"
        f" outside that stage's twenty commonest, or from under {MIN_AUTHORS} authors."
    )
    return Chart("How a topic's words drift", caption, topic_charts.drift(words, labels), words, behind=_BEHIND)


def _diagnostics(epochs: pl.DataFrame, topics: pl.DataFrame) -> list[Block]:
    epochs = epochs.with_columns(pl.when(_ENOUGH).then(pl.col("topics", "events")))
    numbers = epochs.select("start", "end", "status", "topics", "events")
    scored = topics.drop_nulls("coherence").select("topic", "label", "posts", "coherence")
    meaning = "How often a topic's top ten words share a document: 0 is chance, and 1 is always. Trust low ones less."
    return [
        Chart(
            "Topics and events per epoch",
            f"Busier epochs show more topics. {GAPS}",
            topic_charts.per_epoch(epochs),
            numbers,
            wide=False,
            behind=_BEHIND,
        ),
        Chart("Coherence of topics", meaning, topic_charts.coherence(scored), scored, wide=False, behind=_BEHIND),
    ]


def _findings(topics: pl.DataFrame, events: pl.DataFrame) -> list[str]:
    largest = "; ".join(f"“{label}” ({share:.0%})" for label, share in topics.head(3).select("label", "share").rows())
    verbs = {"birth": "appeared", "death": "ended", "split": "split", "merge": "merged with a related topic"}
    clearest = events.drop_nulls("p").sort("p", maintain_order=True).head(3).sort("time")
    changes = "; ".join(
        f"“{label}” {verbs[kind]} around {time.day} {time:%B %Y}"
        for kind, time, label in clearest.select("kind", "time", "label").rows()
    )
    found = [f"The largest topics of {len(topics)}, by share of words: {largest}."]
    return [*found, f"The clearest changes in topics: {changes}."] if changes else found


def _methods(settings: dict[str, Any], details: dict[str, Any]) -> list[str]:
    epoch, stride = (_length(settings[name]) for name in ("epoch", "step"))
    model = (
        "Topics were found by a hierarchical Dirichlet process (Teh, Jordan, Beal and Blei, 2006), fitted by Gibbs"
        f" sampling with learned concentrations, η = {settings['eta']} and seed {settings['seed']}. Texts were"
        f" cut to lemmas without stop words, and the vocabulary was the {settings['vocabulary']:,} words that cover"
        f" {settings['coverage']:.0%} of them. A thread's posts were pooled, and near-duplicates were left out of the"
        f" fit. Epochs lasted {epoch} and started every {stride}."
    )
    model += " A post that linked web pages was represented by them, each dated by its first link." * details["pages"]
    if details.get("kept"):
        model += (
            " The posts imported last, under 5% of the text, brought no new common word and were left out of the fit."
        )
    if settings["method"] == "recipe":
        rule = f"Each epoch had its own fit, and topics were linked at a Jaccard similarity of {settings['jaccard']}."
    else:
        rule = (
            f"One model was fitted to the whole span, on up to {settings['sample_tokens']:,} tokens. A document"
            f" used a topic that explained {settings['use_share']:.0%} of it, if it held one of its three key words. No"
            " author or thread counted for more than a topic's fifth busiest. Changes in the rate of use were found by"
            " optimal partitioning of a quasi-binomial likelihood, at a false discovery rate of"
            f" {settings['level']:.0%} over topics with Bonferroni's correction over dates. A birth or death was"
            f" a change from or to a rate of at most {settings['absent_share']:.0%} and at most"
            f" 1/{settings['absent_ratio']} of the topic's usual rate; a split or merge was such a change, at twice"
            " those limits, in a topic's use without a related topic. Coherence is the mean normalised pointwise"
            " mutual information of the top ten words."
        )
    return [f"{model} {rule}"]


def _length(spelt: str) -> str:
    unit = {"w": "week", "d": "day", "h": "hour", "m": "minute"}[spelt[-1]]
    return f"{spelt[:-1]} {unit}{'s' * (spelt[:-1] != '1')}"
