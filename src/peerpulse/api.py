"""`Study`: whatever the commands do, from Python."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.pipeline import analysing, importing, tables, words
from peerpulse.pipeline.units import StepState
from peerpulse.progress import Progress
from peerpulse.report import writing
from peerpulse.sources.options import ReadOptions
from peerpulse.study.cohort import Cohort, Selection
from peerpulse.study.export import write_table
from peerpulse.study.folder import StudyFolder
from peerpulse.study.groups import check_groups
from peerpulse.study.key import keeps_identities, key_path
from peerpulse.text.normalise import Normaliser

File = str | os.PathLike[str]


class Study:
    """A study folder, seen through a cohort if one is given. The folder is made by the first import.

    >>> Study("diabetes").run("posts.csv")  # doctest: +SKIP
    >>> Study("diabetes", Cohort(keywords=["metformin"])).table("sentences")  # doctest: +SKIP
    """

    def __init__(self, path: File, cohort: Cohort | None = None, *, progress: Progress | None = None) -> None:
        self.path = Path(path).expanduser()
        self.cohort = cohort or Cohort()
        self.folder = StudyFolder(self.path)
        self.progress = progress or Progress()

    def selection(self) -> Selection:
        return Selection(self.folder, self.cohort)

    def run(
        self,
        *files: File,
        fast: bool = False,
        by: Sequence[str] = (),
        report_title: str | None = None,
        keep_identities: bool = False,
        **read_options: Any,
    ) -> Path:
        """Import, analyse and report, doing only what is not yet done. Returns the report's path."""
        if files:
            self.import_files(*files, keep_identities=keep_identities, **read_options)
        with self.folder.writing():
            check_groups(self.folder, by)
            self.analyze(fast=fast)
            return self.report(by=by, title=report_title)

    def import_files(
        self, *files: File, keep_identities: bool = False, **read_options: Any
    ) -> list[importing.Imported]:
        """Add files' posts to the study. `read_options` are those of `peerpulse.read`."""
        paths = [Path(file).expanduser() for file in files]
        return importing.import_files(self.folder, paths, ReadOptions(**read_options), keep_identities, self.progress)

    def analyze(self, *, fast: bool = False) -> None:
        """Fill the tables `sentences` and `analysis` with the built-in models' labels."""
        analysing.analyse(self.folder, self.selection(), fast, self.progress)

    def normalise(self, normaliser: Normaliser | None = None) -> pl.DataFrame:
        """Fill the tables `normalised`, `richness` and `top_tokens`, and return `richness`."""
        words.normalise(self.folder, self.selection(), normaliser or Normaliser(words.DEFAULT_PRESET), self.progress)
        return self.table("richness")

    def report(self, *, by: Sequence[str] = (), title: str | None = None, out: File | None = None) -> Path:
        """Write the report of what has been analysed, and return its path."""
        with self.folder.writing():
            selection = self.selection()
            check_groups(self.folder, by)
            words.count_words(self.folder, selection, self.progress)
            return writing.write_report(self.folder, selection, by=by, title=title, out=Path(out) if out else None)

    def status(self) -> list[StepState]:
        """What each step has made, and why it is stale if it is."""
        states = [step.state(self.folder) for step in (importing, analysing, words, writing)]
        return [state for state in states if state]

    @property
    def key_file(self) -> Path | None:
        """Where the private key belongs; None for a study that keeps identities."""
        return None if keeps_identities(self.folder) else key_path(self.folder)

    def tables(self) -> list[str]:
        return tables.table_names(self.folder)

    def scan(self, name: str, *, identities: bool = False) -> pl.LazyFrame:
        """A table, unread. `identities` turns pseudonyms back into accounts, and needs the study's key."""
        return tables.table(self.folder, name, self.selection(), identities=identities)

    def table(self, name: str, *, identities: bool = False) -> pl.DataFrame:
        return self.scan(name, identities=identities).collect()

    def export(self, name: str, out: File, *, identities: bool = False, plain: bool = False) -> Path:
        """Write a table as CSV, xlsx, Parquet or JSONL, by the file's ending."""
        write_table(self.scan(name, identities=identities), Path(out).expanduser(), plain=plain)
        return Path(out)
