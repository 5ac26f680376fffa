"""The import step: files, folders, zips and streams of batches go into a study."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline import arrivals
from peerpulse.pipeline.arrivals import Arrival, Job
from peerpulse.pipeline.intake import STEP, Feed, Imported, Intake, summary
from peerpulse.pipeline.units import StepState, fingerprint
from peerpulse.progress import Progress
from peerpulse.sources.batch import Batch
from peerpulse.sources.filters import import_filters, narrowed
from peerpulse.sources.folders import Member, is_container, members
from peerpulse.sources.options import ReadOptions
from peerpulse.sources.reader import no_posts_in, read_batches
from peerpulse.sources.source import File
from peerpulse.sources.table import Note
from peerpulse.study.folder import StudyFolder
from peerpulse.workers import Workers

__all__ = ["STEP", "Imported", "describe", "import_files", "import_stream", "imports", "state", "stream_so_far"]

_STAMPED_BYTES, _BLOCK_BYTES = 2**26, 2**20


def imports(folder: StudyFolder) -> list[Imported]:
    """Every source imported so far, in order."""
    units = defaultdict(list)
    for unit in folder.catalogue.units(STEP):
        units[unit.name.partition("/")[0]].append(unit)
    return [summary(source, some) for source, some in units.items()]


def import_files(
    folder: StudyFolder, files: Sequence[Path], options: ReadOptions, keep_identities: bool, progress: Progress
) -> list[Imported]:
    """Each of `files` is a file, a folder or a zip. What the study already has of them is not read again."""
    import_filters(options)  # a wrong filter is refused before a study is made
    for path in files:
        if not path.is_file() and not path.is_dir():
            raise PeerpulseError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    with folder.writing(create=True):
        intake = Intake(folder, keep_identities)
        return [_import(intake, path, options, progress) for path in files]


def import_stream(
    folder: StudyFolder,
    name: str,
    batches: Iterable[Batch],
    progress: Progress,
    *,
    keep_identities: bool = False,
    options: ReadOptions = ReadOptions(),  # noqa: B008
) -> Imported:
    """Add batches, such as a `sources.pages.PageReader` makes, to what the stream of this name gave before.

    If `batches` raises, those before are kept and the stream is marked as not read to its end. The name, which the
    report shows, and the bookmarks are stored as they are: neither may hold an account's name.
    """
    with folder.writing(create=True):
        source = _stream_source(name)
        feed = Feed(Intake(folder, keep_identities), source, name, options)
        filters, numbered = import_filters(feed.options), enumerate(batches, feed.batches_of(source) + 1)
        arriving = (Arrival(source, None, number, False, narrowed(batch, filters)) for number, batch in numbered)
        with progress.task(f"Importing {name}", None) as advance, feed.reading():
            feed.changed = True  # a stream that gives nothing is recorded too
            _take(feed, arrivals.hiding(arriving, feed.secret), Workers(), advance)
        return feed.result()


def stream_so_far(folder: StudyFolder, name: str) -> Imported | None:
    """What a stream has given, with the `bookmark` of its last stored batch."""
    source = _stream_source(name)
    return next((each for each in imports(folder) if each.source == source), None) if folder.exists else None


def state(folder: StudyFolder) -> StepState:
    files = imports(folder)
    unfinished = [each.file for each in files if not each.complete]
    return StepState(
        STEP,
        f"{sum(each.added for each in files):,} posts from {len(files)} file(s)",
        f"{', '.join(unfinished)} not read to the end" if unfinished else None,
    )


def describe(result: Imported) -> str:
    columns = ", ".join(f"{role} = {name}" for role, name in result.columns.items())
    lines = [
        f"{result.file} ({result.format}): {result.added:,} posts added.",
        *([f"Columns: {columns}"] if columns else []),
        *([f"{result.repeats:,} repeats kept once"] if result.repeats else []),
        *([f"{result.forgotten:,} forgotten, and so left out"] if result.forgotten else []),
        *(f"{count:,} outside the import filter “{name}”" for name, count in result.filtered.items()),
        *(
            f"{count:,} rejected: {reason}" + ("" if result.filtered else " (listed in the table `rejected`)")
            for reason, count in result.rejected.items()
        ),
        *(f"{count:,} {note}" for note, count in result.notes.items()),
    ]
    return "\n  ".join(lines)


def _stream_source(name: str) -> str:
    return fingerprint("stream", name)[:16]


def _import(intake: Intake, path: Path, options: ReadOptions, progress: Progress) -> Imported:
    digest, label = _Digests(intake), path.resolve().name if path.is_dir() else path.name
    container, workers = is_container(path), intake.folder.workers
    source = fingerprint("folder", path.resolve())[:16] if container else digest(path)
    is_new = not intake.units[source]
    feed = Feed(intake, source, label, options, digest.stamps, None if container else path.stat().st_size)
    for cut in _cut_copies(intake, path) if is_new and not container else []:
        if feed.supersede(cut):
            progress.say(f"A copy of {label} that was cut short was imported before. What it gave is replaced.")
    if feed.replaces:
        progress.say(f"{label} was imported with other options. What it gave then is replaced.")
    passed_over: list[str] = []
    with progress.task(f"Importing {label}", None) as advance, feed.reading():
        if container:
            passed_over = _read_members(feed, path, digest, workers, advance)
        elif not feed.has(source):
            _take(feed, arrivals.of_file(source, None, read_batches(path, feed.options), feed.secret), workers, advance)
    result = feed.result()
    progress.say(describe(result) if feed.changed else f"{label} is already in the study.")
    if passed_over:
        progress.say(f"  Passed over: {', '.join(passed_over[:5])}{', ...' if len(passed_over) > 5 else ''}")
    return result


def _cut_copies(intake: Intake, path: Path) -> list[str]:
    """The sources of this name that were the start of this file, and broke off or ended within a line."""
    found = []
    for source, units in intake.units.items():
        size = units[0].details.get("bytes") if units and units[0].details["file"] == path.name else None
        if not size or size >= path.stat().st_size:
            continue
        with path.open("rb") as file:
            file.seek(size - 1)
            if summary(source, units).complete and not set(file.read(2)).isdisjoint(b"\r\n"):
                continue
            file.seek(0)
            digest = hashlib.sha256()
            for start in range(0, size, _BLOCK_BYTES):
                digest.update(file.read(min(_BLOCK_BYTES, size - start)))
        if digest.hexdigest().startswith(source):
            found.append(source)
    return found


def _read_members(
    feed: Feed, path: Path, digest: "_Digests", workers: Workers, advance: Callable[[int], None]
) -> list[str]:
    """Returns the names of the new files that hold no posts."""
    had_posts, passed_over = feed.has_posts, list[Arrival]()

    def jobs(found: Iterable[Member]) -> Iterator[Job]:
        for member in found:
            if feed.has(identity := _identity(member, digest)):
                continue
            if member.may_hold_posts:
                yield from arrivals.of_member(identity, member, feed.options, feed.secret)
            else:
                passed_over.append(Arrival(identity, member.name))

    with members(path) as found:
        passed_over += _take(feed, jobs(found), workers, advance)
    names = [str(arrival.name) for arrival in passed_over]
    if not had_posts and not feed.changed:
        raise no_posts_in(path, names)
    for arrival in passed_over:
        feed.pass_over(arrival.member, Note.NOT_POSTS.value)
    return names


def _take(feed: Feed, jobs: Iterable[Job], workers: Workers, advance: Callable[[int], None]) -> list[Arrival]:
    """Add the batches that the jobs give, and return the arrivals that have none."""
    empty = []
    with closing(workers.run(jobs)) as results:
        for arrival in chain.from_iterable(results):
            if arrival.batch is None:
                empty.append(arrival)
            else:
                feed.add(arrival, arrival.batch)
                advance(arrival.batch.rows)
    return empty


def _identity(member: Member, digest: "_Digests") -> str:
    return fingerprint(member.name, member.may_hold_posts and digest(member.file))[:16]


class _Digests:
    """Files are known by their content. A large one is hashed once, and known after that by its size and date."""

    def __init__(self, intake: Intake) -> None:
        self._earlier = [unit.details["stamps"] for units in intake.units.values() for unit in units]
        self.stamps: dict[str, str] = {}

    def __call__(self, file: File) -> str:
        if not isinstance(file, Path):
            info = file.root.getinfo(file.at)
            return f"{info.CRC}-{info.file_size}"
        status = file.stat()
        large = status.st_size > _STAMPED_BYTES
        stamp = fingerprint(file.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns) if large else ""
        if stamp and (known := next((each[stamp] for each in self._earlier if stamp in each), None)):
            return known
        try:
            with file.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()[:16]
        except OSError as error:
            raise PeerpulseError(f"{file}: cannot be opened ({error.strerror}).") from error
        if stamp:
            self.stamps[stamp] = digest
        return digest
