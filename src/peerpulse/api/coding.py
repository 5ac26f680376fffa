"""Coding by people, their agreement, and prevalence."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.api.base import File, StudyBase, Views
from peerpulse.coding.builtin import BUILT_IN
from peerpulse.coding.codebook import Codebook
from peerpulse.coding.tables import Columns
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.pipeline import (
    coding_files,
    coding_imports,
    coding_progress,
    coding_samples,
    coding_sheets,
    labels,
    prevalence,
)
from peerpulse.pipeline.coding_imports import Intake, Received
from peerpulse.pipeline.units import StepState
from peerpulse.study.labels import LabelStore


class CodingMethods(StudyBase):
    """Wherever `codebook` is left out, it is the study's only one."""

    def codebooks(self) -> dict[str, Codebook]:
        return labels.codebooks(self.folder)

    def add_codebook(
        self, source: File | Codebook, *, name: str | None = None, multiple: bool = False, unit: str = "post"
    ) -> Codebook:
        """Add or revise a codebook, from a table with the columns code, definition and (optionally) sub-code."""
        if not isinstance(source, Codebook):
            source = coding_files.read_codebook(Path(source).expanduser(), name, multiple=multiple, unit=unit)
        if source.name in BUILT_IN:
            raise PeerpulseError(f"{source.name!r} is a built-in codebook. Give yours another name with --name.")
        LabelStore(self.folder).save_codebook(source)
        self.progress.say(
            f"Codebook {source.name}: {len(source.codes)} codes, {source.choice} choice, for each {source.unit}."
        )
        return source

    def sample(self, codebook: str | None = None, **plan: Any) -> int:
        """Draw items to code from the cohort, and return the sample's number.

        The options are `size`, `every`, `by`, `proportional`, `informative`, `top_up` and `seed`.

        >>> Study("diabetes").sample("needs", size=600, by=["forum"])  # doctest: +SKIP
        """
        chosen = coding_samples.Plan(**plan)
        return coding_samples.draw(self.folder, self.selection(), self._book(codebook), chosen, self.progress)

    def write_sheets(
        self,
        *coders: str,
        codebook: str | None = None,
        out: File = "sheets",
        sample: int | None = None,
        overlap: int | None = None,
        format: str = "xlsx",
    ) -> list[Path]:
        """Write each coder the sampled items that they have yet to answer. With `overlap`, only so many go to all."""
        book, folder = self._book(codebook), Path(out).expanduser()
        written = coding_sheets.write_sheets(self.folder, book, coders, folder, sample, overlap, format)
        return self._announce(written, book, "These coders have answered every sampled item.")

    def write_adjudication(
        self, adjudicator: str, *, codebook: str | None = None, out: File = "sheets", disagreements: bool = False
    ) -> Path | None:
        """Write a sheet of the ties, or of all `disagreements`. None if there is nothing to decide."""
        book, folder = self._book(codebook), Path(out).expanduser()
        written = coding_sheets.write_adjudication(self.folder, book, adjudicator, folder, disagreements)
        return next(iter(self._announce(written, book, "There is nothing to adjudicate.")), None)

    def read_labels(
        self,
        *files: File,
        column: str | None = None,
        id_column: str | None = None,
        text_column: str | None = None,
        **intake: Any,
    ) -> list[Received]:
        """Store the labels in returned sheets, in exports of Label Studio or doccano, or in any table.

        The other options are `codebook`, `coder`, `random` and `blank_is_none`.
        """
        told, received = Intake(**intake, columns=Columns(column, id_column, text_column)), []
        for file in files:
            received.append(coding_imports.read_file(self.folder, self.selection(), Path(file).expanduser(), told))
            self.progress.say(str(received[-1]))
        return received

    def labels_from_column(self, column: str, *, multiple: bool = False, **intake: Any) -> Received:
        """Store a column of the cohort's posts as one coder's labels. The options are those of `read_labels`."""
        received = coding_imports.read_column(self.folder, self.selection(), column, Intake(**intake), multiple)
        self.progress.say(str(received))
        return received

    def agreement(self, codebook: str | None = None, *, coders: Sequence[str] = ()) -> pl.DataFrame:
        """Raw agreement, kappa and alpha with their intervals: for all codes together, then for each."""
        book = self._book(codebook)
        answers = coding_progress.coders_labels(self.folder, self.selection(), book)
        return coding_progress.measure_agreement(answers, book, coders)

    def prevalence(self, codebook: str | None = None, *, by: Sequence[str] = ()) -> pl.DataFrame:
        """Raw and corrected shares: overall (`by` is null), and for each column or period named in `by`."""
        book, names = self._book(codebook), [by] if isinstance(by, str) else by
        for caution in prevalence.estimate(self.folder, self.selection(), book, names, self.progress):
            warnings.warn(caution, PeerpulseWarning, stacklevel=2)
        return self.table("prevalence").filter(codebook=book.name)

    def _book(self, name: str | None) -> Codebook:
        return labels.find_codebook(self.folder, name)

    def _announce(self, written: dict[Path, int], book: Codebook, otherwise: str) -> list[Path]:
        lines = [f"Wrote {path} ({count:,} {book.unit}s)" for path, count in written.items()]
        self.progress.say("\n".join(lines) or otherwise)
        return list(written)

    def _views(self) -> Views:
        store, books = LabelStore(self.folder), self.codebooks()
        makers: dict[str, Callable[[str], pl.DataFrame]] = {
            "labels": store.current,
            "label_history": store.history,
            "samples": store.sampled,
            "settled_labels": lambda name: labels.with_texts(
                self.folder, books[name], labels.outcomes(self.folder, books[name])
            ).drop("start", "end", strict=False),
        }

        def stacked(make: Callable[[str], pl.DataFrame]) -> pl.LazyFrame:
            return pl.concat(make(name).lazy().select(pl.lit(name).alias("codebook"), pl.all()) for name in books)

        return super()._views() | {name: partial(stacked, make) for name, make in makers.items() if books}

    def _states(self) -> list[StepState | None]:
        return [*coding_progress.states(self.folder), *prevalence.states(self.folder), *super()._states()]
