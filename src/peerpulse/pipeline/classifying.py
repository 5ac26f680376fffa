"""The classify step: a trained classifier's codes for every post or sentence of the cohort."""

import warnings
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.models import saving
from peerpulse.pipeline import labels, training
from peerpulse.pipeline.per_post import PerPostStep
from peerpulse.pipeline.units import Output, StepState, Unit, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder

if TYPE_CHECKING:
    import numpy as np

    from peerpulse.models.trained import Trained

#: Each codebook is a step of its own, `classify NAME`, whose settings list the model's codes in order.
STEP = "classify"
INNER_TABLES = ("classified",)


@dataclass(frozen=True)
class Job:
    """A saved classifier, and the posts that it is to pass over for their number of words."""

    name: str
    files: saving.Files
    min_words: int = 0
    max_words: int | None = None

    def __post_init__(self) -> None:
        if self.min_words < 0 or (self.max_words is not None and self.max_words < self.min_words):
            raise PeerpulseError(f"No post can have {self.min_words} to {self.max_words} words. Check the limits.")

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads the model from its files."""
        return {name: value for name, value in vars(self).items() if name != "model"}

    @cached_property
    def model(self) -> "Trained":
        return saving.from_files(self.files)

    @cached_property
    def settings(self) -> dict[str, Any]:
        about = saving.description(self.files)
        model = {name: about[name] for name in ("multiple", "fast")} | {"model": about["sha256"]}
        codes = {"codes": [str(code) for code in about["codes"]], "unit": about["facts"].get("unit", "post")}
        return model | codes | {"min_words": self.min_words, "max_words": self.max_words}

    def chances(self, items: pl.DataFrame) -> "np.ndarray":
        return self.model.probabilities(items["text"])

    def label(self, posts: pl.DataFrame) -> Output:
        words = pl.col("text").str.count_matches(r"\S+")
        fits = words >= self.min_words if self.max_words is None else words.is_between(self.min_words, self.max_words)
        items = labels.as_items(posts.filter(fits).select("id", "text"), self.settings["unit"])
        chances = self.chances(items)
        found = training.prediction_columns(self.settings["codes"], self.model.decide(chances), chances)
        predictions = items.select(pl.repeat(self.name, pl.len()).alias("codebook"), "post_id", "position")
        tables = {"predictions": predictions.hstack(found), "classified": posts.select(post_id="id")}
        return Output(tables, {"passed_over": len(posts.filter(~fits))})


def classify(folder: StudyFolder, selection: Selection, job: Job, progress: Progress) -> None:
    with folder.writing():
        book = _matching_codebook(folder, job)
        fast = job.settings["fast"]
        step = PerPostStep(
            f"{STEP} {job.name}", "classified", job.settings, job.label, 16_000_000 if fast else 600_000, not fast
        )
        own = training.trained(folder).get(job.name)
        first = []
        # Held-out predictions arrive and leave with the predictions, so the two are always of one model.
        if own and own.details["model"] == job.settings["model"] and "validated" in own.parts:
            part = own.parts["validated"]
            first = [Unit("held out", fingerprint(part.sha256), partial(_held_out, folder.scan_parts([part])), 0)]
        before = step.covered(folder)
        if book and not first and before < sum(part.rows for part in folder.catalogue.parts("posts")):
            _warn_if_seen(folder, job)
        units = step.run(folder, selection, progress, "Classifying", first)
        if not units:
            progress.say("The predictions are up to date." if before else "No post passes the filters.")
            return
        names = {unit.name for unit in units}
        passed = sum(unit.details["passed_over"] for unit in folder.catalogue.units(step.name) if unit.name in names)
        rest = f" {passed:,} more were too short or too long." if passed else ""
        progress.say(f"Classified {step.covered(folder) - before - passed:,} posts by {job.name}.{rest}")


def applied(folder: StudyFolder) -> dict[str, dict[str, Any]]:
    """The settings of each codebook that has been classified."""
    steps = [step for step in folder.catalogue.steps() if step.startswith(f"{STEP} ")]
    return {step.removeprefix(f"{STEP} "): folder.catalogue.setting(step) for step in steps}


def wide(folder: StudyFolder, table: str) -> pl.LazyFrame:
    """Predictions with a column `p_CODE` for each code in place of the list of probabilities."""
    frames = []
    for name, settings in applied(folder).items():
        parts = [unit.parts[table] for unit in folder.catalogue.units(f"{STEP} {name}") if table in unit.parts]
        chances = {f"p_{code}": pl.col("probabilities").list.get(i) for i, code in enumerate(settings["codes"])}
        if parts:
            frames.append(folder.scan_parts(parts).select(pl.exclude("probabilities"), **chances))
    return pl.concat(frames, how="diagonal")


def states(folder: StudyFolder) -> list[StepState]:
    lines, trained = [], training.trained(folder)
    for name, settings in applied(folder).items():
        step = PerPostStep(f"{STEP} {name}", "classified", settings, lambda posts: Output({}), 0)
        covered = step.covered(folder)
        missing = sum(part.rows for part in folder.catalogue.parts("posts")) - covered
        stale = f"{missing:,} posts not classified" if missing else None
        if name in trained and trained[name].details["model"] != settings["model"]:
            stale = "the study has trained another model"
        lines.append(StepState(STEP, f"{name}: {covered:,} posts", stale))
    return lines


def _held_out(rows: pl.LazyFrame) -> Output:
    return Output({"held_out": rows.collect()})


def _matching_codebook(folder: StudyFolder, job: Job) -> bool:
    """Whether the study has a codebook of the job's name. Predictions must be in its terms."""
    if (book := labels.codebooks(folder).get(job.name)) is None:
        return False
    settings = job.settings
    if (
        not set(settings["codes"]) <= set(book.codes)
        or book.unit != settings["unit"]
        or settings["multiple"] > book.multiple
    ):
        raise PeerpulseError(
            f"The classifier's codes, unit or kind of choice differ from those of the study's codebook {job.name}."
            " Train again, or apply it under another name with --model DIR --codebook NAME."
        )
    return True


def _warn_if_seen(folder: StudyFolder, job: Job) -> None:
    if seen := int(job.model.has_seen(labels.settled(folder, job.name)["text"]).sum()):
        warnings.warn(
            f"This classifier was trained on {seen:,} of the texts that are coded here, so it will look better on them"
            " than it is, and corrected shares will be too sure. Train on the study's own labels instead.",
            PeerpulseWarning,
            stacklevel=2,
        )
