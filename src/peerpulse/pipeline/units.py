"""The one mechanism behind resuming, incremental work and bounded memory.

A step declares units of work. A unit is done again when its fingerprint changes; its tables are written as new
parts, and become current in one catalogue transaction.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import polars as pl

from peerpulse import memory
from peerpulse.progress import Progress
from peerpulse.study.catalogue import Finished
from peerpulse.study.folder import StudyFolder
from peerpulse.workers import Workers


@dataclass(frozen=True)
class Output:
    tables: dict[str, pl.DataFrame]
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Unit:
    """`work` reads parts and computes. It never touches the catalogue, so that it can run anywhere."""

    name: str
    fingerprint: str
    work: Callable[[], Output]
    size: int = 1


@dataclass(frozen=True)
class StepState:
    """A line of `peerpulse status`."""

    step: str
    summary: str
    stale: str | None = None  # why it needs running again


def fingerprint(*inputs: Any) -> str:
    """Hash anything that JSON can spell."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()[:24]


def contents(folder: StudyFolder, *tables: str) -> list[str]:
    """What a unit that reads whole tables puts in its fingerprint."""
    return [part.sha256 for table in tables for part in folder.catalogue.parts(table)]


def finish(folder: StudyFolder, unit: Unit) -> Finished:
    output = unit.work()
    parts = {table: folder.write_part(table, frame) for table, frame in output.tables.items()}
    return Finished(unit.name, unit.fingerprint, output.details, parts)


def execute(
    folder: StudyFolder,
    step: str,
    units: Sequence[Unit],
    progress: Progress,
    *,
    title: str,
    settings: Any = None,
    keep: Iterable[str] = (),
    workers: Workers | None = None,
) -> int:
    """Do the units that are not yet current, on `workers` or else in this thread, and return how many those were.

    Finished units that are neither current nor named in `keep` go when the first new one arrives, so that results
    of old and new settings are never seen together.
    """
    catalogue = folder.catalogue
    finished = {unit.name: unit.fingerprint for unit in catalogue.units(step)}
    due = [unit for unit in units if finished.get(unit.name) != unit.fingerprint]
    stale = finished.keys() - {unit.name for unit in units if finished.get(unit.name) == unit.fingerprint} - set(keep)
    if not due:
        catalogue.commit(step, drop=stale, settings=settings)
        return 0
    results = (workers or Workers()).run(partial(finish, folder, unit) for unit in due)
    with progress.task(title, sum(unit.size for unit in due)) as advance, closing(results):
        for unit, result in zip(due, results, strict=True):
            catalogue.commit(step, result, drop=stale, settings=settings)
            stale = set()
            advance(unit.size)
    memory.give_back()
    return len(due)
