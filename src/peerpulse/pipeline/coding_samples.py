"""Drawing samples, and remembering what each was drawn from.

A random sample's frame, every item that it could have drawn, is kept as a part of the table `sample_frames`. An
item's chance of being coded can then be told for any later cohort, after any import and under any later model.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from peerpulse.coding import sampling
from peerpulse.coding.codebook import NONE, Codebook
from peerpulse.coding.settling import KEY
from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.groupings import PERIODS
from peerpulse.pipeline.labels import item_batches
from peerpulse.pipeline.predicted import predicted
from peerpulse.pipeline.units import Output, Unit, execute
from peerpulse.progress import Progress
from peerpulse.study import checksums
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.study.groups import check_groups
from peerpulse.study.labels import Design, LabelStore

STEP, TABLE = "code", "sample_frames"
DEFAULT_SIZE, MOST_ITEMS = 1_000, 200_000
_PREDICTED = "predicted"


@dataclass(frozen=True)
class Plan:
    """How to draw: at random unless `every` or `informative` is given, and in strata with `by`."""

    size: int | None = None
    every: int | None = None
    by: Sequence[str] = ()
    proportional: bool = False
    informative: bool = False
    top_up: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if sum([self.every is not None, bool(self.by), self.informative]) > 1:
            raise PeerpulseError("Give only one of --every, --by and --informative.")
        if self.every is not None and self.size is not None:
            raise PeerpulseError("--every settles the size. Leave out --size.")
        for name, value, least in (("size", self.size, 1), ("every", self.every, 1), ("seed", self.seed, 0)):
            if value is not None and value < least:
                raise PeerpulseError(f"--{name} must be at least {least}, not {value}.")

    @property
    def method(self) -> str:
        return (
            "informative" if self.informative else "systematic" if self.every else "stratified" if self.by else "random"
        )


def draw(folder: StudyFolder, selection: Selection, book: Codebook, plan: Plan, progress: Progress) -> int:
    """Draw a sample of items that no earlier one holds, and return its number."""
    with folder.writing():
        store = LabelStore(folder)
        earlier, answered = store.sampled(book.name), store.current(book.name).select(KEY).unique()
        rng = np.random.default_rng([plan.seed, len(store.samples(book.name))])
        frame = _frame(folder, selection, book, plan)
        # A random draw must not shun items that were picked on purpose, or it would miss the hard cases.
        taken = pl.concat([earlier.select(KEY), answered]) if plan.informative else earlier.drop_nulls("chance")
        left = _without(frame, taken)
        size = plan.size or DEFAULT_SIZE
        if left.is_empty():
            why = (
                "Earlier samples hold" if len(frame) else "Earlier samples reach" if plan.top_up else "The filters drop"
            )
            raise PeerpulseError(f"{why} every {book.unit}, so none is left to draw.")
        if (count := len(left) // plan.every if plan.every else min(size, len(left))) > MOST_ITEMS:
            raise PeerpulseError(f"A sample may hold {MOST_ITEMS:,} items, not {count:,}. Draw fewer.")
        if plan.informative:
            chosen = sampling.most_informative(left, size, rng)
        elif plan.every:
            chosen = sampling.every_nth(left.sort("time", nulls_last=True, maintain_order=True), plan.every, rng)
        else:
            chosen = sampling.at_random(left, size, rng, proportional=plan.proportional)
        known = answered.with_columns(known=True)
        chosen = chosen.join(known, on=KEY, how="left", nulls_equal=True, maintain_order="left").fill_null(False)
        number = _save(folder, selection, book, plan.method, plan, frame, chosen)
    progress.say(f"Sample {number} of {book.name} ({plan.method}): {len(chosen):,} of {len(frame):,} {book.unit}s.")
    if coded := chosen["known"].sum():
        progress.say(f"{coded:,} of them are coded already, and need not be coded again.")
    return number


def declare_random(folder: StudyFolder, selection: Selection, book: Codebook, items: pl.DataFrame) -> None:
    """Take the user's word that items coded elsewhere are a simple random sample of the cohort."""
    with folder.writing():
        frame = _frame(folder, selection, book, Plan())
        left = _without(frame, LabelStore(folder).sampled(book.name).drop_nulls("chance"))
        chosen = left.join(items, on=KEY, how="semi", nulls_equal=True, maintain_order="left")
        if len(chosen):
            chosen = chosen.with_columns(chance=len(chosen) / len(left), known=False)
            _save(folder, selection, book, "declared random", Plan(), frame, chosen)


def frames(folder: StudyFolder, book: Codebook) -> dict[int, pl.LazyFrame]:
    """The frame of each random sample, oldest first: `post_id`, `position` and `stratum`."""
    parts = {unit.name: unit.parts[TABLE] for unit in folder.catalogue.units(STEP)}
    samples = LabelStore(folder).samples(book.name).items()
    return {number: folder.scan_parts([parts[each.frame]]) for number, each in samples if each.frame in parts}


def restore_frames(folder: StudyFolder, selection: Selection) -> None:
    """A damaged frame can be listed again if the posts and the filters are as they were. Its checksum tells."""
    parts = {unit.name: unit.parts[TABLE] for unit in folder.catalogue.units(STEP)}
    if not (damaged := checksums.damaged(folder.path, parts.values())):
        return
    store = LabelStore(folder)
    for book in store.codebooks().values():
        for design in store.samples(book.name).values():
            if (part := parts.get(design.frame or "")) and part in damaged:
                with suppress(PeerpulseError):  # then it stays damaged, and is named when it is read
                    frame = _frame(folder, selection, book, Plan(by=design.by))
                    folder.restore_part(part, frame.select(*KEY, "stratum"))


def grouping(folder: StudyFolder, name: str) -> pl.Expr:
    """What `--by NAME` groups posts by, as text: one of their columns, or else a period."""
    if name in PERIODS and name not in folder.scan("posts").collect_schema():
        return PERIODS[name]
    try:
        check_groups(folder, [name])
    except PeerpulseError as error:
        raise PeerpulseError(f"{error} Or give a period: {', '.join(PERIODS)}.") from None
    return pl.selectors.by_name(name).as_expr().cast(pl.String)


def _frame(folder: StudyFolder, selection: Selection, book: Codebook, plan: Plan) -> pl.DataFrame:
    """The items that may be drawn, with what the plan needs to know of them."""
    values = [grouping(folder, name).fill_null("(blank)") for name in plan.by if name != _PREDICTED]
    stratum = (pl.concat_str(values, separator=", ") if values else pl.lit("")).alias("stratum")
    batches = item_batches(folder, selection, book.unit, stratum, pl.col("time"))
    frame = pl.concat(batch.select(*KEY, "stratum", *(["time"] if plan.every else [])) for batch in batches)
    if plan.top_up:
        for earlier in frames(folder, book).values():
            frame = _without(frame, earlier.select(KEY).collect())
    if not plan.informative and _PREDICTED not in plan.by:
        return frame
    if (model := predicted(folder, book)) is None:
        raise PeerpulseError(
            f"This needs a model's predictions for {book.name}. Code a random sample first, then run `peerpulse train`"
            " and `peerpulse classify`; for a built-in codebook, run `peerpulse analyze`."
        )
    if plan.informative:
        margins = model.rows.select(*KEY, *sampling.closeness(pl.col("probabilities"), multiple=book.multiple))
        return frame.join(margins.collect(engine="streaming"), on=KEY, nulls_equal=True, maintain_order="left")
    # With several codes to an item, its rarest stands for it: that is the one that a sample would be short of.
    guesses = model.rows.select(*KEY, "labels")
    rarity = guesses.select(pl.col("labels").explode().drop_nulls()).group_by("labels").len().sort("len", "labels")
    rarest = [pl.when(pl.col("labels").list.contains(code)).then(pl.lit(code)) for code in rarity.collect()["labels"]]
    guesses = guesses.select(*KEY, guess=pl.coalesce(*rarest, pl.lit(NONE)))
    joined = frame.join(
        guesses.collect(engine="streaming"), on=KEY, how="left", nulls_equal=True, maintain_order="left"
    )
    named = pl.concat_str("stratum", pl.col("guess").fill_null("(not classified)"), separator=", " if values else "")
    return joined.select(*KEY, stratum=named)


def _without(items: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return items.join(others, on=KEY, how="anti", nulls_equal=True, maintain_order="left")


def _save(
    folder: StudyFolder,
    selection: Selection,
    book: Codebook,
    method: str,
    plan: Plan,
    frame: pl.DataFrame,
    chosen: pl.DataFrame,
) -> int:
    """The frame goes first: if the sample never follows it, nothing refers to it and the next draw drops it."""
    store = LabelStore(folder)
    store.save_codebook(book)
    name = None if plan.informative else secrets.token_hex(8)
    if name:
        unit = Unit(name, name, partial(Output, {TABLE: frame.select(*KEY, "stratum")}))
        keep = [each.frame for other in store.codebooks() for each in store.samples(other).values() if each.frame]
        execute(folder, STEP, [unit], Progress(), title="Sampling", keep=keep)
    cohort = [each.description for each in selection.filters] + ["no earlier sample could reach"] * plan.top_up
    return store.add_sample(book.name, Design(method, len(frame), plan.seed, list(plan.by), cohort, name), chosen)
