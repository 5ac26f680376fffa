"""A Mastodon server's timelines of hashtags."""

import re
from collections.abc import Iterator
from functools import partial
from urllib.parse import quote

import httpx

from peerpulse.errors import PeerpulseError
from peerpulse.http.client import Client
from peerpulse.http.messages import FetchError
from peerpulse.sources.collectors.collector import Collector, Job, Page, Place, Slice, before, status

_NEXT = re.compile(r'<([^>]*)>;\s*rel="next"')


class Mastodon(Collector):
    title = "Mastodon hashtags"

    def __init__(self, job: Job) -> None:
        if not job.server:
            raise PeerpulseError("Name the Mastodon server to ask, as in --server mastodon.example.org.")
        super().__init__(job, job.server)
        self._token = self.own_secret("MASTODON_TOKEN", "MASTODON_HOST")

    def pages(self, client: Client, place: Place) -> Iterator[Page]:
        if self._token:
            client.authorise(str(self.server), {"Authorization": f"Bearer {self._token}"})
        for tag in (target.removeprefix("#") for target in self.job.targets):
            try:
                yield from self.newest_first(tag, place, partial(self._slice, client, tag))
            except FetchError as error:
                if status(error) == 401:
                    raise PeerpulseError(
                        f"{error} Set MASTODON_HOST, and MASTODON_TOKEN to a token with the scope read:statuses."
                    ) from None
                if status(error) != 404:
                    raise
                self.gaps["hashtag(s) unknown to this server"] += 1

    def _slice(self, client: Client, tag: str, cursor: str | None, floor: str | None) -> Slice:
        params = {"limit": 40, "max_id": cursor, "since_id": floor}
        answer = client.get(self.at(f"/api/v1/timelines/tag/{quote(tag, safe='')}"), params=params)
        if not (statuses := answer.json()):
            if not cursor and not floor:
                self.gaps["hashtag(s) with no posts, which may mean that the server has switched the feed off"] += 1
            return Slice([], None, None)
        # Only the link's cursor is taken, since its host could be any.
        link = _NEXT.search(answer.headers.get("link", ""))
        following = (link and httpx.URL(link[1]).params.get("max_id")) or statuses[-1]["id"]
        # The order is that of arrival, so one old status does not mean that the rest are old.
        too_old = all(before(each["created_at"], self.job.start) for each in statuses)
        return Slice(statuses, None if too_old else following, statuses[0]["id"])
