"""Where a coding round stands: samples, outcomes and agreement."""

from collections.abc import Sequence

import polars as pl

from peerpulse.coding.codebook import Codebook
from peerpulse.coding.settling import KEY
from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.labels import codebooks, outcomes
from peerpulse.pipeline.units import StepState
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.study.labels import LabelStore

OUTCOME_NAMES = {
    "agreed": "agreed by all",
    "majority": "by majority",
    "adjudicated": "adjudicated",
    "single": "from one coder",
    "tied": "tied",
    "unsure": "in doubt",
}


def coders_labels(folder: StudyFolder, selection: Selection, book: Codebook) -> pl.DataFrame:
    """The labels that count towards agreement. A doubt is a blank, and an adjudicator has seen the others' answers."""
    answers = LabelStore(folder).current(book.name).filter(~pl.col("adjudicator")).drop_nulls("labels")
    return selection.restrict(answers.lazy()).collect()


def measure_agreement(answers: pl.DataFrame, book: Codebook, coders: Sequence[str] = ()) -> pl.DataFrame:
    from peerpulse.stats.agreement import agreement

    names = {name.casefold(): name for name in answers["coder"].unique().sort()}
    for coder in coders:
        if coder.casefold() not in names:
            raise PeerpulseError(
                f"{coder!r} has no labels for {book.name}. The coders are: {', '.join(names.values())}."
            )
    chosen = dict.fromkeys(names[coder.casefold()] for coder in coders or names)
    if len(chosen) < 2:
        raise PeerpulseError(f"Agreement on {book.name} needs labels from two coders. Read their sheets first.")
    items = answers.select(KEY).unique().sort(KEY)
    columns = [
        items.join(answers.filter(coder=name), on=KEY, how="left", nulls_equal=True, maintain_order="left")["labels"]
        for name in chosen
    ]
    return agreement(columns, {code: book.family(code) for code in book.codes})


def outcome_counts(items: pl.DataFrame) -> dict[str, int]:
    counts = dict(items["outcome"].value_counts().rows())
    return {outcome: counts[outcome] for outcome in OUTCOME_NAMES if outcome in counts}


def sample_table(folder: StudyFolder, book: Codebook) -> pl.DataFrame:
    """A row per sample: how it was drawn, and how far its coding has come."""
    store = LabelStore(folder)
    items = store.sampled(book.name).join(outcomes(folder, book), on=KEY, how="left", nulls_equal=True)
    rows = []
    for number, design in store.samples(book.name).items():
        own = items.filter(sample=number)
        method = " by ".join(filter(None, [design.method, ", ".join(design.by)]))
        counted = design.population, len(own), own["outcome"].count(), own["labels"].count()
        rows.append((number, method, " and ".join(design.cohort) or "all", *counted))
    counts = dict.fromkeys(("population", "drawn", "answered", "settled"), pl.Int64)
    return pl.DataFrame(rows, {"sample": pl.Int64, "method": pl.String, "posts": pl.String} | counts, orient="row")


def states(folder: StudyFolder) -> list[StepState]:
    lines = []
    for book in codebooks(folder).values():
        items = outcomes(folder, book)
        summary = f"{book.name}: {len(book.codes)} codes, {items['labels'].count():,} {book.unit}s labelled"
        ties = outcome_counts(items).get("tied")
        lines.append(StepState("code", summary, f"{ties:,} ties; run `peerpulse code adjudicate`" if ties else None))
    return lines
