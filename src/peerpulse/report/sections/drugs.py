"""The drugs that people name: what they say of each, when, and with which symptoms."""

from pathlib import Path

import polars as pl

from peerpulse.models.identity import FACTUALITIES, POLARITIES
from peerpulse.pipeline import concepts
from peerpulse.report import charts
from peerpulse.report.blocks import Behind, Block, Chart, Note, Section, Table
from peerpulse.report.charts import capitalised
from peerpulse.report.drug_charts import author_bars, odds_ratios
from peerpulse.report.post_rows import MENTIONS
from peerpulse.report.privacy import GAPS, safe_shares
from peerpulse.report.source import Source
from peerpulse.text.concepts.loading import DEFAULT
from peerpulse.text.richness import MIN_AUTHORS

TITLE = "Drugs and symptoms"
_MOST_BARS, _MOST_DRUGS, _MOST_TRENDS, _MOST_PAIRS, _MOST_ROWS = 12, 10, 6, 20, 200
_KINDS = ("drug", "symptom", "condition", "procedure")
_PLURALS = {"fact": "Facts", "opinion": "Opinions", "experience": "Experiences"}
_NOT_CAUSES = "These are mentions, not causes: a symptom may be why a drug is taken, or somebody else's."


def build(source: Source) -> Section | None:
    if source.folder.catalogue.setting(concepts.STEP) is None:
        return None
    if source.posts.is_empty():
        return Section.missing(TITLE, "No post passes the filters.")
    if source.counts.searched < len(source.posts):
        unsearched = "Not all of" if source.counts.searched else "None of"
        return Section.missing(
            TITLE, f"{unsearched} these posts have been searched. Run “peerpulse concepts”, then “peerpulse report”."
        )
    who = "authors" if source.posts["author"].count() else "posts"
    written = source.rows.read(MENTIONS)
    mentions = concepts.voiced(written, source.posts)
    totals = concepts.totals(mentions).filter(pl.col("authors") >= MIN_AUTHORS)
    common = totals.select("kind", "concept", "authors", "posts").collect(engine="streaming")
    if common.is_empty():
        return Section.missing(TITLE, f"No drug, symptom, condition or procedure is named by {MIN_AUTHORS} {who}.")
    blocks: list[Block] = [
        Chart(
            f"{kind.capitalize()}s",
            f"Distinct {who} who mention each.",
            author_bars(top, who),
            top,
            wide=False,
            behind=Behind({"concept": kind}),
        )
        for kind in _KINDS
        if len(top := common.filter(kind=kind).head(_MOST_BARS))
    ]
    drugs, findings = common.filter(kind="drug").head(_MOST_DRUGS), []
    if drugs.is_empty():
        blocks.append(Note(f"No drug is named by {MIN_AUTHORS} or more {who}."))
    else:
        names = drugs["concept"].to_list()
        pairs = concepts.drug_symptoms(mentions).collect()
        naming = written.filter(pl.col("concept").is_in(names), kind="drug", negated=False)
        naming = naming.with_columns(drug=pl.col("concept").cast(pl.String))
        blocks += [
            *_polarity(source, naming, names),
            _trend(source, naming, names[:_MOST_TRENDS]),
            *_symptoms(pairs, who),
        ]
        findings = [_finding(drugs, pairs.filter("raised"), who)]
    blocks.append(_everything(common, who))
    intro = "A brand counts under its generic name. Denials, such as “no nausea”, are not counted as mentions."
    return Section(TITLE, intro, blocks, findings, [_methods(source)])


def _polarity(source: Source, naming: pl.DataFrame, drugs: list[str]) -> list[Block]:
    if why := source.why_no_labels():
        return [Note(f"Polarity by drug. {why}")]
    sentences = naming.drop_nulls("polarity").unique(["post", "position", "concept"]).with_columns(one=1)
    counts = {polarity: (pl.col("polarity") == polarity).cast(pl.Int32) for polarity in POLARITIES}
    blocks: list[Block] = []
    # There is no chart of all three kinds together: a hidden figure could be had from it by subtraction.
    for factuality in reversed(FACTUALITIES):
        title = f"{_PLURALS[factuality]} about each drug"
        shares = safe_shares(sentences.filter(factuality=factuality), counts, pl.col("one"), ["drug"])
        shares = shares.filter(pl.col("share").count().over("drug") == len(POLARITIES))
        shares = shares.sort(pl.col("drug").cast(pl.Enum(drugs)), maintain_order=True)
        if shares.is_empty():
            blocks.append(Note(f"{title} are not shown: they would come from under {MIN_AUTHORS} authors."))
            continue
        named = shares.with_columns(group="drug", drug=pl.Series([capitalised(name) for name in shares["drug"]]))
        caption = (
            "Polarity of the sentences that name the drug, which may be about something else in them. A drug is left"
            f" out if part of its bar would come from under {MIN_AUTHORS} authors."
        )
        figure = charts.stacked_shares(named, "drug", charts.POLARITY_COLOURS)
        behind = Behind({"group": "drug", "label": "polarity"}, {"factuality": factuality}, named)
        blocks.append(Chart(title, caption, figure, shares, behind=behind))
    return blocks


def _trend(source: Source, naming: pl.DataFrame, drugs: list[str]) -> Block:
    if (why := source.why_no_trend()) or source.period is None:
        return Note(str(why))
    flags = {drug: pl.col("post").is_in(naming.filter(drug=drug)["post"].implode()) for drug in drugs}
    posts = source.posts.select("post", "author", "cluster", "period")
    shares = safe_shares(posts, flags, pl.repeat(1, pl.len()), ["period"], parts=False)
    shares = shares.drop_nulls("period")
    title = f"Drugs by {source.period.name}"
    shown = [drug for drug in drugs if shares.filter(pl.col("share") > 0, label=drug).height]
    if not shown:
        return Note(f"{title} are not shown: each {source.period.name} would come from under {MIN_AUTHORS} authors.")
    shares = shares.filter(pl.col("label").is_in(shown))
    caption = f"Share of posts that name each drug, with 95% intervals. {GAPS}"
    behind = Behind({"label": "drug", "period": source.period.name})
    return Chart(title, caption, charts.share_panels(shares, source.period.starts, shown), shares, behind=behind)


def _symptoms(pairs: pl.DataFrame, who: str) -> list[Block]:
    raised = pairs.filter("raised")
    if raised.is_empty():
        return [Note(f"No symptom is mentioned with a drug by clearly more {who} than would be expected.")]
    top = raised.head(_MOST_PAIRS).sort(pl.col("low").max().over("drug"), "drug", "ratio", descending=True)
    some = f" The {_MOST_PAIRS} clearest of {len(raised):,} are drawn." if len(raised) > _MOST_PAIRS else ""
    caption = f"In the same post, by distinct {who}, with 95% intervals.{some} {_NOT_CAUSES}"
    figure, behind = odds_ratios(top, who), Behind({"drug": "drug", "symptom": "symptom"})
    return [Chart("Symptoms mentioned with a drug more than expected", caption, figure, raised, behind=behind)]


def _everything(common: pl.DataFrame, who: str) -> Table:
    rows = common.head(_MOST_ROWS).select(Concept="concept", Kind="kind", **{who.capitalize(): "authors"})
    some = f"{len(rows):,} commonest of the " if len(rows) < len(common) else ""
    caption = f"The {some}{len(common):,} that at least {MIN_AUTHORS} {who} mention."
    behind = Behind({"concept": "concept"}, rows=rows.select(concept=pl.format("{} {}", "Kind", "Concept")))
    return Table("Concepts of every kind", caption, rows, folded=True, behind=behind)


def _finding(drugs: pl.DataFrame, raised: pl.DataFrame, who: str) -> str:
    named = ", ".join(f"{drug} ({count:,} {who})" for drug, count in drugs.head(3)["concept", "authors"].rows())
    pairs = "".join(
        f" {capitalised(row['symptom'])} is mentioned with {row['drug']} more than expected (odds ratio"
        f" {row['ratio']:.1f}, 95% interval {row['low']:.1f} to {row['high']:.1f}), which does not show a cause."
        for row in raised.head(1).to_dicts()
    )
    return f"Most named among drugs: {named}.{pairs}"


def _methods(source: Source) -> str:
    settings = source.folder.catalogue.setting(concepts.STEP)
    default = (
        "peerpulse's default vocabulary (model-written lay wordings, the Human Phenotype Ontology, and drug names from"
        " DrugBank, MeSH, MedlinePlus, the NHS and Wikipedia)"
    )
    names = " and ".join(default if name == DEFAULT else Path(name).name for name in settings["vocabulary"])
    return (
        f"Drugs, symptoms, conditions and procedures were found in English posts by longest match against {names},"
        f" version {settings['digest']}, allowing for misspellings and negation. For each drug, the authors who named"
        " it were compared with all others on whether they mentioned a symptom, in the same post for the former."
        " Reporting odds ratios are Mantel-Haenszel estimates within strata of the number of different symptoms that"
        " an author mentioned. A pair is shown if its ratio is at least 2 and holds at a false discovery rate of 5%"
        " (Benjamini-Hochberg)."
        " Posts without an author were left out of these counts, unless no post had one."
    )
