"""The way into a study: batches become parts of posts, under pseudonyms and without repeats.

A source is a file, a folder, a zip or a stream. It is read as numbered batches of one or more members. Batches are
gathered into units named `SOURCE/N`, each of which lists those that it holds: that is how an import resumes.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.arrivals import Arrival
from peerpulse.pipeline.units import Output, Unit, fingerprint, finish
from peerpulse.sources.batch import Batch, total
from peerpulse.sources.options import ReadOptions
from peerpulse.sources.repeats import KnownPosts, NewPosts
from peerpulse.study.blocklist import Blocklist
from peerpulse.study.catalogue import Finished
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import Key, keeps_identities, pseudonyms_in

STEP = "import"
_UNIT_ROWS, _UNIT_BYTES, _UNIT_SECONDS = 10_000, 2**27, 30
_NOTHING = pl.DataFrame()


@dataclass(frozen=True)
class Imported:
    """What became of one source. Its rows are `added + repeats + forgotten`, and all of `rejected` and `filtered`."""

    source: str  # from a file's content, a folder's or zip's path, or a stream's name
    file: str
    format: str
    columns: dict[str, str]
    options: dict[str, Any]
    added: int
    repeats: int
    rejected: dict[str, int]
    notes: dict[str, int]
    complete: bool
    filtered: dict[str, int] = field(default_factory=dict)
    bookmark: Any = None  # that of a stream's last stored batch
    forgotten: int = 0  # removed by `peerpulse forget`, or kept out since


def summary(source: str, units: Iterable[Finished]) -> Imported:
    details = [unit.details for unit in units]
    last = details[-1]
    return Imported(
        source,
        file=last["file"],
        format=", ".join(dict.fromkeys(name for each in details for name in each["formats"])),
        columns=next((each["columns"] for each in reversed(details) if each["formats"]), {}),
        options=asdict(ReadOptions(**last["options"])),
        added=sum(each["added"] for each in details),
        repeats=sum(each["repeats"] for each in details),
        **{name: total(each[name] for each in details) for name in ("rejected", "notes", "filtered")},
        complete=last["expected"] == sum(len(each["batches"]) for each in details),
        bookmark=next((each["bookmark"] for each in reversed(details) if each["batches"]), None),
        forgotten=sum(each.get("forgotten", 0) for each in details),
    )


def without_records(rejected: pl.DataFrame) -> pl.DataFrame:
    """For a study that has forgotten anything: a row that cannot be read may be a forgotten post."""
    return rejected.with_columns(record=pl.lit(None, pl.String)) if "record" in rejected else rejected


class Intake:
    """What the sources of one command share. Make it inside `folder.writing()`."""

    def __init__(self, folder: StudyFolder, keep_identities: bool) -> None:
        self.folder, self.keep_identities = folder, keep_identities
        self.units: dict[str, list[Finished]] = defaultdict(list)
        for unit in folder.catalogue.units(STEP):
            self.units[unit.name.partition("/")[0]].append(unit)
        self._is_first = not self.units
        self.blocklist = Blocklist(folder)
        if self.units and keep_identities and not keeps_identities(folder):
            raise PeerpulseError(f"{folder.path} uses pseudonyms. To keep identities, start a new study.")
        if self.units and keeps_identities(folder) and not keep_identities:
            raise PeerpulseError(
                f"{folder.path} keeps identities. Add --keep-identities, or start a new study for pseudonyms."
            )

    @cached_property
    def key(self) -> Key | None:
        return None if self.keep_identities else Key(self.folder, create=self._is_first)

    @cached_property
    def known(self) -> KnownPosts:
        parts = (unit.parts["posts"] for units in self.units.values() for unit in units if "posts" in unit.parts)
        return KnownPosts(self.folder.scan_parts([part]) for part in parts)

    def withdraw(self, source: str) -> list[Finished]:
        """Forget a source's units, which the caller is about to replace."""
        self.__dict__.pop("known", None)
        return self.units.pop(source)


class Feed:
    """One source on its way in. If it was read before with other options, what that gave is replaced."""

    def __init__(
        self,
        intake: Intake,
        source: str,
        label: str,
        options: ReadOptions,
        stamps: dict[str, str] | None = None,
        size: int | None = None,
    ) -> None:
        """`stamps` is emptied into each unit that is stored. `size` is a file's, in bytes."""
        self._intake, self._source, self._label, self._size = intake, source, label, size
        earlier = intake.units[source]
        # A source that is named again without options is read as it was before.
        self.options = ReadOptions(**earlier[0].details["options"]) if earlier and options == ReadOptions() else options
        self._fingerprint = fingerprint(
            {name: value for name, value in asdict(self.options).items() if value not in (None, ())}
        )
        self.replaces = bool(earlier) and earlier[0].fingerprint != self._fingerprint
        self._stale = intake.withdraw(source) if self.replaces else []
        self._units = intake.units[source]
        self._done: dict[str, dict[int, bool]] = defaultdict(dict)  # member -> batch -> whether it is the last
        for unit in self._units:
            for member, number, is_last in unit.details["batches"]:
                self._done[member][number] = is_last
        self._held: list[tuple[tuple[str, int, bool], Batch]] = []
        self._new: tuple[str, NewPosts] | None = None  # of the member that is being read
        self._rows = self._bytes = self._forgotten = 0
        self._stored_at = time.monotonic()
        self._stamps = {} if stamps is None else stamps
        self.changed = False

    def supersede(self, source: str) -> bool:
        """Replace what another source gave, if that was read with the same options."""
        if same := self._intake.units[source][0].fingerprint == self._fingerprint:
            self._stale += self._intake.withdraw(source)
        return same

    def result(self) -> Imported:
        return summary(self._source, self._units)

    @property
    def has_posts(self) -> bool:
        return any(unit.details["formats"] for unit in self._units)

    def has(self, member: str) -> bool:
        done = self._done.get(member)
        return bool(done and done.get(len(done)))

    def batches_of(self, member: str) -> int:
        return max(self._done.get(member) or [0])

    @contextmanager
    def reading(self) -> Iterator[None]:
        """What was added is stored even if the block fails, but only its end marks the source as complete."""
        try:
            yield
        except BaseException:
            if self._held:
                self._store(complete=False)
            raise
        if self.changed or (self._units and not self.result().complete):
            self._store(complete=True)

    @property
    def secret(self) -> bytes | None:
        return self._intake.key.secret if self._intake.key else None

    def add(self, arrival: Arrival, batch: Batch) -> None:
        """Takes each member's batches in order, and one member after another."""
        member, intake, offered = arrival.member, self._intake, len(batch.posts)
        if self._new is None or self._new[0] != member:
            self._new = member, NewPosts(intake.known)
        new = self._new[1]
        batch = replace(batch, posts=intake.blocklist.screen(batch.posts))
        if arrival.number in self._done[member]:
            new.look_at(batch)
            return
        if intake.key:
            for pseudonym, identity in arrival.identities.items():
                intake.key.given.setdefault(pseudonym, identity)
        # A member's name is often an account's, so it goes only where the record does.
        record = pl.col("record")
        if arrival.name:
            record = pl.concat_str(pl.lit(f"{arrival.name}: "), record, ignore_nulls=True)
        origin = {"source": pl.lit(member), "file": pl.lit(self._label)}
        rejected = batch.rejected.select(**origin, row="row", reason="reason", record=record)
        rejected = without_records(rejected) if intake.blocklist.in_force else rejected
        self._forgotten += offered - len(batch.posts)
        self._hold((member, arrival.number, arrival.is_last), replace(new.take(batch), rejected=rejected))

    def pass_over(self, member: str, note: str) -> None:
        self._hold((member, 1, True), Batch(_NOTHING, _NOTHING, "", {}, {note: 1}))

    def _hold(self, place: tuple[str, int, bool], batch: Batch) -> None:
        self._held.append((place, batch))
        self._done[place[0]][place[1]], self.changed = place[2], True
        self._rows += len(batch.posts) + len(batch.rejected)
        self._bytes += int(batch.posts.estimated_size() + batch.rejected.estimated_size())
        is_full = self._rows >= _UNIT_ROWS or self._bytes > _UNIT_BYTES
        if is_full or time.monotonic() - self._stored_at > _UNIT_SECONDS:
            self._store(complete=False)

    def _store(self, complete: bool) -> None:
        held, self._held, self._rows, self._bytes = self._held, [], 0, 0
        number = int(self._units[-1].name.partition("/")[2]) + 1 if self._units else 1
        unit = Unit(f"{self._source}/{number}", self._fingerprint, partial(self._output, held, complete))
        finished = finish(self._intake.folder, unit)
        settings = {"keep_identities": self._intake.keep_identities}
        self._intake.folder.catalogue.commit(STEP, finished, drop=[u.name for u in self._stale], settings=settings)
        self._units.append(finished)
        self._stamps.clear()
        self._stale, self._stored_at, self._forgotten = [], time.monotonic(), 0

    def _output(self, held: list[tuple[tuple[str, int, bool], Batch]], complete: bool) -> Output:
        batches = [batch for _, batch in held]
        read = [batch for batch in batches if batch.format]
        tables = {
            name: pl.concat(frames, how="diagonal", rechunk=True)
            for name in ("posts", "rejected")
            if (frames := [frame for batch in read if len(frame := getattr(batch, name))])
        }
        rejected = tables.get("rejected")
        if key := self._intake.key:
            # Posts that were kept out were given pseudonyms too, and their identities must not return to the key.
            used = pseudonyms_in(tables.get("posts", pl.DataFrame())) if self._intake.blocklist.in_force else None
            key.save(() if rejected is None else rejected.select("source", "row", "record").iter_rows(), used)
            if rejected is not None:
                tables["rejected"] = rejected.drop("record")
        listed = Counter(() if rejected is None else rejected["reason"].to_list())
        details = {
            "file": self._label,
            "bytes": self._size,
            "formats": list(dict.fromkeys(batch.format for batch in read)),
            "columns": read[-1].columns if read else {},
            "options": asdict(self.options),
            "added": len(tables.get("posts", ())),
            "repeats": sum(batch.repeats for batch in batches),
            "forgotten": self._forgotten,
            "rejected": total([listed, *(batch.unlisted for batch in batches)]),
            "filtered": total(batch.filtered for batch in batches),
            "notes": total(batch.notes for batch in batches),
            "bookmark": batches[-1].bookmark if batches else None,
            "batches": [place for place, _ in held],
            "expected": sum(map(len, self._done.values())) if complete else None,
            "stamps": dict(self._stamps),
        }
        return Output(tables, details)
