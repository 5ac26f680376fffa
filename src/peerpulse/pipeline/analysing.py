"""The analyze step: the built-in models' labels for every sentence, and a summary of every post."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import polars as pl

from peerpulse.models.identity import weights_digest, weights_file
from peerpulse.pipeline.per_post import PerPostStep
from peerpulse.pipeline.units import Output, StepState
from peerpulse.progress import Progress
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.text.normalise import Normaliser

STEP = "analyze"
_PACE_SECONDS, _LONG_RUN_SECONDS = 10, 120


def _step(fast: bool) -> PerPostStep:
    settings = {
        "fast": fast,
        "model": weights_digest(weights_file(fast=fast)),
        "normaliser": Normaliser("model").settings,
    }
    return PerPostStep(
        STEP, "analysis", settings, partial(_label, fast), 8_000_000 if fast else 600_000, fills_cores=not fast
    )


def _label(fast: bool, posts: pl.DataFrame) -> Output:
    from peerpulse.models.builtin import builtin_model

    result = builtin_model(fast).analyse(posts["text"])
    ids = posts["id"].alias("post_id")
    sentences = result.sentences.select(
        ids.gather(result.sentences["row"]), pl.int_range(pl.len()).over("row").alias("position"), pl.exclude("row")
    )
    return Output({"analysis": result.texts.insert_column(0, ids), "sentences": sentences})


def analyse(folder: StudyFolder, selection: Selection, fast: bool, progress: Progress) -> None:
    with folder.writing():
        step = _step(fast)
        before = step.covered(folder)
        units = step.run(folder, selection, progress if fast else _Forecasting(progress), "Analysing")
        progress.say(f"Analysed {step.covered(folder) - before:,} posts." if units else "The analysis is up to date.")


class _Forecasting(Progress):
    """Warns once of a long wait, by the pace after the first unit, which also loads the model."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    @contextmanager
    def task(self, title: str, total: int | None) -> Iterator[Callable[[int], None]]:
        start, first, done, judged = 0.0, 0, 0, False

        def forecast(amount: int) -> None:
            nonlocal start, first, done, judged
            advance(amount)
            done += amount
            if not first:
                start, first = time.monotonic(), amount
            elif not judged and (spent := time.monotonic() - start) > _PACE_SECONDS:
                judged = True
                self._warn(spent * ((total or done) - done) / (done - first))

        with self._progress.task(title, total) as advance:
            yield forecast

    def _warn(self, seconds: float) -> None:
        if seconds > _LONG_RUN_SECONDS:
            wait = f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{seconds / 60:.0f} minutes"
            self._progress.say(
                f"This will take about {wait}. You can stop and resume at any time, or add --fast, which is many"
                " times quicker and a little less accurate."
            )


def state(folder: StudyFolder) -> StepState:
    settings = folder.catalogue.setting(STEP)
    if settings is None:
        return StepState(STEP, "not run", "run `peerpulse analyze`")
    step = _step(settings["fast"])
    posts = sum(part.rows for part in folder.catalogue.parts("posts"))
    sentences = sum(part.rows for part in folder.catalogue.parts("sentences"))
    labelled = sum(part.rows for part in folder.catalogue.parts("analysis"))
    summary = f"{sentences:,} sentences in {labelled:,} posts, {'fast' if settings['fast'] else 'default'} model"
    if step.settings != settings:
        return StepState(STEP, summary, "the model has changed")
    missing = posts - step.covered(folder)
    return StepState(STEP, summary, f"{missing:,} posts not analysed" if missing else None)
