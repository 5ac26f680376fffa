"""The analyze step: the built-in models' labels for every sentence, and a summary of every post."""

import time
from dataclasses import replace
from functools import partial

import polars as pl

from peerpulse.models.identity import weights_digest, weights_file
from peerpulse.pipeline.per_post import PerPostStep
from peerpulse.pipeline.units import Output, StepState, Unit, execute
from peerpulse.progress import Progress
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.text.normalise import Normaliser

STEP = "analyze"
_LONG_RUN_SECONDS = 120


def _step(fast: bool) -> PerPostStep:
    settings = {
        "fast": fast,
        "model": weights_digest(weights_file(fast=fast)),
        "normaliser": Normaliser("model").settings,
    }
    return PerPostStep(STEP, "analysis", settings, partial(_label, fast), unit_bytes=8_000_000 if fast else 600_000)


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
        units, keep = step.plan(folder, selection)
        if len(units) > 2 and not fast:
            units[1] = _forecasting(units[1], sum(unit.size for unit in units[2:]), progress)
        before = step.covered(folder)
        execute(folder, STEP, units, progress, title="Analysing", settings=step.settings, keep=keep)
        progress.say(f"Analysed {step.covered(folder) - before:,} posts." if units else "The analysis is up to date.")


def _forecasting(unit: Unit, remaining: int, progress: Progress) -> Unit:
    """Time a unit, not the first, which also loads the model, and warn of a long wait."""

    def work() -> Output:
        start = time.monotonic()
        output = unit.work()
        if (seconds := (time.monotonic() - start) * remaining / unit.size) > _LONG_RUN_SECONDS:
            wait = f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{seconds / 60:.0f} minutes"
            progress.say(
                f"This will take about {wait}. You can stop and resume at any time, or add --fast, which is many"
                " times quicker and a little less accurate."
            )
        return output

    return replace(unit, work=work)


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
