"""Comparing features and learners on a study's labels, or on a table of them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from peerpulse.api.base import File, StudyBase, Views
from peerpulse.errors import PeerpulseError
from peerpulse.files import replacing
from peerpulse.pipeline import experiments
from peerpulse.pipeline.training_files import LabelledFile
from peerpulse.pipeline.units import StepState
from peerpulse.progress import Progress
from peerpulse.study.folder import StudyFolder

if TYPE_CHECKING:
    from peerpulse.experiments.design import Design
    from peerpulse.experiments.results import Results
    from peerpulse.pipeline.experiment_items import Items

Source = File | Mapping[str, Any]
PAGE, MODEL = "results.html", "model"


def experiment(
    file: File | LabelledFile,
    design: Source = "quick",
    *,
    out: File,
    code: str | None = None,
    changes: Mapping[str, Any] | None = None,
    save: int | str | None = None,
    progress: Progress | None = None,
) -> "Results":
    """Run a design (a preset's name, a TOML file or a dict) on a table of labels, and write the results in `out`.

    `code` picks one code where items have several. `changes` alters the design by dotted keys. `save` is a trial's
    number or "best": it is trained on every label and saved in `out/model`.

    >>> experiment("labels.csv", "paper-000", out="results", changes={"protocol.folds": 5}).table  # doctest: +SKIP
    """
    from peerpulse.pipeline.experiment_items import from_file

    plan, folder = _design(design, changes, save), Path(out).expanduser()
    items = from_file(file if isinstance(file, LabelledFile) else LabelledFile(Path(file).expanduser()), plan, code)
    # Finished trials are kept as a study's are, in a folder of the same form.
    work = StudyFolder(folder / "trials")
    with work.writing(create=True):
        results = experiments.run(work, "grid", items.rows, plan, progress or Progress())
        return _write(results, items, folder, save, code, cohort=None)


class ExperimentMethods(StudyBase):
    def experiment(
        self,
        design: Source = "quick",
        *,
        codebook: str | None = None,
        out: File | None = None,
        code: str | None = None,
        changes: Mapping[str, Any] | None = None,
        save: int | str | None = None,
    ) -> "Results":
        """As `experiment` does, on the cohort's settled labels. Its other posts serve as unlabelled texts.

        The results go in `experiments/CODEBOOK-DESIGN` in the study, unless `out` is given.
        """
        from peerpulse.pipeline.experiment_items import from_study

        plan, selection = _design(design, changes, save), self.selection()
        items = from_study(self.folder, selection, codebook, plan, code)
        stem = plan.title if isinstance(design, Mapping) else Path(design).stem
        name = re.sub(r"\W+", "-", "-".join(filter(None, (items.name, code, stem))))[:100].lower()
        results = experiments.run(self.folder, name, items.rows, plan, self.progress)
        folder = Path(out).expanduser() if out else self.path / "experiments" / name
        _write(results, items, folder, save, code, [each.description for each in selection.filters])
        self.progress.say(f"Wrote {folder / PAGE}")
        return results

    def _views(self) -> Views:
        return {name: view for name, view in super()._views().items() if name not in experiments.INNER_TABLES}

    def _states(self) -> list[StepState | None]:
        return [*experiments.states(self.folder), *super()._states()]


def _design(source: Source, changes: Mapping[str, Any] | None, save: int | str | None) -> "Design":
    from peerpulse.experiments.design import Design

    design = Design.read(source if isinstance(source, Mapping | str) else Path(source), changes)
    trials = len(design.entries())
    if save is not None and str(save) not in ("best", *map(str, range(1, trials + 1))):
        raise PeerpulseError(f"--save {save!r} is not a trial. Give `best`, or a number from 1 to {trials}.")
    return design


def _write(
    results: "Results", items: "Items", out: Path, save: int | str | None, code: str | None, cohort: list[str] | None
) -> "Results":
    """`cohort` describes a study's filters, and is None for a file."""
    from peerpulse.report.experiment_page import render

    experiments.write_tables(results, out, texts=cohort is None)
    with replacing(out / PAGE) as draft:
        draft.write_text(render(results, items.pool, cohort or []), encoding="utf-8")
    if save is not None:
        # A yes-or-no model's labels are not those of the codebook, so its predictions get a name of their own.
        name = re.sub(r"\W+", "-", f"{items.name}-{code}")[:60].strip("-") if code else items.name
        experiments.save_model(results, save, out / MODEL, {"codebook": name, "unit": items.unit})
    return results
