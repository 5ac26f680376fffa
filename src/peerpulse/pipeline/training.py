"""The train step: a classifier for each codebook, and what validation says of it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.frames import picked
from peerpulse.models import saving
from peerpulse.models.recipe import FORMAT_VERSION, Recipe
from peerpulse.pipeline import labels
from peerpulse.pipeline.units import Output, StepState, Unit, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.catalogue import Finished
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder

if TYPE_CHECKING:
    import numpy as np

STEP = "train"
#: Parts that only `classify` reads.
INNER_TABLES = ("classifiers", "validated")
# How many people a figure comes from, for the report's rule. The authors in a file are known only while training.
_VOICES = pl.max_horizontal(pl.col("author").drop_nulls().n_unique(), pl.col("author").null_count()).alias("voices")


@dataclass(frozen=True)
class Labelled:
    """`items` has `text`, `labels` (a list), `author` and `thread_id`, and says where each came from: by `post_id` and
    `position` in a study, by the number `item` in a file."""

    name: str
    items: pl.DataFrame
    multiple: bool
    unit: str = "post"
    definitions: Mapping[str, str] = field(default_factory=dict)
    among: str | None = None  # the digest of all the study's labels, of which these may be one cohort's

    @property
    def digest(self) -> str:
        return fingerprint(self.items.write_json(), self.multiple, self.unit, dict(self.definitions))


@dataclass(frozen=True)
class Training:
    """What validation found. Intervals are 95%."""

    codebook: str
    facts: dict[str, Any]
    overall: pl.DataFrame
    per_code: pl.DataFrame
    confusion: pl.DataFrame
    learning_curve: pl.DataFrame
    label_doubts: pl.DataFrame
    files: saving.Files = field(repr=False)

    @classmethod
    def of(cls, name: str, tables: Mapping[str, pl.DataFrame]) -> "Training":
        files = _files(tables["classifiers"])
        shown = ("model_overall", "model_per_code", "model_confusion", "learning_curve", "label_doubts")
        overall, per_code, confusion, curve, doubts = (tables[table].drop("codebook") for table in shown)
        return cls(name, saving.description(files)["facts"], overall, per_code, confusion, curve, doubts, files)


def fit(labelled: Labelled, unlabelled: pl.Series | pl.LazyFrame, recipe: Recipe, progress: Progress) -> Output:
    """Train and validate. A frame of unlabelled posts is read only now."""
    from peerpulse.models.learning import gather_examples, learn
    from peerpulse.models.validation import validate

    items = labelled.items
    if isinstance(unlabelled, pl.LazyFrame):
        unlabelled = labels.as_items(picked(unlabelled).sort("id"), labelled.unit)["text"]
    given = items["labels"] if labelled.multiple else items["labels"].list.first()
    groups = items["author", "thread_id"]
    examples = gather_examples(recipe, items["text"], given, unlabelled, groups, labelled.definitions, progress)
    if unused := [code for code in labelled.definitions if code not in examples.truth.codes]:
        warnings.warn(f"No item has these codes, so none will get them: {', '.join(unused)}.", PeerpulseWarning, 2)
    checked, model = validate(recipe, examples, progress), learn(recipe, examples)
    model = replace(model, facts=model.facts | {"codebook": labelled.name, "unit": labelled.unit})
    files = saving.to_files(model)

    places = items.select(pl.selectors.by_name("post_id", "position", "item", require_all=False))
    tables = {
        "classifiers": pl.DataFrame({"file": list(files), "content": list(files.values())}),
        "model_overall": checked.scores.overall,
        "model_per_code": checked.scores.per_code,
        "model_confusion": checked.scores.confusion,
        "learning_curve": checked.curve,
        "label_doubts": places[checked.doubts["row"]].hstack(checked.doubts.drop("row")),
    }
    if "post_id" in places:
        held_out = prediction_columns(model.codes, checked.predicted.flags, checked.probabilities)
        tables["validated"] = places.hstack(held_out)
    coded = items.select("author", coded="labels").explode("coded").drop_nulls("coded")
    heard = {"voices": items.select(_VOICES).item(), "code_voices": dict(coded.group_by("coded").agg(_VOICES).rows())}
    if not labelled.multiple:
        cells = coded.with_columns(predicted=pl.Series(checked.predicted.labels())).group_by("coded", "predicted")
        counted = tables["model_confusion"].join(
            cells.agg(_VOICES), on=["coded", "predicted"], how="left", maintain_order="left"
        )
        tables["model_confusion"] = counted.fill_null(0)
    named = {name: table.select(pl.lit(labelled.name).alias("codebook"), pl.all()) for name, table in tables.items()}
    about = saving.description(files)
    origin = {"labels": labelled.among, "from_file": "item" in places, "model": about["sha256"]}
    return Output(named, model.facts | origin | heard | {"multiple": labelled.multiple})


def train(folder: StudyFolder, labelled: Labelled, cohort: Selection, recipe: Recipe, progress: Progress) -> Training:
    """Unlabelled texts are drawn from the cohort's other posts."""
    with folder.writing():
        pool = cohort.posts()
        ids = pool.select("id")
        if "post_id" in labelled.items:
            ids = ids.filter(~pl.col("id").is_in(labelled.items["post_id"].implode()))
        every = ids.collect(engine="streaming")["id"].sort()
        drawn = every.sample(min(len(every), recipe.most_unlabelled), seed=recipe.seed)
        posts = pool.filter(pl.col("id").is_in(drawn.implode())).select("id", "text")
        inputs = fingerprint(FORMAT_VERSION, labelled.digest, labelled.among, sorted(drawn), vars(recipe))
        unit = Unit(labelled.name, inputs, partial(fit, labelled, posts, recipe, progress))
        others = trained(folder).keys() - {labelled.name}
        previous = trained(folder).get(labelled.name)
        if previous and previous.fingerprint == inputs:
            progress.say("The classifier is up to date.")
        else:
            # The work draws its own progress.
            execute(folder, STEP, [unit], Progress(), title="Training", keep=others)
        parts = trained(folder)[labelled.name].parts
        return Training.of(labelled.name, {name: folder.scan_parts([part]).collect() for name, part in parts.items()})


def prediction_columns(codes: list[str], flags: "np.ndarray", probabilities: "np.ndarray") -> pl.DataFrame:
    given = [pl.when(pl.col(str(i))).then(pl.lit(code)) for i, code in enumerate(codes)]
    chosen = pl.DataFrame(flags, [str(i) for i in range(len(codes))], orient="row")
    return chosen.select(labels=pl.concat_list(given).list.drop_nulls()).with_columns(
        probabilities=pl.Series(probabilities.astype("float32")).arr.to_list()
    )


def trained(folder: StudyFolder) -> dict[str, Finished]:
    return {unit.name: unit for unit in folder.catalogue.units(STEP)}


def model_files(folder: StudyFolder, name: str | None) -> saving.Files:
    """The study's classifier for a codebook. Without a name, its only one."""
    units = trained(folder)
    if not units:
        raise PeerpulseError(f"The study {folder.path} has no classifier. Run `peerpulse train`, or give --model DIR.")
    if name is None and len(units) == 1:
        (name,) = units
    if name not in units:
        problem = "Name a classifier with --codebook" if name is None else f"No classifier is trained for {name!r}"
        raise PeerpulseError(f"{problem}. Choose from: {', '.join(units)}.")
    return _files(folder.scan_parts([units[name].parts["classifiers"]]).collect())


def study_labels(folder: StudyFolder, name: str | None, cohort: Selection | None = None) -> Labelled:
    book = labels.find_codebook(folder, name)
    items = labels.settled(folder, book.name).drop("random")
    every = Labelled(book.name, items, book.multiple, book.unit, book.definitions)
    return (
        every if cohort is None else replace(every, items=cohort.restrict(items.lazy()).collect(), among=every.digest)
    )


def is_outdated(folder: StudyFolder, unit: Finished) -> bool:
    return not unit.details["from_file"] and unit.details["labels"] != study_labels(folder, unit.name).digest


def states(folder: StudyFolder) -> list[StepState]:
    return [
        StepState(
            STEP,
            f"{name}: {'fast' if unit.details['recipe']['fast'] else 'default'} model from"
            f" {unit.details['labelled']:,} labels",
            "the labels have changed" if is_outdated(folder, unit) else None,
        )
        for name, unit in trained(folder).items()
    ]


def _files(rows: pl.DataFrame) -> saving.Files:
    return dict(rows["file", "content"].rows())
