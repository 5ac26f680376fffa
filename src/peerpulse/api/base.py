"""What every method of a study shares: its folder, its cohort, and its tables."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline import tables
from peerpulse.pipeline.units import StepState
from peerpulse.progress import Progress
from peerpulse.study.cohort import Cohort, Selection
from peerpulse.study.export import write_table
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import keeps_identities, key_path

File = str | os.PathLike[str]
Views = dict[str, Callable[[], pl.LazyFrame]]


class StudyBase:
    def __init__(
        self,
        path: File,
        cohort: Cohort | None = None,
        *,
        progress: Progress | None = None,
        scheduler: File | None = None,
    ) -> None:
        self.path = Path(path).expanduser()
        self.cohort = cohort or Cohort()
        self.folder = StudyFolder(self.path)
        self.progress = progress or Progress()
        if scheduler:
            self.use_scheduler(scheduler)

    def use_scheduler(self, scheduler: File) -> None:
        """Send the work to the Dask scheduler with this address or scheduler file. Its workers must see the folder."""
        from peerpulse.cluster import Cluster

        self.folder.workers = Cluster(scheduler, self.path, self.progress)

    def selection(self) -> Selection:
        return Selection(self.folder, self.cohort)

    @property
    def key_file(self) -> Path | None:
        """Where the private key belongs; None for a study that keeps identities."""
        return None if keeps_identities(self.folder) else key_path(self.folder)

    def tables(self) -> list[str]:
        return sorted(self._views())

    def scan(self, name: str, *, identities: bool = False) -> pl.LazyFrame:
        """The cohort's rows of a table, unread. `identities` undoes pseudonyms, and needs the study's key."""
        views = self._views()
        if name not in views:
            raise PeerpulseError(f"The study {self.path} has no table {name!r}. It has: {', '.join(sorted(views))}.")
        rows = self.selection().restrict(views[name]())
        return tables.with_identities(self.folder, name, rows) if identities and self.key_file else rows

    def table(self, name: str, *, identities: bool = False) -> pl.DataFrame:
        return self.scan(name, identities=identities).collect()

    def export(self, name: str, out: File, *, identities: bool = False, plain: bool = False) -> Path:
        """Write a table as CSV, xlsx, Parquet or JSONL, by the file's ending."""
        write_table(self.scan(name, identities=identities), Path(out).expanduser(), plain=plain)
        return Path(out)

    def _views(self) -> Views:
        """The tables that users can ask for. A name with an underscore first only passes between steps."""
        stored: Views = {
            name: partial(self.folder.scan, name) for name in self.folder.tables() if not name.startswith("_")
        }
        return stored | {
            "posts": lambda: self.selection().posts(),
            "urls": partial(tables.urls, self.folder),
            "rejected": partial(tables.rejected, self.folder),
        }

    def _states(self) -> list[StepState | None]:
        """The lines of `status`. A subclass adds its steps', with None for one that has never run."""
        return []
