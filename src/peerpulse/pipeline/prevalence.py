"""The prevalence step: a model's predictions and people's random sample, joined into corrected shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from peerpulse.coding.codebook import Codebook
from peerpulse.coding.settling import KEY
from peerpulse.errors import PeerpulseError
from peerpulse.frames import by_shares, hashed
from peerpulse.pipeline import coding_samples
from peerpulse.pipeline.labels import codebooks, find_codebook, outcomes
from peerpulse.pipeline.predicted import Predicted, predicted
from peerpulse.pipeline.units import Output, StepState, Unit, contents, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.stats.label_sets import packed, unpacked
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.study.labels import LabelStore

STEP = "prevalence"
MOST_GROUPS = 2_000
EVERYTHING = pl.lit(None, pl.String)  # the grouping with one group
_MANY_UNLABELLED = 0.05


@dataclass(frozen=True)
class Evidence:
    """All that a study knows about a codebook's shares. `drawn` has the items of its random samples."""

    book: Codebook
    model: Predicted | None
    frames: dict[int, pl.LazyFrame]
    drawn: pl.DataFrame

    @property
    def is_empty(self) -> bool:
        return self.model is None and not self.drawn["labels"].count()


def gather(folder: StudyFolder, book: Codebook) -> Evidence:
    frames = coding_samples.frames(folder, book)
    drawn = LabelStore(folder).sampled(book.name).filter(pl.col("sample").is_in(list(frames)))
    drawn = drawn.join(outcomes(folder, book), on=KEY, how="left", nulls_equal=True, maintain_order="left")
    # Items that had labels before the draw are not typical. They join in step with the coding of the rest.
    known = pl.col("known")
    done = pl.col("outcome").filter(~known).is_not_null().mean().fill_null(1)
    early = (known & (known.cum_sum() > (done * known.sum()).round())).over("sample")
    drawn = drawn.with_columns(pl.when(~early).then(pl.col("labels", "outcome")))
    return Evidence(book, predicted(folder, book), frames, drawn)


class Estimator:
    """Shares among the items of some posts, which have a `post` (the hash of the id), a `cluster` and groups."""

    def __init__(self, evidence: Evidence, posts: pl.DataFrame) -> None:
        self.book, self._evidence = evidence.book, evidence
        item = pl.struct(KEY).hash().alias("item")
        post = pl.col("post_id").hash().alias("post")
        if evidence.model:
            guesses = evidence.model.rows.select(item, post, predicted=packed(pl.col("labels")))
        else:
            listed = pl.concat(frame.select(KEY) for frame in evidence.frames.values())
            guesses = listed.select(item, post, predicted=pl.lit("").cast(pl.Categorical)).unique(
                "item", maintain_order=True
            )
        found = posts.join(guesses.collect(engine="streaming"), on="post", how="left", maintain_order="left_right")
        self.unclassified = found["item"].null_count() if evidence.model else 0
        found = found.drop_nulls("item") if evidence.model else _with_unlisted(found)
        drawn = evidence.drawn.select(item, "outcome", labels=packed(pl.col("labels")))
        self._drawn = drawn.join(found.filter(pl.col("item").is_in(drawn["item"].implode())), on="item", how="semi")
        coded = pl.col("item").replace_strict(drawn["item"], drawn["labels"], default=None)
        self.items = _with_reach(found.drop("post"), evidence).with_columns(labels=coded).drop("item")

    def shares(self, by: pl.Expr = EVERYTHING) -> pl.DataFrame:
        """`stats.prevalence` for each group of the posts."""
        from peerpulse.stats.prevalence import estimate_shares

        book = self.book
        rows = self.items.select("cluster", "predicted", "labels", "reach", group=by)
        keys = "group", "cluster", "predicted", (pl.col("reach") == 0).alias("unreached")
        cells = by_shares(rows, pl.col("cluster"), lambda some: some.group_by(keys, maintain_order=True).len())
        sample = rows.drop_nulls("labels").with_columns(unpacked(pl.col("labels")), weight=1 / pl.col("reach"))
        families = {code: book.family(code) for code in book.codes}
        shares = estimate_shares(cells, sample, families, single=not book.multiple)
        if self._evidence.model:
            return shares
        return shares.with_columns(pl.lit(None, pl.Float64).alias(name) for name in ("raw", "precision", "recall"))

    def cautions(self) -> list[str]:
        """What a reader must know about the overall shares, in words that name nobody."""
        from peerpulse.stats.prevalence import FEWEST_CODED, MOST_UNREACHED

        units, said = f"{self.book.unit}s", []
        drawn, coded = len(self._drawn), self._drawn["labels"].count()
        unreached = (self.items["reach"] == 0).sum() / len(self.items)
        top_up = "Draw from them with “peerpulse code sample --top-up”, or use the filters of the sample."
        if coded < FEWEST_CODED:
            said.append(
                f"These shares are uncorrected: correcting takes at least {FEWEST_CODED} {units} that were drawn at"
                f" random and coded, and there are {coded}. Draw some with “peerpulse code sample”."
            )
        elif unreached > MOST_UNREACHED:
            said.append(
                f"These shares are uncorrected: no coded sample was drawn from {unreached:.0%} of the {units}. {top_up}"
            )
        else:
            if unreached:
                said.append(
                    f"No coded sample was drawn from {unreached:.1%} of the {units}. The intervals are widened to allow"
                    f" for any code among those. {top_up}"
                )
            unsettled = self._drawn["outcome"].count() - coded
            if unsettled > _MANY_UNLABELLED * (coded + unsettled):
                said.append(
                    f"{unsettled:,} sampled {units} are tied or in doubt. They are taken to be like the others with the"
                    f" same prediction; if they are not, a share could be off by up to"
                    f" {100 * unsettled / (coded + unsettled):.0f} points."
                )
            if (waiting := drawn - coded - unsettled) > _MANY_UNLABELLED * drawn:
                said.append(
                    f"{waiting:,} of {drawn:,} sampled {units} are not coded yet. That does no harm if coders worked"
                    " from the top down, but may if they skipped the hard ones."
                )
        if self._evidence.model is None:
            said.append("No model has classified these posts, so the shares come from the coded sample alone.")
        if self.unclassified:
            said.append(f"The model did not classify {self.unclassified:,} post(s). The shares are of the others.")
        return said


def _with_unlisted(items: pl.DataFrame) -> pl.DataFrame:
    """Posts that no frame lists still belong to the population. Each counts for as many items as the average post."""
    listed, others = items.drop_nulls("item"), items.filter(pl.col("item").is_null())
    copies = -(-len(listed) // listed["post"].n_unique()) if len(listed) else 1
    return pl.concat([listed, *[others.with_columns(pl.col("predicted").fill_null(""))] * copies])


def _with_reach(items: pl.DataFrame, evidence: Evidence) -> pl.DataFrame:
    """Add each item's chance of having a label from a random sample.

    A sample draws only items that earlier ones missed, and only some of what it draws gets a label. So the chance is a
    sum over samples of P(missed so far) x P(drawn) x the labelled share of the item's stratum.
    """
    strata = evidence.drawn.group_by("sample", "stratum").agg(
        pl.col("chance").first(), labelled=pl.col("labels").is_not_null().mean()
    )
    items = items.with_columns(reach=0.0, missed=1.0)
    for number, frame in evidence.frames.items():
        rates = frame.join(strata.lazy().filter(sample=number), on="stratum")
        own = rates.select("chance", "labelled", item=pl.struct(KEY).hash()).collect(engine="streaming")
        drawn = pl.col("missed") * pl.col("chance").fill_null(0)
        items = (
            items.join(own, on="item", how="left", maintain_order="left")
            .with_columns(
                reach=pl.col("reach") + drawn * pl.col("labelled").fill_null(0), missed=pl.col("missed") - drawn
            )
            .drop("chance", "labelled")
        )
    return items.drop("missed")


def estimate(
    folder: StudyFolder, selection: Selection, book: Codebook, by: Sequence[str], progress: Progress
) -> list[str]:
    """Store the codebook's rows of the table `prevalence`, and return the cautions that go with them."""
    with folder.writing():
        coding_samples.restore_frames(folder, selection)
        evidence = gather(folder, book)
        if evidence.is_empty:
            raise PeerpulseError(
                f"The codebook {book.name} has no predictions and no coded random sample. Run `peerpulse code"
                " sample`, or `peerpulse train` and `peerpulse classify`; for a built-in codebook, `peerpulse analyze`."
            )
        groups = {name: coding_samples.grouping(folder, name) for name in by}
        options = {"cohort": selection.settings, "by": list(groups)}
        work = partial(_estimate, evidence, selection.posts(), groups)
        unit = Unit(book.name, _fingerprint(folder, evidence, options), work)
        settings = (folder.catalogue.setting(STEP) or {}) | {book.name: options}
        others = [name for name in settings if name != book.name]
        execute(folder, STEP, [unit], progress, title="Estimating", settings=settings, keep=others)
        return next(each.details["cautions"] for each in folder.catalogue.units(STEP) if each.name == book.name)


def _estimate(evidence: Evidence, posts: pl.LazyFrame, groups: Mapping[str, pl.Expr]) -> Output:
    cluster = pl.coalesce(hashed("author"), pl.col("id").hash(1))
    columns = {f"by {name}": value for name, value in groups.items()}
    estimator = Estimator(
        evidence, posts.select(post=pl.col("id").hash(), cluster=cluster, **columns).collect(engine="streaming")
    )
    if estimator.items.is_empty():
        raise PeerpulseError(f"None of these posts has been classified by {evidence.book.name}. Check the filters.")
    tables = []
    for name in (None, *groups):
        if name and (count := estimator.items[f"by {name}"].n_unique()) > MOST_GROUPS:
            raise PeerpulseError(
                f"--by {name!r} makes {count:,} groups; the limit is {MOST_GROUPS:,}. Use a coarser one."
            )
        shares = estimator.shares(pl.col(f"by {name}") if name else EVERYTHING)
        tables.append(
            shares.select(pl.lit(evidence.book.name).alias("codebook"), pl.lit(name, pl.String).alias("by"), pl.all())
        )
    return Output({"prevalence": pl.concat(tables)}, {"cautions": estimator.cautions()})


def books(folder: StudyFolder) -> list[Codebook]:
    """The codebooks that people have coded, or whose prevalence has been asked for."""
    return [find_codebook(folder, name) for name in codebooks(folder) | (folder.catalogue.setting(STEP) or {})]


def states(folder: StudyFolder) -> list[StepState]:
    lines, settings = [], folder.catalogue.setting(STEP)
    for unit in folder.catalogue.units(STEP):
        options = settings[unit.name]
        current = unit.fingerprint == _fingerprint(folder, gather(folder, find_codebook(folder, unit.name)), options)
        summary = " by ".join(filter(None, [unit.name, ", ".join(options["by"])]))
        lines.append(StepState(STEP, summary, None if current else "the labels, posts or predictions have changed"))
    return lines


def _fingerprint(folder: StudyFolder, evidence: Evidence, options: Mapping[str, object]) -> str:
    inputs = contents(folder, "posts", coding_samples.TABLE), evidence.model and evidence.model.inputs
    return fingerprint(inputs, evidence.book.codes, evidence.drawn.rows(), options)
