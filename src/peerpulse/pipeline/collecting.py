"""The collect step: a collector's pages enter the study as a stream, by the same way as files."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

from peerpulse.errors import PeerpulseError
from peerpulse.http.client import Client
from peerpulse.http.messages import FetchError
from peerpulse.http.reasons import Reason
from peerpulse.pipeline import importing
from peerpulse.pipeline.collecting_journal import Journal
from peerpulse.pipeline.intake import Intake
from peerpulse.progress import Progress
from peerpulse.sources.batch import Batch
from peerpulse.sources.collectors.collector import Collector, Page, Place
from peerpulse.sources.options import ReadOptions
from peerpulse.study.folder import StudyFolder
from peerpulse.study.losses import IMPORT, Loss

_LONGEST_DELAY = 600


@dataclass(frozen=True)
class CollectOptions:
    filters: ReadOptions
    limit: int | None
    delay: float
    restart: bool
    keep_identities: bool

    def __post_init__(self) -> None:
        if not 0 <= self.delay <= _LONGEST_DELAY:
            raise PeerpulseError(f"--delay {self.delay} is not between 0 and {_LONGEST_DELAY} seconds.")
        if self.limit is not None and self.limit < 1:
            raise PeerpulseError(f"--limit must be at least 1, not {self.limit}.")


@dataclass(frozen=True)
class Collected:
    """What one run added. `missing` says why it is partial; it is empty if it is not."""

    name: str
    added: int
    missing: list[str]

    @property
    def complete(self) -> bool:
        return not self.missing


class _PartialError(Exception):
    """Passes through the import, which keeps what it was given and marks the stream as unfinished."""


def collect(folder: StudyFolder, collector: Collector, options: CollectOptions, progress: Progress) -> Collected:
    with folder.writing(create=True), Client(collector.policy(options.delay), progress) as client:
        key = Intake(folder, options.keep_identities).key
        journal = Journal(key.path if key else folder.entries, collector.job.identity)
        name = f"{collector.label}, collection {journal.number}"
        earlier = importing.stream_so_far(folder, name)
        # Pages cannot be asked for by number, so posts that were lost with a damaged part are sought from the start.
        restart = options.restart or bool(_losses(folder, name))
        place = journal.resume(earlier.bookmark if earlier and not restart else None)
        batches, missing = _batches(_pages(collector, client, place), collector, journal, options.limit), []
        try:
            importing.import_stream(
                folder, name, batches, progress, keep_identities=options.keep_identities, options=options.filters
            )
            folder.catalogue.write_off(_losses(folder, name))
        except _PartialError as partial:
            missing = list(partial.args)
        total = importing.stream_so_far(folder, name)
    added = (total.added if total else 0) - (earlier.added if earlier else 0)
    if total:
        progress.say(importing.describe(total) + (f"\n  {added:,} of them in this run" if earlier else ""))
    return Collected(name, added, missing)


def _losses(folder: StudyFolder, name: str) -> list[Loss]:
    return [
        loss for loss in folder.catalogue.losses() if loss.step == IMPORT and json.loads(loss.details)["file"] == name
    ]


def _pages(collector: Collector, client: Client, place: Place) -> Iterator[Page]:
    try:
        yield from collector.pages(client, place)
    except PeerpulseError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise FetchError(Reason.UNREADABLE, collector.server.host, f"not what {collector.title} should give") from error


def _batches(pages: Iterator[Page], collector: Collector, journal: Journal, limit: int | None) -> Iterator[Batch]:
    """A failure before the first page is an error. After it there is a result, and the result is partial."""
    stopped, started, posts = [], False, 0
    try:
        for page in pages:
            yield replace(page.batch, bookmark=journal.record(page.progress))
            started, posts = True, posts + len(page.batch.posts)
            # Only where progress was recorded, or the next run would fetch the same posts.
            if limit and posts >= limit and page.progress:
                stopped.append(f"It stopped at the limit of {limit:,} posts.")
                break
    except PeerpulseError as error:
        if not started:
            raise
        stopped.append(str(error))
    if missing := stopped + [f"{count:,} {gap}." for gap, count in collector.gaps.items()]:
        raise _PartialError(*missing)
