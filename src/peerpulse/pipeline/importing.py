"""The import step: a file's batches become parts of posts, under pseudonyms and without repeats."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.units import Output, StepState, Unit, fingerprint, finish
from peerpulse.progress import Progress
from peerpulse.sources.options import ReadOptions
from peerpulse.sources.reader import Batch, read_batches
from peerpulse.study.catalogue import Finished
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import Key, keeps_identities
from peerpulse.study.pseudonyms import Pseudonymiser
from peerpulse.study.repeats import KnownPosts, with_suffix
from peerpulse.study.roles import with_roles

STEP = "import"
_EDITED = "posts had been edited since an earlier row or import; the first text stands"
_RENAMED = "posts got a longer id, because a different post has the same one"


@dataclass(frozen=True)
class Imported:
    """What became of one file. Its rows are `added + repeats + sum(rejected.values())`."""

    source: str  # from the file's content
    file: str
    format: str
    columns: dict[str, str]
    options: dict[str, Any]
    added: int
    repeats: int
    rejected: dict[str, int]
    notes: dict[str, int]
    complete: bool


def imports(folder: StudyFolder) -> list[Imported]:
    """Every file imported so far, in order."""
    batches = defaultdict(list)
    for unit in folder.catalogue.units(STEP):
        batches[unit.name.partition("/")[0]].append(unit.details)
    return [_summary(source, details) for source, details in batches.items()]


def import_files(
    folder: StudyFolder, files: Sequence[Path], options: ReadOptions, keep_identities: bool, progress: Progress
) -> list[Imported]:
    for path in files:
        if not path.is_file():
            raise PeerpulseError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    with folder.writing(create=True):
        if folder.catalogue.units(STEP):
            if keep_identities and not keeps_identities(folder):
                raise PeerpulseError(f"{folder.path} uses pseudonyms. To keep identities, start a new study.")
            if keeps_identities(folder) and not keep_identities:
                raise PeerpulseError(
                    f"{folder.path} keeps identities. Add --keep-identities, or start a new study for pseudonyms."
                )
        return [_FileImport(folder, path, options, keep_identities).run(progress) for path in files]


def state(folder: StudyFolder) -> StepState:
    files = imports(folder)
    unfinished = [each.file for each in files if not each.complete]
    return StepState(
        STEP,
        f"{sum(each.added for each in files):,} posts from {len(files)} file(s)",
        f"{', '.join(unfinished)} not read to the end" if unfinished else None,
    )


class _FileImport:
    """Batch N of a file is the unit `SOURCE/N`. The last one is marked, which is how a finished import is known."""

    def __init__(self, folder: StudyFolder, path: Path, options: ReadOptions, keep_identities: bool) -> None:
        self._folder, self._path, self._keep_identities = folder, path, keep_identities
        with path.open("rb") as content:
            self._source = hashlib.file_digest(content, "sha256").hexdigest()[:16]
        earlier = [unit for unit in folder.catalogue.units(STEP) if unit.name.startswith(f"{self._source}/")]
        # A file named again without options is read as it was before.
        self._options = (
            ReadOptions(**earlier[0].details["options"]) if earlier and options == ReadOptions() else options
        )
        self._fingerprint = fingerprint({k: v for k, v in asdict(self._options).items() if v is not None})
        self._done = {unit.name: unit for unit in earlier if unit.fingerprint == self._fingerprint}
        self._stale = [unit for unit in earlier if unit.name not in self._done]

    def run(self, progress: Progress) -> Imported:
        if self._done and (result := self._result()).complete:
            progress.say(f"{self._path.name} is already in the study.")
            return result
        with progress.task(f"Importing {self._path.name}", None) as advance:
            for unit in self._units():
                self._commit(finish(self._folder, unit))
                advance(unit.size)
        result = self._result()
        progress.say(describe(result))
        return result

    def _result(self) -> Imported:
        return _summary(self._source, [unit.details for unit in self._done.values()])

    def _commit(self, unit: Finished) -> None:
        settings = {"keep_identities": self._keep_identities}
        self._folder.catalogue.commit(STEP, unit, drop=[each.name for each in self._stale], settings=settings)
        self._done[unit.name], self._stale = unit, []

    def _units(self) -> Iterator[Unit]:
        first_import = not self._folder.catalogue.units(STEP)
        key = None if self._keep_identities else Key(self._folder, create=first_import)
        hide = Pseudonymiser(key) if key else lambda posts: posts
        known = KnownPosts(self._folder, {part.file for unit in self._stale for part in unit.parts.values()})
        suffix = next((unit.details["id_suffix"] for unit in self._done.values()), None)

        batches = read_batches(self._path, self._options)
        following, number = next(batches, None), 0
        while batch := following:
            following, number = next(batches, None), number + 1
            # Finished batches are pseudonymised too: what they show about a column holds for the later ones.
            posts = hide(with_roles(batch.posts))
            suffix = known.id_suffix(posts) if suffix is None else suffix
            if (name := f"{self._source}/{number}") not in self._done:
                place = {"batch": number, "last": following is None, "id_suffix": suffix}
                work = partial(self._output, batch, with_suffix(posts, suffix), known, key, place)
                yield Unit(name, self._fingerprint, work, len(batch.posts) + len(batch.rejected))

    def _output(
        self, batch: Batch, posts: pl.DataFrame, known: KnownPosts, key: Key | None, place: dict[str, Any]
    ) -> Output:
        taken = known.take_new(posts)
        rejected = batch.rejected.select(
            pl.lit(self._source).alias("source"), pl.lit(self._path.name).alias("file"), pl.all()
        )
        if key:
            key.save(rejected.select("source", "row", "record").iter_rows())
            rejected = rejected.drop("record")
        notes = Counter(batch.notes) + Counter({_EDITED: taken.edited, _RENAMED: taken.renamed})
        if place["id_suffix"]:
            notes[f"posts got {place['id_suffix']} after their ids, which another file uses too"] = len(taken.new)
        details = {
            "file": self._path.name,
            "format": batch.format,
            "columns": batch.columns,
            "options": asdict(self._options),
            "added": len(taken.new),
            "repeats": taken.repeats,
            "rejected": Counter(rejected["reason"]),
            "notes": +notes,
        }
        tables = {"posts": taken.new, "rejected": rejected}
        return Output({name: frame for name, frame in tables.items() if len(frame)}, details | place)


def _summary(source: str, batches: list[dict[str, Any]]) -> Imported:
    last = max(batches, key=lambda batch: batch["batch"])
    return Imported(
        source,
        **{name: last[name] for name in ("file", "format", "columns", "options")},
        added=sum(batch["added"] for batch in batches),
        repeats=sum(batch["repeats"] for batch in batches),
        rejected=dict(sum((Counter(batch["rejected"]) for batch in batches), Counter())),
        notes=dict(sum((Counter(batch["notes"]) for batch in batches), Counter())),
        complete=last["last"] and len(batches) == last["batch"],
    )


def describe(result: Imported) -> str:
    lines = [
        f"{result.file} ({result.format}): {result.added:,} posts added.",
        "Columns: " + ", ".join(f"{role} = {name}" for role, name in result.columns.items()),
        *([f"{result.repeats:,} repeats kept once"] if result.repeats else []),
        *(
            f"{count:,} rejected: {reason} (see `peerpulse export rejected`)"
            for reason, count in result.rejected.items()
        ),
        *(f"{count:,} {note}" for note, count in result.notes.items()),
    ]
    return "\n  ".join(lines)
