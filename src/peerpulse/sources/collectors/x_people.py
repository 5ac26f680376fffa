"""Accounts on X, and the posts that mention them before and after a death."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from typing import Any

import polars as pl

from peerpulse.http.client import Client
from peerpulse.sources.collectors.collector import Page, Place, timestamp
from peerpulse.sources.collectors.x_search import FIRST_DAY, X, searchable

_LOOK_UP = 100
_INVALID = "invalid"
_MENTIONS = 150  # on each side of a death
_STRETCHES_BEFORE = 5
_DAYS_AFTER = (1, 2, 3, 5, 8)  # the edges of stretches that cover the seven days after
_MOST_PAGES = 10  # for one stretch, since a short page is not the last
_ACCOUNTS = pl.Schema(dict.fromkeys(("asked", "status", "id", "handle", "name", "created_at"), pl.String()))

Stretch = tuple[datetime, datetime]


class Accounts(X):
    title = "X accounts"

    def look_up(self, client: Client, names: Sequence[str], *, by_id: bool = False) -> pl.DataFrame:
        """A row for each handle or id, with a status: active, suspended, not found, invalid or unknown."""
        path, parameter, field = ("/2/users", "ids", "id") if by_id else ("/2/users/by", "usernames", "username")
        # A handle goes into a query, where anything else would be read as an operator.
        valid = re.compile(r"[0-9]{1,19}" if by_id else r"[A-Za-z0-9_]{1,15}").fullmatch
        bare = dict.fromkeys(name.strip().removeprefix("@") for name in names)
        asked = [name for name in bare if valid(name)]
        rows: list[tuple[str | None, ...]] = [(name, _INVALID, *[None] * 4) for name in bare if not valid(name)]
        for start in range(0, len(asked), _LOOK_UP):
            some = asked[start : start + _LOOK_UP]
            page = self.ask(client, path, {parameter: ",".join(some), "user.fields": "created_at"})
            users = {user[field].lower(): user for user in page.get("data", ())}
            errors = {str(error.get("value")).lower(): error for error in page.get("errors", ())}
            for name in some:
                user = users.get(name.lower(), {})
                status = "active" if user else _absence(errors.get(name.lower(), {}))
                rows.append((name, status, *map(user.get, ("id", "username", "name", "created_at"))))
        created = pl.col("created_at").str.to_datetime("%+", time_zone="UTC")
        return pl.DataFrame(rows, _ACCOUNTS, orient="row").with_columns(created)


class Mentions(Accounts):
    """A search gives the newest posts first, so each side is cut into stretches that share its allowance."""

    title = "X mentions around deaths"

    def pages(self, client: Client, place: Place) -> Iterator[Page]:
        deaths = {handle: datetime.combine(day, time(), UTC) for handle, day in self.job.deaths.items()}
        accounts = self.look_up(client, [name for name, day in deaths.items() if f"{name} {day.date()}" not in place])
        for handle, status, joined in accounts.select("asked", "status", "created_at").rows():
            day = deaths[handle]
            key = f"{handle} {day.date()}"
            if status in ("suspended", _INVALID):
                yield Page(replace(self.reader.read(), notes={f"{status} accounts passed over": 1}), {key: True})
            elif not searchable(day + timedelta(days=_DAYS_AFTER[-1])):
                self.gaps["death(s) too recent: the seven days after are not over"] += 1
            else:
                yield from self._side(client, handle, _before(joined or FIRST_DAY, day), place)
                yield from self._side(client, handle, _after(day), place)
                yield Page(self.reader.read(), {key: True})

    def _side(self, client: Client, handle: str, stretches: list[Stretch], place: Place) -> Iterator[Page]:
        """What a quiet stretch leaves of its share goes to the following ones."""
        left = _MENTIONS
        for number, stretch in enumerate(stretches):
            key = f"{handle} {stretch[0]} {stretch[1]}"
            if (taken := place.get(key)) is None:
                pages = self._stretch(client, handle, stretch, left // (len(stretches) - number))
                taken = sum(len(page["data"]) for page in pages)
                yield Page(self.reader.read(*pages), {key: taken})
            left -= taken

    def _stretch(self, client: Client, handle: str, stretch: Stretch, wanted: int) -> list[dict[str, Any]]:
        times = {"start_time": timestamp(stretch[0]), "end_time": timestamp(stretch[1])}
        pages, cursor = [], None
        for _ in range(_MOST_PAGES):
            params = {"query": f"@{handle} lang:en -is:retweet", "max_results": max(wanted, 10), "next_token": cursor}
            page = self.search(client, "all", params | times)
            pages.append(page | {"data": page.get("data", [])[:wanted]})
            wanted, cursor = wanted - len(pages[-1]["data"]), page["meta"].get("next_token")
            if not wanted or not cursor:
                break
        return pages


def _before(joined: datetime, death: datetime) -> list[Stretch]:
    start, end = max(joined.astimezone(UTC), FIRST_DAY), death - timedelta(days=2)
    edges = [start + (end - start) * number / _STRETCHES_BEFORE for number in range(_STRETCHES_BEFORE + 1)]
    return list(pairwise(edges)) if end - start > timedelta(hours=1) else []


def _after(death: datetime) -> list[Stretch]:
    """Latest first, so that the first day, which is the busiest, gets what the others leave."""
    return list(pairwise(death + timedelta(days=days) for days in _DAYS_AFTER))[::-1]


def _absence(error: dict[str, Any]) -> str:
    if "has been suspended" in str(error.get("detail")):
        return "suspended"
    return "not found" if str(error.get("type")).endswith("resource-not-found") else "unknown"
