"""Training a classifier on people's labels, applying it, and explaining it."""

from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.api.base import File, StudyBase, Views
from peerpulse.coding.codebook import check_name
from peerpulse.errors import PeerpulseError
from peerpulse.models import saving
from peerpulse.models.recipe import Recipe
from peerpulse.pipeline import classifying, labels, training
from peerpulse.pipeline.training import Training
from peerpulse.pipeline.training_files import LabelledFile
from peerpulse.pipeline.units import StepState


class ClassifyingMethods(StudyBase):
    """Wherever `codebook` is left out, it is the study's only one. `model` is a saved classifier's folder."""

    def train(
        self,
        codebook: str | None = None,
        *,
        file: File | LabelledFile | None = None,
        out: File | None = None,
        **options: Any,
    ) -> Training:
        """Train and validate on the cohort's settled labels, or on those in `file`; `out` gets a copy of the model.

        The options are those of `Classifier`. The cohort's other posts serve as unlabelled texts.
        """
        recipe, selection = Recipe(**options), self.selection()
        if file is None:
            labelled = training.study_labels(self.folder, codebook, selection)
        else:
            table = file if isinstance(file, LabelledFile) else LabelledFile(Path(file).expanduser(), name=codebook)
            labelled = table.read()[0]
        if labelled.items.is_empty():
            raise PeerpulseError(
                f"There are no labels for {labelled.name} to train on. Draw a sample with `peerpulse code sample`,"
                " and read it back with `peerpulse code read`."
            )
        result = training.train(self.folder, labelled, selection, recipe, self.progress)
        if out:
            saving.write_folder(result.files, Path(out).expanduser())
        return result

    def classify(
        self,
        codebook: str | None = None,
        *,
        model: File | None = None,
        min_words: int = 0,
        max_words: int | None = None,
    ) -> None:
        """Fill the table `predictions`. With `model`, `codebook` is the name to store them under."""
        name, files = self._classifier(codebook, model)
        job = self._job(classifying.Job(name, files, min_words, max_words))
        classifying.classify(self.folder, self.selection(), job, self.progress)

    def explain(
        self,
        post_id: str,
        codebook: str | None = None,
        *,
        model: File | None = None,
        position: int | None = None,
        code: str | None = None,
        **options: int,
    ) -> pl.DataFrame:
        """The words that drove a post's prediction, or that of its sentence at `position`, counted from 0.

        The options are `words` and `samples`, as in `Classifier.explain`.
        """
        classifier = self._job(classifying.Job(*self._classifier(codebook, model))).model
        posts = self.folder.scan("posts").filter(id=post_id).select("id", "text").collect()
        if posts.is_empty():
            raise PeerpulseError(f"No post has the id {post_id!r}. Take one from `peerpulse export predictions`.")
        unit = classifier.facts.get("unit", "post")
        items = labels.as_items(posts, unit)
        chosen = items.filter(pl.col("position").eq_missing(position))
        if chosen.is_empty():
            fix = "Leave out --position" if unit == "post" else f"Give --position, from 0 to {len(items) - 1}"
            raise PeerpulseError(f"This classifier labels {unit}s. {fix}.")
        codes = {str(each): each for each in classifier.codes}
        return classifier.explain(chosen["text"][0], codes.get(code or "", code), **options)

    def _job(self, job: classifying.Job) -> classifying.Job:
        if "experiment" not in saving.description(job.files)["facts"]:
            return job
        from peerpulse.pipeline.experiment_job import ExperimentJob

        return ExperimentJob.of(job, self.folder)

    def _classifier(self, codebook: str | None, model: File | None) -> tuple[str, saving.Files]:
        path = None if model is None else Path(model).expanduser()
        files = training.model_files(self.folder, codebook) if path is None else saving.read_folder(path)
        name = codebook or saving.description(files)["facts"].get("codebook") or (path.resolve().name if path else "")
        check_name("codebook", name)
        return name, files

    def _views(self) -> Views:
        inner = (*training.INNER_TABLES, *classifying.INNER_TABLES)
        views = {name: view for name, view in super()._views().items() if name not in inner}
        wide = ("predictions", "held_out")
        return views | {name: partial(classifying.wide, self.folder, name) for name in wide if name in views}

    def _states(self) -> list[StepState | None]:
        return [*training.states(self.folder), *classifying.states(self.folder), *super()._states()]
