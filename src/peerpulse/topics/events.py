"""Births, deaths, splits and merges, each from a significant change in which documents use which topics.

A birth or a death is a topic that starts or stops being used. A split is a topic that starts being used *without*
another to which it was tied, by shared words or by always appearing in the same documents; a merge is the reverse. The
one test covers whichever way the sampler happened to cut a subject up: as a parent and two children, as two children
that the parent's documents mix, or as a common core and two extras.
"""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from peerpulse.topics.changes import LEVEL, Change, adjusted_p, find_changes
from peerpulse.topics.model import TopicModel
from peerpulse.topics.usage import SOURCES, Series, Usage

KIN = 1 / 3  # topics are tied by words when they share this much of what sets each apart from the corpus
INSEPARABLE = 0.8  # and by company when one is with the other in this share of its documents


@dataclass(frozen=True)
class Event:
    """`before` and `after` are topics. The evidence is `change` in the use of `topic`, or in its use `without` another.

    The kind "handover" is one topic giving way to one like it: a link in the graph, and not reported as an event.
    """

    kind: str
    before: tuple[int, ...]
    after: tuple[int, ...]
    change: Change
    topic: int
    without: int | None = None


def find_events(usage: Usage, model: TopicModel, near: timedelta) -> tuple[list[Event], dict[int, list[Change]]]:
    """The events, and each topic's own starts and stops. Changes within `near` of each other can be one event."""
    own = dict(zip(usage.topics, _test([usage.of(topic) for topic in usage.topics], usage), strict=True))

    def close(one: Change, other: Change) -> bool:
        return abs(usage.times[one.at] - usage.times[other.at]) <= near

    def turns(topic: int, change: Change, starts: bool) -> bool:
        return any(close(change, other) and other.starts == starts for other in own[topic])

    groups: list[list[Event]] = []
    for event in sorted(_partings(usage, model), key=lambda event: (event.change.p, event.topic)):
        if event.without is not None and turns(event.without, event.change, event.change.starts):
            continue  # two topics that are born together did not split from each other
        joined = [
            group
            for group in groups
            if any(
                e.kind == event.kind and close(e.change, event.change) and {*e.before} & {*event.before} for e in group
            )
        ]
        groups = [group for group in groups if group not in joined] + [[*sum(joined, []), event]]
    events, explained = [], set()
    for group in groups:
        best = min(group, key=lambda event: event.change.p)
        change, members = best.change, sorted({topic for event in group for topic in event.before})
        together = _side(change, apart=False)
        whole = (max(members, key=lambda topic: usage.raw(topic)[together].sum()),)
        parts = tuple(topic for topic in members if not turns(topic, change, not change.starts))
        before, after = (whole, parts) if change.starts else (parts, whole)
        events.append(replace(best, kind=best.kind if len(parts) > 1 else "handover", before=before, after=after))
        explained |= {(topic, other) for topic in members for other in own[topic] if close(change, other)}
    for topic, changes in own.items():
        events += [
            Event("birth", (), (topic,), change, topic)
            if change.starts
            else Event("death", (topic,), (), change, topic)
            for change in changes
            if (topic, change) not in explained
        ]
    return sorted(events, key=lambda event: (event.change.at, event.kind, event.topic)), own


def _partings(usage: Usage, model: TopicModel) -> list[Event]:
    """Every start or stop of one topic's use without another that it is tied to. `before` holds the pair."""
    kin = _kin(model, usage.topics)
    raw = {topic: usage.raw(topic) for topic in usage.topics}
    company = usage.company()
    pairs = sorted(kin | {pair for pair, both in company.items() if _ever_inseparable(both, raw[pair[0]])})
    series = [usage.of(*pair) for pair in pairs]
    events = []
    for (topic, other), alone, changes in zip(pairs, series, _test(series, usage), strict=True):
        for change in changes:
            together, apart = _side(change, apart=False), _side(change, apart=True)
            if (topic, other) in kin:
                # The other topic must have been there to part from, at about the time.
                edge = usage.totals[together][:: -1 if change.starts else 1].cumsum()
                span = np.searchsorted(edge, 10 * usage.totals[apart].sum() / alone.counts[apart].sum()) + 1
                tied = raw[other][together][:: -1 if change.starts else 1][:span].sum() >= SOURCES / 2
            else:
                both, used = (
                    np.array([row[together].sum(), row[apart].sum()]) for row in (company[topic, other], raw[topic])
                )
                tests = len(usage.topics) ** 2
                tied = both[0] >= max(INSEPARABLE * used[0], SOURCES) and both[1] <= used[1] / 2
                tied = tied and adjusted_p(both, used, max(alone.clustering, 1), tests) < LEVEL
            if tied:
                events.append(Event("split" if change.starts else "merge", (topic, other), (), change, topic, other))
    return events


def _kin(model: TopicModel, topics: list[int]) -> set[tuple[int, int]]:
    prior = model.topics["prior"].to_numpy()
    components = model.components[np.searchsorted(model.topics["topic"].to_numpy(), topics)]
    distinct = np.maximum(components - np.average(model.components, axis=0, weights=prior), 0)
    distinct /= np.maximum(distinct.sum(axis=1, keepdims=True), 1e-12)
    return {
        (topic, topics[other])
        for topic, row in zip(topics, distinct, strict=True)
        for other in np.flatnonzero(np.minimum(distinct[:, row > 0], row[row > 0]).sum(axis=1) >= KIN)
        if topics[other] != topic
    }


def _ever_inseparable(both: np.ndarray, used: np.ndarray) -> bool:
    """Whether some run of periods has clearly more documents in company than `INSEPARABLE` asks (Kadane's scan)."""
    excess = np.append(0, (both - INSEPARABLE * used).cumsum())
    return bool((excess - np.minimum.accumulate(excess)).max() >= SOURCES * (1 - INSEPARABLE) - 1e-6)


def _side(change: Change, *, apart: bool) -> slice:
    return slice(change.at, change.end) if change.starts == apart else slice(change.first, change.at)


def _test(series: list[Series], usage: Usage) -> list[list[Change]]:
    if not series:
        return []
    counts, clustering = np.array([one.counts for one in series]), np.array([one.clustering for one in series])
    return find_changes(counts, usage.totals, clustering)
