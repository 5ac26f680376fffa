"""A reader's search and filters, from the names and values of an address or a form."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.browsing_words import tokens
from peerpulse.sources.filters import date_filters

LONGEST_SEARCH, MOST_FILTERS = 500, 100
PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_TERM = re.compile(r'(-?)(?:"([^"]*)"?|(\S+))')
# As the report's charts spell them.
_FACTUALITIES = {"facts": "fact", "opinions": "opinion", "experiences": "experience", "all sentences": ""}


@dataclass(frozen=True)
class Term:
    """A word or phrase. With `prefix`, its last word may go on."""

    words: list[str]
    prefix: bool


@dataclass
class Query:
    """A post must pass every part. Within one kind of `tags`, any value will do."""

    search: str = ""
    since: str = ""
    until: str = ""
    oldest_first: bool = False
    tags: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def parse(cls, pairs: Iterable[tuple[str, str]]) -> "Query":
        """`search`, `since`, `until`, `order`, a period, an `event`, a `concept`, or else a kind of tag."""
        query = cls()
        for name, value in pairs:
            if value:
                query._set(name, value)
        if len(query.search) > LONGEST_SEARCH or len(query.pairs()) > MOST_FILTERS:
            raise PeerpulseError(f"Use up to {LONGEST_SEARCH} characters in a search, and {MOST_FILTERS} filters.")
        days = {each.name: day for day, each in date_filters(query.since, query.until, "The filter ")}
        query.since, query.until = days.get("since", ""), days.get("until", "")
        return query

    def pairs(self) -> list[tuple[str, str]]:
        """What `parse` makes this query from."""
        own = {"search": self.search, "since": self.since, "until": self.until, "order": "oldest" * self.oldest_first}
        tags = [(kind, value) for kind, values in self.tags.items() for value in values]
        return [(name, value) for name, value in own.items() if value] + tags

    def terms(self) -> tuple[list[list[Term]], list[Term]]:
        """The groups of which a post needs one term each, and the terms that it may not have."""
        found = _TERM.findall(re.sub("[“”]", '"', self.search))
        needed: list[list[Term]] = []
        barred, either = [], False
        for (minus, quoted, bare), words in zip(found, tokens([a or b for _, a, b in found]), strict=True):
            term = Term(words, (quoted or bare).endswith("*"))
            if bare == "OR" and needed and not minus:
                either = True
            elif words and minus:
                barred.append(term)
            elif words and either:
                needed[-1].append(term)
                either = False
            elif words:
                needed.append([term])
        if found and not needed and not barred:
            raise PeerpulseError(f"“{self.search}” has no word or number, and the search finds only those.")
        return needed, barred

    def _set(self, name: str, value: str) -> None:
        if name in ("search", "since", "until"):
            setattr(self, name, value.strip())
        elif name == "order":
            self.oldest_first = value == "oldest"
        elif name in PERIODS:
            start = _day(value)
            self.since = str(start)
            self.until = str(pl.Series([start]).dt.offset_by(PERIODS[name]).item() - timedelta(days=1))
        elif name == "concept":
            kind, _, concept = value.partition(" ")
            self.tags.setdefault(kind, []).append(concept)
        elif name == "event":
            self._set_event(value)
        elif value := _as_tagged(name, value):
            self.tags[name] = list(dict.fromkeys([*self.tags.get(name, []), value]))

    def _set_event(self, event: str) -> None:
        """The posts of its topics, nearest first: up to a death, and from any other event on."""
        kind, _, rest = event.partition(" ")
        day, _, topics = rest.partition(" ")
        setattr(self, "until" if kind == "death" else "since", str(_day(day)))
        self.oldest_first, self.tags["topic"] = kind != "death", topics.split()


def event_name() -> pl.Expr:
    """What `Query.parse` takes as the `event` for a row of `topic_events`."""
    topics = pl.concat_list("before", "after").list.unique().list.sort().cast(pl.List(pl.String)).list.join(" ")
    return pl.format("{} {} {}", "kind", pl.col("time").dt.date(), topics).alias("event")


def _as_tagged(kind: str, value: str) -> str:
    if kind == "factuality":
        return _FACTUALITIES.get(value.lower(), value)
    return value.replace("_", " ") if kind == "themes" else value


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        day = date.max
    if day.year == date.max.year:
        raise PeerpulseError(f"{text[:40]!r} is not a date. Write it like 2024-03-31.")
    return day
