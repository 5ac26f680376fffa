"""Bluesky: search, which needs a login, and accounts' feeds, which do not."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from peerpulse.errors import PeerpulseError
from peerpulse.http.client import Client
from peerpulse.http.messages import FetchError
from peerpulse.sources.collectors.collector import (
    Collector,
    Job,
    Page,
    Place,
    Slice,
    before,
    problem,
    required_secret,
    status,
    timestamp,
)

_PAGE = 100
_NEARLY_ALL = 0.9  # hitsTotal is approximate


class BlueskySearch(Collector):
    title = "Bluesky search"

    def __init__(self, job: Job) -> None:
        super().__init__(job, job.server or "https://bsky.social")
        self._login = {
            "identifier": required_secret("BLUESKY_HANDLE", "your Bluesky handle (search needs a login)"),
            "password": required_secret("BLUESKY_APP_PASSWORD", "a Bluesky app password"),
        }
        self._found: int | None = None  # since the first page, unless an earlier run read that

    def pages(self, client: Client, place: Place) -> Iterator[Page]:
        self._log_in(client)
        for query in self.job.targets:
            self._found = None
            yield from self.newest_first(query, place, partial(self._slice, client, query))

    def _log_in(self, client: Client) -> None:
        try:
            session = client.post(self.at("/xrpc/com.atproto.server.createSession"), self._login).json()
        except FetchError as error:
            if status(error) == 401:
                raise PeerpulseError(f"{error} Check BLUESKY_HANDLE and BLUESKY_APP_PASSWORD.") from None
            raise
        client.authorise(str(self.server), {"Authorization": f"Bearer {session['accessJwt']}"})

    def _slice(self, client: Client, query: str, cursor: str | None, floor: str | None) -> Slice:
        dates = {"since": floor or timestamp(self.job.start), "until": timestamp(self.job.end)}
        page = self._search(client, {"q": query, "sort": "latest", "limit": _PAGE, "cursor": cursor, **dates})
        posts, following = page["posts"], page.get("cursor")
        so_far = self._found if cursor else 0
        self._found = None if so_far is None else so_far + len(posts)
        if not following and self._found is not None and self._found < _NEARLY_ALL * page.get("hitsTotal", 0):
            self.gaps["search(es) ended short of the posts that match; narrow the dates to get the rest"] += 1
        return Slice(page, following, _sort_time(posts[0]) if posts else None)

    def _search(self, client: Client, params: dict[str, Any]) -> Any:
        ask = partial(client.get, self.at("/xrpc/app.bsky.feed.searchPosts"), params=params)
        try:
            return ask().json()
        except FetchError as error:
            if problem(error).get("error") == "BadQueryString":
                raise PeerpulseError(f"Bluesky cannot read the query {params['q']!r}.") from None
            if problem(error).get("error") != "ExpiredToken":
                raise
        self._log_in(client)
        return ask().json()


class BlueskyFeeds(Collector):
    title = "Bluesky feeds"

    def __init__(self, job: Job) -> None:
        super().__init__(job, job.server or "https://public.api.bsky.app")

    def pages(self, client: Client, place: Place) -> Iterator[Page]:
        for account in (target.removeprefix("@") for target in self.job.targets):
            try:
                yield from self.newest_first(account, place, partial(self._slice, client, account))
            except FetchError as error:
                if status(error) != 400:
                    raise
                self.gaps[f"feed(s) left out: {account} is unknown, closed or blocked"] += 1

    def _slice(self, client: Client, account: str, cursor: str | None, floor: str | None) -> Slice:
        params = {"actor": account, "limit": _PAGE, "cursor": cursor}
        page = client.get(self.at("/xrpc/app.bsky.feed.getAuthorFeed"), params=params).json()
        # A repost has its place in the feed by when it was reposted.
        times = [item.get("reason", {}).get("indexedAt") or _sort_time(item["post"]) for item in page["feed"]]
        if not times:
            return Slice(page, page.get("cursor"), None)
        done = before(times[-1], datetime.fromisoformat(floor) if floor else self.job.start)
        return Slice(page, None if done else page.get("cursor"), times[0])


def _sort_time(post: dict[str, Any]) -> str:
    """The earlier of the server's time and the author's, which can lie in the future or be no time at all."""
    indexed, created = post["indexedAt"], post["record"].get("createdAt")
    try:
        return created if before(created, datetime.fromisoformat(indexed)) else indexed
    except (ValueError, TypeError):
        return indexed
