"""How common each code is, once the classifier's errors are corrected."""

import polars as pl

from peerpulse.coding.builtin import BUILT_IN
from peerpulse.coding.codebook import SUB
from peerpulse.pipeline import prevalence
from peerpulse.pipeline.prevalence import EVERYTHING, Estimator
from peerpulse.report import prevalence_charts
from peerpulse.report.blocks import Behind, Block, Chart, Note, Section, Table
from peerpulse.report.breakdowns import clearly_apart, largest, side_by_side, with_interval
from peerpulse.report.privacy import GAPS, TOO_FEW, safe_shares, voices
from peerpulse.report.source import Source
from peerpulse.stats.label_sets import unpacked
from peerpulse.text.richness import MIN_AUTHORS

TITLE = "Prevalence"
_MOST_CHARTED = 8
_CODED_PER_PERIOD = 40
_PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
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
            blocks.append(Note(f"Codebook {name}: no shares yet. Code a random sample, or run “peerpulse classify”."))
            continue
        estimator = Estimator(each, source.posts.drop("thread"))
        if estimator.items.select(voices()).item() < MIN_AUTHORS:
            blocks.append(Note(f"Codes of {name}. {TOO_FEW}"))
            continue
        overall = _safe_shares(estimator)
        corrected |= overall["corrected"].any()
        blocks += [Note(f"Codebook {name}: {' '.join(cautions)}")] if (cautions := estimator.cautions()) else []
        if not _drawable(overall):
            continue
        ranked = overall.filter(pl.col("label").str.contains(SUB).not_()).drop_nulls("shown")
        labels = ranked.sort("shown", descending=True, maintain_order=True)["label"].head(_MOST_CHARTED).to_list()
        groups = {group: _safe_shares(estimator, pl.col(column)) for group, column in source.groups.items()}
        blocks += [*_overall(estimator, overall), *_over_time(source, estimator, labels)]
        blocks += [_by_group(name, group, shares, labels) for group, shares in groups.items()]
        findings += _findings(estimator, ranked, groups)
    intro = _INTRO if corrected else "A classifier's count of a code is off by its errors, until people code a sample."
    return Section(TITLE, intro, blocks, findings, [_METHOD] * corrected)


def _safe_shares(estimator: Estimator, by: pl.Expr = EVERYTHING) -> pl.DataFrame:
    """Shares under the report's privacy rule. Behind a code stand those whom the model or a coder gave it."""
    book, items = estimator.book, estimator.items.with_columns(group=by)
    kinds = pl.concat(items[name].unique().alias("kind") for name in ("predicted", "labels")).to_frame()

    def given(code: str) -> pl.Expr:
        having = kinds.filter(unpacked(pl.col("kind")).list.eval(pl.element().is_in(book.family(code))).list.any())
        return pl.any_horizontal(pl.col("predicted", "labels").is_in(having["kind"].implode()).fill_null(False))

    counts = {code: given(code) for code in book.codes}
    allowed = safe_shares(items, counts, pl.repeat(1, pl.len()), ["group"], parts=not book.multiple)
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
    shares = shares.cast({pl.selectors.enum(): pl.String})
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
    numbers, behind = shares.drop("group", "shown"), _behind(book.name, shares)
    blocks: list[Block] = [Chart(f"Codes of {book.name}", f"{caption} {GAPS}", chart, numbers, behind=behind)]
    if corrected:
        accuracy = (
            "Precision is the share of the classifier's picks that people confirmed, and recall the share of the code"
            " that it found, both on the random sample. "
        )
        table = prevalence_charts.spelt(shares, accuracy=True)
        table = table.with_columns(pl.selectors.ends_with("interval").str.replace_all(" ", "\N{NO-BREAK SPACE}"))
        blocks.append(Table(f"Shares of {book.name}", accuracy * ("Recall" in table.columns) + GAPS, table))
    return blocks


def _over_time(source: Source, estimator: Estimator, labels: list[str]) -> list[Block]:
    if source.why_no_trend() or source.period is None or not labels:
        return []
    period = _period(source.period.name, estimator.items.drop_nulls(["labels", "period"])["period"])
    shares = _safe_shares(estimator, pl.col("period").dt.truncate(_PERIODS[period])).drop_nulls("group")
    title, corrected = f"Codes of {estimator.book.name} by {period}", shares.filter("corrected")["group"]
    # A few stray posts from years before would squeeze the corrected periods into a corner.
    span = pl.col("group").is_between(corrected.min(), corrected.max()) if corrected.n_unique() > 1 else True
    charted = shares.filter(span, pl.col("label").is_in(labels)).drop_nulls("shown")
    if charted["group"].n_unique() < 2:
        return [Note(f"{title} are not shown: under two {period}s have enough authors and coded items.")]
    caption = f"The commonest codes. A {period} without an interval has too few coded items to correct. {GAPS}"
    numbers = shares.drop("shown", "precision", "recall").rename({"group": period})
    behind = _behind(estimator.book.name, charted, group=period)
    return [Chart(title, caption, prevalence_charts.shares_over_time(charted, labels), numbers, behind=behind)]


def _period(shortest: str, coded: pl.Series) -> str:
    """The shortest period at which most coded items have enough company for an interval that says something."""
    names = list(_PERIODS)
    # A week may lie across two months, so weeks are never joined.
    for name in names[names.index(shortest) :] if shortest != "week" else []:
        counts = coded.dt.truncate(_PERIODS[name]).unique_counts()
        if len(counts) < 2:
            break
        shortest = name
        if counts.filter(counts >= _CODED_PER_PERIOD).sum() >= 0.75 * len(coded):
            break
    return shortest


def _by_group(book: str, group: str, shares: pl.DataFrame, labels: list[str]) -> Block:
    title, charted = f"Codes of {book} by {group}", shares.filter(pl.col("label").is_in(labels))
    if not _drawable(charted):
        return Note(f"{title}. No group has enough authors and coded items.")
    order = pl.col("label").replace_strict(labels, range(len(labels)))
    chart = prevalence_charts.shares_by_group(charted.sort(-pl.col("items"), "group", order))
    caption = f"The commonest codes, with 95% intervals. An open diamond is an uncorrected share. {GAPS}"
    behind = _behind(book, charted, group=f"column:{group}")
    return Chart(title, caption, chart, shares.drop("shown", "precision", "recall"), behind=behind)


def _behind(book: str, shares: pl.DataFrame, **more: str) -> Behind:
    return Behind({"label": book if book in BUILT_IN else f"code:{book}"} | more, rows=shares)


def _findings(estimator: Estimator, overall: pl.DataFrame, groups: dict[str, pl.DataFrame]) -> list[str]:
    book, found = estimator.book, []
    if rows := largest(overall.rename({"estimate": "share"}), 2):
        shares = " and ".join(f"“{row['label']}” at {with_interval(row)}" for row in rows)
        found.append(f"By the codebook {book.name}, the commonest among {book.unit}s: {shares}.")
        for name, each in groups.items():
            if apart := clearly_apart(each.filter(label=rows[0]["label"]).rename({"estimate": "share"})):
                high, low = side_by_side(apart, "group")
                found.append(f"By {name}, “{rows[0]['label']}” is commonest in {high} and rarest in {low}.")
    elif rows := largest(overall.rename({"raw": "share"}), 1):
        label, share = rows[0]["label"], rows[0]["share"]
        found.append(
            f"By the codebook {book.name}, the classifier most often finds “{label}”: {share:.0%}, uncorrected."
        )
    return found
