"""The collectors by name."""

from collections.abc import Callable

from peerpulse.errors import PeerpulseError
from peerpulse.sources.collectors.bluesky import BlueskyFeeds, BlueskySearch
from peerpulse.sources.collectors.collector import Collector, Job
from peerpulse.sources.collectors.discourse import Discourse
from peerpulse.sources.collectors.forum import Forum
from peerpulse.sources.collectors.mastodon import Mastodon
from peerpulse.sources.collectors.x_people import Mentions
from peerpulse.sources.collectors.x_search import ArchiveSearch, RecentSearch

SERVICES: dict[str, Callable[[Job], Collector]] = {
    "discourse": Discourse,
    "forum": Forum,
    "mastodon": Mastodon,
    "bluesky": BlueskySearch,
    "bluesky-feed": BlueskyFeeds,
    "x": RecentSearch,
    "x-archive": ArchiveSearch,
    "x-mentions": Mentions,
}


def collector_for(job: Job) -> Collector:
    if job.service not in SERVICES:
        raise PeerpulseError(f"There is no service {job.service!r}. Choose from: {', '.join(SERVICES)}.")
    if not (job.targets or job.deaths) or not all(target.strip("#@ ") for target in job.targets):
        raise PeerpulseError("Say what to collect: an address, hashtag, query, account or file, as the service needs.")
    if job.server and job.service in ("discourse", "forum"):
        raise PeerpulseError(f"{job.service} takes the forum's address itself, and no --server.")
    if (job.threads or job.day_first is not None) and job.service != "forum":
        raise PeerpulseError("--threads and --day-first apply only to the service forum.")
    return SERVICES[job.service](job)
