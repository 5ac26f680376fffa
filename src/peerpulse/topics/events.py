"""Births, deaths, splits and merges, each from a significant change in which documents use which topics.

A birth or a death is a topic that starts or stops being used. A split is a topic that starts being used *without*
another to which it was tied, by shared words or by appearing in the same documents; a merge is the reverse. The one
test covers whichever way the sampler happened to cut a subject up: as a parent and two children, as two children that
the parent's documents mix, or as a common core and two extras.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from peerpulse.topics.changes import LEVEL, Change, adjusted_p, find_changes
from peerpulse.topics.kinship import Kinship
from peerpulse.topics.model import TopicModel
from peerpulse.topics.usage import SOURCES, Series, Usage

INSEPARABLE = 0.8  # topics are tied by company when one is with the other in this share of its documents
PAIR_SLACK = 2  # tied topics are mistaken for each other more often than unrelated ones
NEARBY = 20  # "at about the time" reaches as far as this many uses of a topic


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


@dataclass(frozen=True)
class _Sign:
    """One significant change, the kind of event that it points to, and the topics that it involves."""

    kind: str
    members: frozenset[int]
    change: Change
    topic: int
    without: int | None = None


def find_events(usage: Usage, model: TopicModel, near: timedelta) -> tuple[list[Event], dict[int, list[Change]]]:
    """The events, and each topic's own starts and stops. Changes within `near` of each other can be one event."""
    kinship = Kinship(model, usage.topics)
    own = dict(zip(usage.topics, _test([usage.of(topic) for topic in usage.topics], usage), strict=True))

    def close(one: Change, other: Change) -> bool:
        return abs(usage.times[one.at] - usage.times[other.at]) <= near

    def turns(topic: int, change: Change, starts: bool) -> bool:
        return any(close(change, other) and other.starts == starts for other in own[topic])

    singles = [_Sign("birth" if c.starts else "death", frozenset([t]), c, t) for t, found in own.items() for c in found]
    # Two topics that are born together did not split from each other.
    partings = [
        s
        for s in _partings(usage, kinship)
        if not all(turns(t, s.change, s.change.starts) for t in s.members - {s.topic})
    ]
    signs = [_as_blend(sign, usage, kinship) for sign in singles + partings]
    joint = [sign for sign in signs if len(sign.members) > 1]
    events = []
    for group in _groups(joint, lambda a, b: bool(a.members & b.members) and close(a.change, b.change)):
        best = group[0]
        change, splits = best.change, best.kind == "split"
        members = sorted({topic for sign in group for topic in sign.members})
        whole = (max(members, key=lambda topic: usage.raw(topic)[change.side(after=not splits)].sum()),)
        parts = tuple(topic for topic in members if not turns(topic, change, not splits))
        before, after = (whole, parts) if splits else (parts, whole)
        kind = best.kind if len(parts) > 1 else "handover"
        events.append(Event(kind, before, after, change, best.topic, best.without))

    def same(one: _Sign, other: _Sign) -> bool:
        return one.kind == other.kind and other.topic in kinship.of(one.topic) and close(one.change, other.change)

    left = [
        s for s in singles if not any(s.topic in other.members and close(s.change, other.change) for other in joint)
    ]
    for group in _groups(left, same):
        best, topics = group[0], tuple(dict.fromkeys(sign.topic for sign in group))
        before, after = ((), topics) if best.change.starts else (topics, ())
        events.append(Event(best.kind, before, after, best.change, best.topic))
    return sorted(events, key=lambda event: (event.change.at, event.kind, event.topic)), own


def _partings(usage: Usage, kinship: Kinship) -> list[_Sign]:
    """Every start or stop of one topic's use without another that it is tied to."""
    company = usage.company()
    kin = {(topic, other) for topic in usage.topics for other in kinship.of(topic)}
    pairs = sorted(kin | {pair for pair, both in company.items() if _ever_inseparable(both, usage.raw(pair[0]))})
    series = [usage.of(*pair) for pair in pairs]
    signs = []
    for (topic, other), alone, changes in zip(pairs, series, _test(series, usage, PAIR_SLACK), strict=True):
        for change in changes:
            sides = together, _ = change.side(after=not change.starts), change.side(after=change.starts)
            if (topic, other) in kin:
                # At about the time the other topic must have been of a like size, or there was nothing to part from.
                totals, used = (
                    row[together][:: -1 if change.starts else 1] for row in (usage.totals, usage.raw(other))
                )
                reach = np.searchsorted(totals.cumsum(), NEARBY / change.rate) + 1
                tied = used[:reach].sum() >= change.rate * totals[:reach].sum() / 3
            else:
                rows = company[topic, other], usage.raw(topic), usage.raw(other)
                both, used, others = (np.array([row[side].sum() for side in sides], float) for row in rows)
                tied = both[0] >= max(INSEPARABLE * used[0], others[0] / 2, SOURCES) and both[1] <= used[1] / 2
                tied = tied and adjusted_p(both, used, max(alone.clustering, 1), len(usage.topics) ** 2) < LEVEL
            if tied:
                signs.append(
                    _Sign("split" if change.starts else "merge", frozenset([topic, other]), change, topic, other)
                )
    return signs


def _as_blend(sign: _Sign, usage: Usage, kinship: Kinship) -> _Sign:
    """A topic that lies between two others and starts as both decline is their merge; in reverse, their split."""
    off, on = sign.change.side(after=not sign.change.starts), sign.change.side(after=sign.change.starts)

    def fall(topic: int) -> float:
        return float(
            usage.raw(topic)[off].sum() / usage.totals[off].sum() - usage.raw(topic)[on].sum() / usage.totals[on].sum()
        )

    pairs = [pair for pair in kinship.blended_in(sign.topic) if min(map(fall, pair)) > sign.change.rate / 4]
    if not pairs:
        return sign
    members = frozenset([sign.topic, *(topic for pair in pairs for topic in pair)])
    return replace(sign, kind="merge" if sign.change.starts else "split", members=members)


def _groups(signs: list[_Sign], linked: Callable[[_Sign, _Sign], bool]) -> list[list[_Sign]]:
    """Connected groups of signs, each with its strongest first."""
    groups: list[list[_Sign]] = []
    for sign in signs:
        touching = [group for group in groups if any(linked(sign, other) for other in group)]
        groups = [group for group in groups if group not in touching]
        groups.append([sign, *(other for group in touching for other in group)])
    return [sorted(group, key=lambda sign: (sign.change.p, sign.topic, sign.without or 0)) for group in groups]


def _ever_inseparable(both: np.ndarray, used: np.ndarray) -> bool:
    """Whether some run of periods has clearly more documents in company than `INSEPARABLE` asks."""
    excess = np.append(0, (both - INSEPARABLE * used).cumsum())
    return bool((excess - np.minimum.accumulate(excess)).max() >= SOURCES * (1 - INSEPARABLE) - 1e-6)


def _test(series: list[Series], usage: Usage, slack: float = 1) -> list[list[Change]]:
    if not series:
        return []
    counts, clustering = np.array([one.counts for one in series]), np.array([one.clustering for one in series])
    return find_changes(counts, usage.totals, clustering, slack)
