"""Discourse forums, through their JSON addresses."""

import os
import re
from collections.abc import Iterator
from typing import Any

from peerpulse.errors import PeerpulseError
from peerpulse.http.client import Client
from peerpulse.http.messages import FetchError, origin, web_address
from peerpulse.http.reasons import Reason
from peerpulse.sources.collectors.collector import Collector, Job, Page, Place, before, site_address, status

_ADDRESS = re.compile(r"(?P<base>.*?)(?:/t/(?:[^/]*[^/\d][^/]*/)?(?P<topic>\d+).*|(?P<list>/(?:c|tag)/.+?|/latest))?/?")
_POSTS_A_REQUEST = 20


class Discourse(Collector):
    """The lists are read on every run, since replies reorder them. A topic is fetched again only if it has grown."""

    title = "Discourse"

    def __init__(self, job: Job) -> None:
        if len(job.targets) != 1:
            raise PeerpulseError("Give one address: a Discourse forum's, or that of a category, tag or topic in it.")
        url = site_address(job.targets[0])
        parts = _ADDRESS.fullmatch(url.path.removesuffix(".json"))
        assert parts  # every part of the pattern is optional
        super().__init__(job, origin(url) + parts["base"])
        self._topic, self._list = parts["topic"], parts["list"] or "/latest"
        self._key = self.own_secret("DISCOURSE_API_KEY", "DISCOURSE_HOST")
        self.robots = not self._key  # a key is the owner's permission

    def pages(self, client: Client, place: Place) -> Iterator[Page]:
        if self._key:
            user = os.environ.get("DISCOURSE_API_USERNAME", "system").strip()
            client.authorise(str(self.server), {"Api-Key": self._key, "Api-Username": user})
        if self._topic:
            yield from self._posts(client, self._topic, None)
            return
        for topic in self._topics(client):
            name, size = str(topic["id"]), [topic.get("highest_post_number"), topic.get("posts_count")]
            if place.get(name) != size:
                yield from self.unless_failing(self._posts(client, name, size))

    def _topics(self, client: Client) -> Iterator[dict[str, Any]]:
        url, seen = web_address(self.at(f"{self._list}.json?per_page=100")), set[int]()
        while True:
            listing = self._get_list(client, str(url))
            new = [topic for topic in listing["topics"] if topic["id"] not in seen]
            seen.update(topic["id"] for topic in new)
            recent = [topic for topic in new if not before(topic.get("bumped_at"), self.job.start)]
            yield from (t for t in recent if not self.job.end or before(t.get("created_at"), self.job.end))
            if not listing.get("more_topics_url") or not listing["topics"] or (new and not recent):
                return
            url = web_address(listing["more_topics_url"], url)
            if not new or origin(url) != origin(self.server):
                raise FetchError(Reason.UNREADABLE, self.server.host, "its list of topics leads nowhere")

    def _get_list(self, client: Client, address: str) -> dict[str, Any]:
        try:
            return self._get(client, address)["topic_list"]
        except FetchError as error:
            if status(error) in (401, 403):
                raise PeerpulseError(
                    f"{error} If it needs a login, set DISCOURSE_API_KEY and DISCOURSE_HOST."
                ) from None
            raise

    def _posts(self, client: Client, number: str, size: list[Any] | None) -> Iterator[Page]:
        topic = self._get(client, self.at(f"/t/{int(number)}.json"))
        yield Page(self.reader.read(topic))
        held = {post["id"] for post in topic["post_stream"]["posts"]}
        rest = [post for post in topic["post_stream"]["stream"] if post not in held]
        for start in range(0, len(rest), _POSTS_A_REQUEST):
            wanted = {"post_ids[]": rest[start : start + _POSTS_A_REQUEST]}
            yield Page(self.reader.read(self._get(client, self.at(f"/t/{int(number)}/posts.json"), wanted)))
        yield Page(self.reader.read(), {number: size})

    def _get(self, client: Client, address: str, params: dict[str, Any] | None = None) -> Any:
        # The address of a list's next page has no .json.
        return client.get(address, params=params, headers={"Accept": "application/json"}).json()
