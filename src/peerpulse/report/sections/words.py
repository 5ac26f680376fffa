"""Lexical richness and the commonest tokens, before and after normalising."""

import polars as pl

from peerpulse.pipeline import words
from peerpulse.report.blocks import Block, Section, Table
from peerpulse.report.privacy import TOO_FEW
from peerpulse.report.source import Source
from peerpulse.text.richness import MIN_AUTHORS

TITLE = "Words"


def build(source: Source) -> Section:
    folder = source.folder
    if not words.is_current(folder, source.selection.settings):
        return Section.missing(TITLE, "The words of these posts have not been counted. Run “peerpulse normalise”.")
    top = folder.scan("top_tokens").collect()
    if top.is_empty():
        return Section.missing(TITLE, TOO_FEW)
    richness = folder.scan("richness").select(
        pl.format("{} normalising", pl.col("stage").str.to_titlecase()).alias("Text"),
        pl.col("tokens").alias("Tokens"),
        pl.col("distinct").alias("Distinct tokens"),
        pl.col("richness").alias("Richness"),
    )
    blocks: list[Block] = [
        Table("Lexical richness", "Richness is distinct tokens over all tokens.", richness.collect()),
        Table(
            "The 50 commonest tokens, before and after normalising",
            f"Only tokens that at least {MIN_AUTHORS} authors use.",
            words.side_by_side(top),
            folded=True,
        ),
    ]
    (unit,) = folder.catalogue.units(words.STEP)
    steps = folder.catalogue.setting(words.STEP)["normaliser"]["steps"]
    method = f"Words were counted in {unit.details['posts']:,} posts, normalised by these steps in turn: "
    return Section(TITLE, blocks=blocks, methods=[method + ", ".join(step["name"] for step in steps) + "."])
