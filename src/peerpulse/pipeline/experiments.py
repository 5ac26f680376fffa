"""The experiment step. Each trial is a unit, so a grid resumes, and a changed design runs only what is new."""

import warnings
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from peerpulse import __version__
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.models import saving
from peerpulse.pipeline.units import Output, StepState, Unit, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.export import write_table
from peerpulse.study.folder import StudyFolder

if TYPE_CHECKING:
    from peerpulse.experiments.bench import Bench
    from peerpulse.experiments.design import Design
    from peerpulse.experiments.results import Results
    from peerpulse.experiments.trial import Trial

#: Each experiment is a step of its own, `experiment NAME`.
STEP = "experiment"
INNER_TABLES = ("trial_predictions", "trial_features")
_WRITTEN = ("per_label", "by_group", "confusion", "roc", "top_features", "shared_errors", "not_run")


def run(folder: StudyFolder, name: str, items: pl.DataFrame, design: "Design", progress: Progress) -> "Results":
    """A trial that lacks something is reported and passed over, and is tried again next time."""
    from peerpulse.experiments.bench import Bench
    from peerpulse.experiments.protocols import filled
    from peerpulse.experiments.results import Results
    from peerpulse.experiments.running import Outcome

    bench, step, data = Bench(items), f"{STEP} {name}", fingerprint(items.write_json())
    for column in design.by:
        filled(bench.labelled, column)
    trials = {fingerprint(entry.trial.key): entry.trial for entry in design.entries()}
    units = [
        Unit(key, fingerprint(__version__, data, key, _stamps(trial)), partial(_work, bench, trial))
        for key, trial in trials.items()
    ]
    with folder.writing():
        folder.catalogue.commit(step, drop=[unit.name for unit in folder.catalogue.units(step) if not unit.parts])
        settings = {"trials": len(units), "labels": len(bench.labelled)}
        done = execute(folder, step, units, progress, title="Running trials", settings=settings)
        outcomes, problems = {}, {}
        for unit in folder.catalogue.units(step):
            if unit.parts:
                predictions, features = (folder.scan_parts([unit.parts[table]]).collect() for table in INNER_TABLES)
                outcomes[trials[unit.name].key] = Outcome(predictions, features, unit.details["folds"])
            else:
                problems[trials[unit.name].key] = unit.details["why"]
    results = Results(design, bench, outcomes, problems)
    reasons = results.not_run.group_by("why", maintain_order=True).len().rows()
    if not any(entry.baseline for entry in results.entries.values()):
        why = " ".join(why for why, _ in reasons[:3]) or "List a learner other than majority."
        raise PeerpulseError(f"No trial could be run. {why}")
    for why, count in reasons:
        warnings.warn(f"{count:,} trial(s) not run. {why}", PeerpulseWarning, stacklevel=2)
    progress.say(f"Ran {done - len(problems):,} trials; {len(units) - done:,} were already done.")
    return results


def write_tables(results: "Results", out: Path, *, texts: bool) -> None:
    """Posts of a study are named by id alone, so that no copy of their text is left outside its tables."""
    tables = {"results": results.table} | {name: getattr(results, name) for name in _WRITTEN}
    for name, table in tables.items():
        write_table((table if texts else table.drop("text", strict=False)).lazy(), out / f"{name}.csv")


def save_model(results: "Results", trial: int | str, out: Path, facts: dict[str, Any]) -> None:
    from peerpulse.experiments.model import ExperimentModel

    model = ExperimentModel.train(results.bench, results.entry(trial).trial, facts)
    saving.write_folder(saving.to_files(model), out)


def states(folder: StudyFolder) -> list[StepState]:
    lines = []
    for step in (step for step in folder.catalogue.steps() if step.startswith(f"{STEP} ")):
        settings, units = folder.catalogue.setting(step), folder.catalogue.units(step)
        done = f"{sum(bool(unit.parts) for unit in units):,} of {settings['trials']:,} trials"
        summary = f"{step.removeprefix(f'{STEP} ')}: {done} on {settings['labels']:,} labels"
        lines.append(StepState(STEP, summary, "it was stopped" if len(units) < settings["trials"] else None))
    return lines


def _work(bench: "Bench", trial: "Trial") -> Output:
    from peerpulse.experiments.running import run_trial

    try:
        outcome = run_trial(bench, trial)
    except PeerpulseError as error:
        return Output({}, {"why": str(error)})
    tables = dict(zip(INNER_TABLES, (outcome.predictions, outcome.top_features), strict=True))
    return Output(tables, {"folds": outcome.folds})


def _stamps(trial: "Trial") -> list[Any]:
    from peerpulse.experiments.registry import FEATURES, build

    return [build(FEATURES, spec, trial.seed).stamp() for _, spec in trial.features]
