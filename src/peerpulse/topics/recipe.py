"""The published recipe: an independent HDP for each epoch, and an edge where two topics' Jaccard similarity is 0.5.

It reads the sampler's noise as change, so it reports many events that are not real. It is here for comparison.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.topics.assign import tally
from peerpulse.topics.corpus import bounds, choose_vocabulary, encode, pool
from peerpulse.topics.epochs import Calendar
from peerpulse.topics.evidence import EVENTS
from peerpulse.topics.lineages import EDGES, Lineages, count_events, lay_out, list_topics, word_drift
from peerpulse.topics.model import SWEEPS, TopicModel, build_model
from peerpulse.workers import Workers

JACCARD = 0.5
LEAST_SHARE = 0.01  # of an epoch's tokens; a smaller topic's tokens go to the others
MAX_CELLS = 200_000_000  # lineages x words


class _Fit(NamedTuple):
    epoch: int
    posts: pl.DataFrame
    tokens: pl.DataFrame  # `topic` is a row of `components`
    components: np.ndarray


def follow_recipe(
    posts: pl.DataFrame,
    calendar: Calendar,
    *,
    seed: int,
    coverage: float,
    sweeps: int | None,
    min_authors: int,
    workers: Workers,
) -> tuple[Lineages, pl.DataFrame, TopicModel]:
    """The lineages of prepared posts, each post's topics in the last epoch that holds it, and the lineages' words."""
    dated = posts.drop_nulls("time")
    vocabulary = choose_vocabulary(dated.filter(~pl.col("duplicate"))["tokens"], coverage).sort()
    epochs = calendar.epochs(dated["time"][0], dated["time"][-1])

    def jobs() -> Iterator[partial[_Fit | None]]:
        for epoch, start, end in epochs.iter_rows():
            inside = pool(dated.filter(pl.col("time").is_between(start, end, closed="left")))
            yield partial(
                _fit_epoch, epoch, inside.with_columns(period=pl.lit(start)), vocabulary, seed, sweeps or SWEEPS
            )

    fits = [fit for fit in workers.run(jobs()) if fit is not None]
    ids, edges, events = _link(fits)
    total = max(int(row.max()) for row in ids)
    if total * len(vocabulary) > MAX_CELLS:
        raise PeerpulseError(f"The recipe made {total:,} lineages, too many to hold. Give a longer step.")

    # From here a post is repeated for each epoch that holds it, and a period is a whole epoch.
    offsets = np.cumsum([0, *(len(one.posts) for one in fits)]).tolist()
    repeated = pl.concat(
        [one.posts.with_columns(pl.col("document") + at) for one, at in zip(fits, offsets, strict=False)]
    )
    tokens = pl.concat(
        [
            one.tokens.with_columns(pl.col("post", "document") + at, topic=row[one.tokens["topic"].to_numpy()])
            for one, at, row in zip(fits, offsets, ids, strict=False)
        ]
    )
    counts = np.zeros((total, len(vocabulary)), np.float32)
    np.add.at(counts, (tokens["topic"].to_numpy() - 1, tokens["word"].to_numpy()), np.float32(1))
    authored = tokens.with_columns(repeated[["author", "duplicate"]][tokens["post"]]).filter(~pl.col("duplicate"))
    model = build_model(authored, counts, vocabulary, 1.0, min_authors)
    no_uses = tokens.select("document", "topic", share=pl.lit(0, pl.Float32)).clear()
    documents, sums = tally(repeated, tokens, no_uses, vocabulary, model)
    documents = posts.select("row", "duplicate").join(
        documents.unique("row", keep="last").drop("duplicate"), on="row", how="left"
    )
    documents = documents.select("row", "topic", pl.col("topics", "shares").fill_null([]), "duplicate").sort("row")

    sizes = sums.sizes.with_columns(alive=True)
    laid_out, flow = lay_out(sums, sizes, epochs, epochs.select("epoch", period="start"))
    labels = dict(model.topics.select("topic", "label").iter_rows())
    for event in events:
        topics = event["before" if event["kind"] in ("death", "split") else "after"]
        event |= {"time": epochs["start"][event["epoch"]], "words": model.top_words(topics), "label": labels[topics[0]]}
    found = pl.DataFrame(events, {**EVENTS, "in_gap": pl.Boolean})
    dated_events, undated = (found.filter(pl.col("in_gap") == wanted).drop("in_gap") for wanted in (False, True))
    topics = list_topics(model, sizes, calendar)
    spans = flow.group_by("topic").agg(last=pl.max("start") + calendar.epoch)
    topics = topics.update(spans, on="topic")
    links = pl.DataFrame(edges, EDGES, orient="row")
    frames = topics, flow, word_drift(sums, sizes), links, count_events(laid_out, dated_events)
    return Lineages(dated_events, undated, *frames), documents, model


def _fit_epoch(epoch: int, posts: pl.DataFrame, vocabulary: pl.Series, seed: int, sweeps: int) -> _Fit | None:
    from peerpulse.topics.hdp import HDP, Mixer

    tokens, originals = encode(posts, vocabulary), encode(posts.filter(~pl.col("duplicate")), vocabulary)
    if originals.is_empty():
        return None
    hdp = HDP(seed=int(np.random.SeedSequence([seed, epoch]).generate_state(1)[0]), sweeps=sweeps)
    hdp.fit_tokens(bounds(originals["document"]), originals["word"].to_numpy(), len(vocabulary))
    kept = hdp.weights_ >= min(LEAST_SHARE, hdp.weights_.max())
    mixer = Mixer(hdp.components_[kept], hdp.alpha_ * hdp.weights_[kept])
    topics = mixer(bounds(tokens["document"]), tokens["word"].to_numpy())[1]
    return _Fit(epoch, posts, tokens.with_columns(topic=topics), hdp.components_[kept].astype(np.float32))


def _link(fits: list[_Fit]) -> tuple[list[np.ndarray], list[tuple[Any, ...]], list[dict[str, Any]]]:
    """Each epoch's lineage ids, the edges and the events. A topic keeps an id along an edge that has no rival."""
    ids = [np.arange(1, len(fits[0].components) + 1, dtype=np.int32)]
    issued, edges, events = len(ids[0]), [], []
    for earlier, later in pairwise(fits):
        common = np.array([np.minimum(row, later.components).sum(axis=1) for row in earlier.components])
        similarity = common / (2 - common)
        linked = similarity >= JACCARD
        out, into = linked.sum(axis=1), linked.sum(axis=0)
        old, new = ids[-1], np.zeros(len(into), np.int32)
        sources, targets = np.nonzero(linked & (out[:, None] == 1) & (into == 1))
        new[targets] = old[sources]
        fresh = np.flatnonzero(new == 0)
        new[fresh], issued = issued + 1 + np.arange(len(fresh)), issued + len(fresh)
        ids.append(new)
        for i, j in np.argwhere(linked):
            kind = "split" if out[i] > 1 else "merge" if into[j] > 1 else "continues"
            edges.append((earlier.epoch, int(old[i]), later.epoch, int(new[j]), kind, float(similarity[i, j])))
        found = [
            ("death" if n == 0 else "split", [old[i]], new[linked[i]], n, "next") for i, n in enumerate(out) if n != 1
        ]
        found += [
            ("birth" if n == 0 else "merge", old[linked[:, j]], [new[j]], n, "previous")
            for j, n in enumerate(into)
            if n != 1
        ]
        events += [
            {
                "kind": kind,
                "epoch": later.epoch,
                "before": [int(topic) for topic in before],
                "after": [int(topic) for topic in after],
                "evidence": f"{count} topics of the {side} epoch reach a Jaccard similarity of {JACCARD} with it.",
                "in_gap": later.epoch > earlier.epoch + 1,
            }
            for kind, before, after, count, side in found
        ]
    return ids, edges, events
