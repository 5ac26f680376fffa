"""Search on X's API v2: the last seven days, or the full archive."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from peerpulse.errors import PeerpulseError
from peerpulse.http.client import Client, Policy
from peerpulse.http.messages import FetchError, Response
from peerpulse.sources.collectors.collector import (
    Collector,
    Job,
    Page,
    Place,
    Slice,
    problem,
    required_secret,
    status,
    timestamp,
)

FIRST_DAY = datetime(2006, 3, 21, tzinfo=UTC)
_MARGIN = timedelta(minutes=1)  # a time at the very edge of what is searchable is refused
_FIELDS = "created_at,conversation_id,lang,entities,public_metrics"
# X's guides and its OpenAPI file name the same things differently, so each is tried.
_DIALECTS = (
    {
        "tweet.fields": f"{_FIELDS},author_id,referenced_tweets,note_tweet",
        "expansions": "author_id,referenced_tweets.id",
    },
    {"post.fields": f"{_FIELDS},note_post", "expansions": "author_id,referenced_posts"},
)
_WITHHELD = "accounts or quoted posts that X would not give"
_ADVICE = {401: "Check X_BEARER_TOKEN.", 403: "Your plan or kind of token does not give access to this."}


class X(Collector):
    def __init__(self, job: Job) -> None:
        super().__init__(job, job.server or "https://api.x.com")
        self._token = required_secret("X_BEARER_TOKEN", "your X app's bearer token")
        self._dialect: dict[str, str] | None = None

    def policy(self, delay: float) -> Policy:
        return replace(super().policy(delay), hopeless=_is_capped)

    def ask(self, client: Client, path: str, params: dict[str, Any]) -> dict[str, Any]:
        client.authorise(str(self.server), {"Authorization": f"Bearer {self._token}"})
        try:
            return client.get(self.at(path), params=params).json()
        except FetchError as error:
            if error.response and _is_capped(error.response):
                raise PeerpulseError("X says that your usage cap is reached. Go on when it is renewed.") from None
            if status(error) in _ADVICE:
                raise PeerpulseError(f"{error} {_ADVICE[status(error) or 0]}") from None
            raise

    def search(self, client: Client, scope: str, params: dict[str, Any]) -> dict[str, Any]:
        complaints = []
        for dialect in [self._dialect] if self._dialect else _DIALECTS:
            try:
                page = self.ask(client, f"/2/tweets/search/{scope}", params | dialect)
            except FetchError as error:
                if status(error) != 400:
                    raise
                complaints.append(_complaint(problem(error)))
                continue
            if "meta" not in page:
                raise PeerpulseError(f"X gave no results: {_complaint(page)}")
            self._dialect = dialect
            return page
        raise PeerpulseError(f"X rejected the search: {' Or: '.join(dict.fromkeys(complaints))}")


class RecentSearch(X):
    title = "X recent search"
    scope, page_size, longest_query = "recent", 100, 512

    def __init__(self, job: Job) -> None:
        for query in job.targets:
            if len(query) > self.longest_query:
                raise PeerpulseError(f"A query has {len(query):,} characters; X takes {self.longest_query:,}.")
        super().__init__(job)

    def pages(self, client: Client, place: Place) -> Iterator[Page]:
        for query in self.job.targets:
            yield from self.newest_first(query, place, partial(self._slice, client, query))

    def start_time(self, wanted: datetime | None) -> datetime | None:
        if wanted and wanted < datetime.now(UTC) - timedelta(days=7) + _MARGIN:
            self.gaps["or more days are out of reach: recent search covers seven (see x-archive)"] = 1
            return None
        return wanted

    def _slice(self, client: Client, query: str, cursor: str | None, floor: str | None) -> Slice:
        start = self.start_time(datetime.fromisoformat(floor) if floor else self.job.start)
        times = {"start_time": timestamp(start), "end_time": timestamp(searchable(self.job.end))}
        params = {"query": query, "max_results": self.page_size, "next_token": cursor, **times}
        page = self.search(client, self.scope, params)
        newest = page["data"][0]["created_at"] if page.get("data") else None
        return Slice(page, page["meta"].get("next_token"), newest, {_WITHHELD: len(page.get("errors", ()))})


class ArchiveSearch(RecentSearch):
    title = "X full-archive search"
    scope, page_size, longest_query = "all", 500, 1024

    def start_time(self, wanted: datetime | None) -> datetime | None:
        """Without one, the search would cover just 30 days."""
        return max(wanted or FIRST_DAY, FIRST_DAY)


def searchable(moment: datetime | None) -> datetime | None:
    return moment if moment and moment < datetime.now(UTC) - _MARGIN else None


def _is_capped(response: Response) -> bool:
    return b"problems/usage-capped" in response.body.replace(b"\\/", b"/")


def _complaint(answer: dict[str, Any]) -> str:
    first = (answer.get("errors") or [answer])[0]
    return str(first.get("message") or first.get("detail") or "no reason was given.")[:300]
