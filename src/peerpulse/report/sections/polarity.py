"""What people feel, and whether they tell it as fact, opinion or experience."""

from functools import partial

import polars as pl

from peerpulse.models.identity import FACTUALITIES, POLARITIES
from peerpulse.report import charts
from peerpulse.report.blocks import Behind, Block, Chart, Note, Section
from peerpulse.report.breakdowns import Breakdown, clearly_apart, largest, side_by_side, with_interval
from peerpulse.report.privacy import GAPS, safe_shares
from peerpulse.report.source import Source
from peerpulse.stats.rounding import percents

TITLE = "Polarity and factuality"
_PLURALS = {"fact": "facts", "opinion": "opinions", "experience": "experiences"}


def _count(polarities: tuple[str, ...] = POLARITIES, factualities: tuple[str, ...] = FACTUALITIES) -> pl.Expr:
    return pl.sum_horizontal(f"{polarity} {factuality}" for polarity in polarities for factuality in factualities)


_POLARITY = Breakdown(
    "Polarity", "sentences", {p: _count((p,)) for p in POLARITIES}, _count(), parts=True, filter="polarity"
)
_FACTUALITY = Breakdown(
    "Factuality", "sentences", {_PLURALS[f]: _count(factualities=(f,)) for f in FACTUALITIES}, _count(), parts=True
)


def build(source: Source) -> Section:
    if why := source.why_no_labels():
        return Section.missing(TITLE, why)
    posts, colours = source.labelled(), charts.POLARITY_COLOURS
    overall, kinds = _POLARITY.shares(posts), _FACTUALITY.shares(posts)
    within = [
        safe_shares(posts, {p: _count((p,), (f,)) for p in POLARITIES}, _count(factualities=(f,))).select(
            pl.lit(_PLURALS[f].capitalize()).alias("group"), pl.all()
        )
        for f in reversed(FACTUALITIES)
    ]
    crossed = pl.concat([overall.select(pl.lit("All sentences").alias("group"), pl.all()), *within])
    blocks: list[Block] = [
        Chart(
            "Polarity by factuality",
            f"Share of sentences of each kind. {GAPS}",
            charts.stacked_shares(crossed, "group", colours),
            crossed,
            behind=_POLARITY.behind(group="factuality"),
        ),
        Chart(
            "Facts, opinions and experiences",
            "Share of sentences, with 95% intervals.",
            charts.ranked_shares(kinds),
            kinds,
            behind=Behind({"label": "factuality"}),
        ),
        _POLARITY.over_time(
            source, partial(charts.share_lines, colours={p: colours[p] for p in ("negative", "positive")})
        ),
        *_POLARITY.by_group(source, partial(charts.stacked_shares, colours=colours)),
    ]
    if not source.groups:
        blocks.append(Note("No groups are compared, as no column has a few named values. Choose one with --by."))
    intro = (
        "Each sentence is positive, negative or neutral from the patient's side, and is a fact (it could be checked),"
        " an opinion or an experience. Facts can be polar too: a side effect that is common is bad news."
    )
    findings = [*_balance(overall), *_kinds(posts, kinds), *_differences(source)]
    return Section(TITLE, intro, blocks, findings, [_methods(source)])


def _balance(overall: pl.DataFrame) -> list[str]:
    rows = largest(overall.filter(pl.col("label") != "neutral"), 2)
    shares = " and ".join(f"{with_interval(row)} are {row['label']}" for row in rows)
    return [f"Of all sentences, {shares}."] if rows else []


def _kinds(posts: pl.LazyFrame, kinds: pl.DataFrame) -> list[str]:
    said = [
        f"The commonest kind of sentence is {row['label'][:-1]}, at {row['share']:.0%}." for row in largest(kinds, 1)
    ]
    facts = {"polar": _count(("positive", "negative"), ("fact",)), "neutral": _count(("neutral",), ("fact",))}
    polar = safe_shares(posts, facts, _count(factualities=("fact",))).filter(label="polar")
    said += [f"Of the facts, {with_interval(row)} are polar: they carry good or bad news." for row in largest(polar, 1)]
    return [" ".join(said)] if said else []


def _differences(source: Source) -> list[str]:
    found = []
    if apart := clearly_apart(_POLARITY.shares(source.labelled("late"), "late").filter(label="negative")):
        early, late = sorted(apart, key=lambda row: row["late"])
        before, after = percents(early["share"], late["share"])
        found.append(
            f"Negative sentences {'rose' if apart[0] is late else 'fell'} from {before} in the earlier half of the"
            f" posts to {after} in the later half."
        )
    for name, column in source.groups.items():
        if apart := clearly_apart(_POLARITY.shares(source.labelled(column), column).filter(label="negative")):
            high, low = side_by_side(apart, column)
            found.append(f"By {name}, negative sentences are commonest in {high} and rarest in {low}.")
    return found


def _methods(source: Source) -> str:
    settings = source.folder.catalogue.setting("analyze")
    model = (
        "peerpulse's fast model, a static student of its sentence encoder"
        if settings["fast"]
        else "peerpulse's default model, an all-MiniLM-L6-v2 encoder adapted to health forums"
    )
    return (
        f"English posts were split into sentences, which were labelled by {model} (weights {settings['model']})."
        " Polarity and factuality follow the definitions of Carrillo-de-Albornoz, Rodríguez Vidal and Plaza (2018)."
        " Shares count the model's labels and are not corrected for its errors. Their 95% intervals are Wilson"
        " intervals at an effective sample size that allows for many sentences by one author. A difference is among"
        " the key findings only if it holds at the 1% level after Bonferroni's correction for the pairs of groups."
    )
