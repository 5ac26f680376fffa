"""Collecting posts from forums and platforms."""

import os
import warnings
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from peerpulse.api.base import File, StudyBase
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.progress import Progress
from peerpulse.sources.filters import date_filters
from peerpulse.sources.options import ReadOptions

if TYPE_CHECKING:
    from peerpulse.pipeline.collecting import Collected


class CollectingMethods(StudyBase):
    def collect(
        self,
        service: str,
        *targets: File,
        server: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        threads: str | None = None,
        day_first: bool | None = None,
        limit: int | None = None,
        delay: float = 1.0,
        restart: bool = False,
        keep_identities: bool = False,
    ) -> "Collected":
        """Fetch posts into the study, going on from where the same call last stopped. A partial result warns.

        The services are discourse, forum, mastodon, bluesky, bluesky-feed, x, x-archive and x-mentions.

        >>> Study("autism").collect("mastodon", "autism", "adhd", server="mastodon.example.org")  # doctest: +SKIP
        """
        from peerpulse.pipeline.collecting import CollectOptions, collect
        from peerpulse.sources.collectors.collector import Job
        from peerpulse.sources.collectors.services import collector_for

        options = CollectOptions(ReadOptions(since=since, until=until), limit, delay, restart, keep_identities)
        days = {f.name: datetime.fromisoformat(day).replace(tzinfo=UTC) for day, f in date_filters(since, until)}
        end = days["until"] + timedelta(days=1) if until else None
        names, deaths = tuple(os.fspath(target).strip() for target in targets), {}
        if service == "x-mentions":
            names, deaths = (), self._deaths_in(names)
        collector = collector_for(Job(service, names, server, days.get("since"), end, threads, day_first, deaths))
        result = collect(self.folder, collector, options, self.progress)
        if not result.complete:
            advice = "What was fetched is kept, and the same command goes on from there."
            warnings.warn(f"The collection is partial. {' '.join(result.missing)} {advice}", PeerpulseWarning, 2)
        return result

    def _deaths_in(self, files: Sequence[str]) -> dict[str, date]:
        """The people whom the silver data set would keep: X charges for every post."""
        from peerpulse.deaths.cohort import choose_people
        from peerpulse.pipeline.silver import read_people

        if len(files) != 1:
            raise PeerpulseError("Give one CSV file, with the columns handle and died.")
        chosen = choose_people(read_people(Path(files[0]).expanduser()), "x")
        for reason, count in chosen.dropped.items():
            self.progress.say(f"Left out: {count:,} {reason}.")
        if chosen.people.is_empty():
            raise PeerpulseError(f"{files[0]} lists nobody whose mentions can be collected.")
        return dict(chosen.people.select("handle", "died").rows())


def look_up_x_accounts(
    names: Sequence[str], *, ids: bool = False, server: str | None = None, progress: Progress | None = None
) -> pl.DataFrame:
    """For each handle or id: `asked`, `status`, `id`, `handle`, `name` and `created_at`. Nothing is stored."""
    from peerpulse.http.client import Client
    from peerpulse.sources.collectors.collector import Job
    from peerpulse.sources.collectors.x_people import Accounts

    accounts = Accounts(Job("x-accounts", (), server))
    with Client(accounts.policy(delay=0.25), progress) as client:
        return accounts.look_up(client, [names] if isinstance(names, str) else list(map(str, names)), by_id=ids)
