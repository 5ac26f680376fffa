"""Importing posts, labelling them and normalising them."""

from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.api.base import File, StudyBase
from peerpulse.pipeline import analysing, importing, words
from peerpulse.pipeline.units import StepState
from peerpulse.sources.options import ReadOptions
from peerpulse.text.normalise import Normaliser


class PostMethods(StudyBase):
    def import_files(
        self, *files: File, keep_identities: bool = False, **read_options: Any
    ) -> list[importing.Imported]:
        """Add the posts of files, folders and zips. `read_options`, filters included, are those of `peerpulse.read`."""
        paths = [Path(file).expanduser() for file in files]
        return importing.import_files(self.folder, paths, ReadOptions(**read_options), keep_identities, self.progress)

    def analyze(self, *, fast: bool = False) -> None:
        """Fill the tables `sentences` and `analysis` with the built-in models' labels."""
        analysing.analyse(self.folder, self.selection(), fast, self.progress)

    def normalise(self, normaliser: Normaliser | None = None) -> pl.DataFrame:
        """Fill the tables `normalised`, `richness` and `top_tokens`, and return `richness`."""
        words.normalise(self.folder, self.selection(), normaliser or Normaliser(words.DEFAULT_PRESET), self.progress)
        return self.table("richness")

    def _states(self) -> list[StepState | None]:
        return [*(step.state(self.folder) for step in (importing, analysing, words)), *super()._states()]
