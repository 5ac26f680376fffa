"""The share of an import that any worker can do: reading small files whole, and replacing identities in a batch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

from peerpulse.sources.batch import Batch
from peerpulse.sources.folders import Member
from peerpulse.sources.options import ReadOptions
from peerpulse.sources.reader import member_batches
from peerpulse.study.key import Pseudonyms
from peerpulse.study.pseudonyms import Treatment, pseudonymise
from peerpulse.study.roles import with_roles

_SMALL_BYTES = 4_000_000


@dataclass(frozen=True)
class Arrival:
    """A numbered batch of one member of a source, under pseudonyms. A member that holds no posts has no `batch`."""

    member: str
    name: str | None  # within a folder or zip
    number: int = 1
    is_last: bool = True
    batch: Batch | None = None
    identities: dict[str, str] = field(default_factory=dict)  # behind the batch's pseudonyms


Job = Callable[[], list[Arrival]]


def of_file(member: str, name: str | None, batches: Iterable[Batch], secret: bytes | None) -> Iterator[Job]:
    numbered = enumerate(pairwise(chain(batches, [None])), 1)
    return hiding((Arrival(member, name, n, following is None, batch) for n, (batch, following) in numbered), secret)


def of_member(identity: str, member: Member, options: ReadOptions, secret: bytes | None) -> Iterator[Job]:
    """A small file is one job. A large one is read here, in order, and each of its batches is a job."""
    if isinstance(member.file, Path) and member.file.stat().st_size <= _SMALL_BYTES:
        return iter([partial(_whole, identity, replace(member, file=member.file.absolute()), options, secret)])
    return _by_batch(identity, member, options, secret)


def hiding(arrivals: Iterable[Arrival], secret: bytes | None) -> Iterator[Job]:
    """A job for each of one member's batches. What a batch shows about a column holds for the later ones."""
    treatment = Treatment()
    for arrival in arrivals:
        if batch := arrival.batch:
            arrival = replace(arrival, batch=(batch := replace(batch, posts=with_roles(batch.posts))))
            treatment = treatment.after(batch.posts)
        yield partial(_hide, arrival, treatment, secret)


def _by_batch(identity: str, member: Member, options: ReadOptions, secret: bytes | None) -> Iterator[Job]:
    if batches := member_batches(member, options):
        return of_file(identity, member.name, batches, secret)
    return hiding([Arrival(identity, member.name)], secret)


def _whole(identity: str, member: Member, options: ReadOptions, secret: bytes | None) -> list[Arrival]:
    return [arrival for job in _by_batch(identity, member, options, secret) for arrival in job()]


def _hide(arrival: Arrival, treatment: Treatment, secret: bytes | None) -> list[Arrival]:
    if arrival.batch is None or secret is None:
        return [arrival]
    pseudonyms = Pseudonyms(secret)
    batch = replace(arrival.batch, posts=pseudonymise(arrival.batch.posts, treatment, pseudonyms))
    return [replace(arrival, batch=batch, identities=pseudonyms.given)]
