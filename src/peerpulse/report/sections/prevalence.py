"""How common each code is, once the classifier's errors are corrected."""

import polars as pl

from peerpulse.coding.codebook import SUB
from peerpulse.pipeline import prevalence
from peerpulse.pipeline.coding_samples import PERIODS
from peerpulse.pipeline.prevalence import Estimator
from peerpulse.report import prevalence_charts
from peerpulse.report.blocks import Block, Chart, Note, Section, Table
from peerpulse.report.breakdowns import clearly_apart, largest, with_interval
from peerpulse.report.privacy import GAPS, TOO_FEW, safe_shares, voices
from peerpulse.report.source import Source
from peerpulse.text.richness import MIN_AUTHORS

TITLE = "Prevalence"
_MOST_CHARTED = 8
_CODED_PER_PERIOD = 40
_FIGURES = ("raw", "estimate", "low", "high", "precision", "recall")
_INTRO = (
    "A classifier's count of a code is off by its errors. People have coded a random sample, which shows how large"
    " those errors are, and the corrected share takes them out."
)
_METHOD = (
    "Prevalence was estimated for each code by post-stratifying the randomly drawn, human-coded items on the"
    " classifier's prediction, weighted by each item's chance of being coded. Items that also trained the classifier"
    " had cross-fitted predictions. The 95% intervals join Korn–Graubard intervals by the method of variance estimates"
    " recovery, and allow for many posts by one author. Each group and period was corrected from its own coded items"
    " alone."
)


def build(source: Source) -> Section | None:
    evidence = [prevalence.gather(source.folder, book) for book in prevalence.books(source.folder)]
    if not evidence:
        return None
    blocks: list[Block] = []
    findings, corrected = [], False
    for each in evidence:
        name = each.book.name
        if each.is_empty:
            blocks.append(Note(f"{name}: no shares yet. Code a random sample, or run “peerpulse classify”."))
            continue
        estimator = Estimator(each, source.posts.drop("thread"))
        if estimator.items.select(voices()).item() < MIN_AUTHORS:
            blocks.append(Note(f"{name}. {TOO_FEW}"))
            continue
        overall = _safe_shares(estimator)
        corrected |= overall["corrected"].any()
        blocks += [Note(f"{name}. {' '.join(cautions)}")] if (cautions := estimator.cautions()) else []
        if not _drawable(overall):
            continue
        ranked = overall.filter(pl.col("label").str.contains(SUB).not_()).drop_nulls("shown")
        labels = ranked.sort("shown", descending=True, maintain_order=True)["label"].head(_MOST_CHARTED).to_list()
        groups = {group: _safe_shares(estimator, column) for group, column in source.groups.items()}
        blocks += [*_overall(estimator, overall), *_over_time(source, estimator, labels)]
        blocks += [_by_group(name, group, shares, labels) for group, shares in groups.items()]
        findings += _findings(estimator, ranked, groups)
    intro = _INTRO if corrected else "A classifier's count of a code is off by its errors, until people code a sample."
    return Section(TITLE, intro, blocks, findings, [_METHOD] * corrected)


def _safe_shares(estimator: Estimator, by: str | None = None) -> pl.DataFrame:
    """Shares under the report's privacy rule. Behind a code stand those whom the model or a coder gave it."""
    book, items = estimator.book, estimator.items.with_columns(group=pl.col(by) if by else pl.lit(None, pl.String))
    rows = items.group_by("group", "author", "cluster", "guess", "labels").len()
    given = pl.col("guess").cast(pl.String).str.split("|").list.concat(pl.col("labels").fill_null([]))
    kinds = rows.select("guess", "labels").unique().with_columns(given=given)
    flags = {
        f"={code}": pl.col("given").list.eval(pl.element().is_in(book.family(code))).list.any() for code in book.codes
    }
    rows = rows.join(kinds.select("guess", "labels", **flags), on=["guess", "labels"], nulls_equal=True)
    counts = {code: pl.col("len") * pl.selectors.by_name(f"={code}").as_expr() for code in book.codes}
    allowed = safe_shares(rows, counts, pl.col("len"), ["group"], parts=not book.multiple)
    coders = items.drop_nulls("labels").group_by("group").agg(heard=voices())
    shares = (
        estimator.shares(by)
        .join(allowed.select("group", "label", "share"), on=["group", "label"], nulls_equal=True, maintain_order="left")
        .join(coders, on="group", how="left", nulls_equal=True, maintain_order="left")
        .with_columns(corrected=pl.col("corrected") & (pl.col("heard").fill_null(0) >= MIN_AUTHORS))
        .with_columns(pl.when("corrected").then(pl.col(_FIGURES[1:])))
        .with_columns(pl.when(pl.col("share").is_not_null()).then(pl.col(_FIGURES)))
    )
    coded = pl.when(pl.col("heard").fill_null(MIN_AUTHORS) >= MIN_AUTHORS).then("coded")
    return shares.select("group", "label", *_FIGURES, "corrected", "items", coded, shown=pl.coalesce("estimate", "raw"))


def _drawable(shares: pl.DataFrame) -> bool:
    return shares["shown"].count() > 0


def _overall(estimator: Estimator, shares: pl.DataFrame) -> list[Block]:
    book, (items, coded) = estimator.book, shares["items", "coded"].row(0)
    corrected = shares["corrected"].any()
    basis = f"{coded:,} of which were drawn at random and coded by people" if corrected else "uncorrected"
    nested = " A code counts its sub-codes." * any(SUB in code for code in book.codes)
    caption = f"Share of {items:,} {book.unit}s, {basis}.{nested}"
    chart = prevalence_charts.corrected_shares(shares.drop_nulls("shown"))
    blocks: list[Block] = [Chart(f"Codes of {book.name}", f"{caption} {GAPS}", chart, shares.drop("group", "shown"))]
    if corrected:
        accuracy = (
            "Precision is the share of the classifier's picks that people confirmed, and recall the share of the code"
            " that it found, both on the random sample. "
        )
        table = prevalence_charts.spelt(shares, accuracy=True)
        blocks.append(Table(f"Shares of {book.name}", accuracy * ("Recall" in table.columns) + GAPS, table))
    return blocks


def _over_time(source: Source, estimator: Estimator, labels: list[str]) -> list[Block]:
    """Periods are lengthened until each has enough coded items for an interval that says something."""
    if source.why_no_trend() or source.period is None or not labels:
        return []
    names, coded = list(PERIODS), estimator.items["labels"].count()
    # A week may lie across two months, so weeks are never joined.
    longer = names[names.index(source.period.name) :] if source.period.name != "week" else ["week"]
    counts = {name: source.period.starts.dt.truncate(PERIODS[name]).n_unique() for name in longer}
    several = [name for name in longer if counts[name] > 1]
    period = next((name for name in several if not coded or coded >= _CODED_PER_PERIOD * counts[name]), several[-1])
    estimator.items = estimator.items.with_columns(pl.col("period").dt.truncate(PERIODS[period]))
    shares, title = _safe_shares(estimator, "period").drop_nulls("group"), f"Codes of {estimator.book.name} by {period}"
    if not _drawable(shares):
        return [Note(f"{title}. No period has enough authors and coded items.")]
    caption = f"The commonest codes. A {period} without an interval has too few coded items to correct. {GAPS}"
    numbers = shares.drop("shown", "precision", "recall").rename({"group": period})
    return [Chart(title, caption, prevalence_charts.shares_over_time(shares, labels), numbers)]


def _by_group(book: str, group: str, shares: pl.DataFrame, labels: list[str]) -> Block:
    title, charted = f"Codes of {book} by {group}", shares.filter(pl.col("label").is_in(labels))
    if not _drawable(charted):
        return Note(f"{title}. No group has enough authors and coded items.")
    order = pl.col("label").replace_strict(labels, range(len(labels)))
    chart = prevalence_charts.shares_by_group(charted.sort(-pl.col("items"), "group", order))
    caption = f"The commonest codes, with 95% intervals. An open diamond is an uncorrected share. {GAPS}"
    return Chart(title, caption, chart, shares.drop("shown", "precision", "recall"))


def _findings(estimator: Estimator, overall: pl.DataFrame, groups: dict[str, pl.DataFrame]) -> list[str]:
    book, found = estimator.book, []
    if rows := largest(overall.rename({"estimate": "share"}), 2):
        shares = " and ".join(f"“{row['label']}” at {with_interval(row)}" for row in rows)
        found.append(f"By the codebook {book.name}, the commonest among {book.unit}s: {shares}.")
        for name, each in groups.items():
            if apart := clearly_apart(each.filter(label=rows[0]["label"]).rename({"estimate": "share"})):
                high, low = (f"“{row['group']}” ({row['share']:.0%})" for row in apart)
                found.append(f"By {name}, “{rows[0]['label']}” is commonest in {high} and rarest in {low}.")
    elif rows := largest(overall.rename({"raw": "share"}), 1):
        label, share = rows[0]["label"], rows[0]["share"]
        found.append(
            f"By the codebook {book.name}, the classifier most often finds “{label}”: {share:.0%}, uncorrected."
        )
    return found
