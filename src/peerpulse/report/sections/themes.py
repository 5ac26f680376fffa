"""The seven built-in themes."""

import polars as pl

from peerpulse.models.identity import THEMES
from peerpulse.report.blocks import Section
from peerpulse.report.breakdowns import Breakdown, largest
from peerpulse.report.privacy import TOO_FEW
from peerpulse.report.source import Source

TITLE = "Themes"
_FLAGS = {theme.replace("_", " "): pl.col(theme) for theme in THEMES}
_THEMES = Breakdown(TITLE, "posts", _FLAGS, pl.col("posts"), parts=False, filter="themes")


def build(source: Source) -> Section:
    if why := source.why_no_labels():
        return Section.missing(TITLE, why)
    shares = _THEMES.shares(source.labelled())
    if not (commonest := largest(shares, len(THEMES))):
        return Section.missing(TITLE, TOO_FEW)
    blocks = _THEMES.overview(source, "Themes of posts", shares, [row["label"] for row in commonest])
    named = ", ".join(f"{row['label']} ({row['share']:.0%})" for row in commonest[:3])
    return Section(
        TITLE,
        "What posts are about, by seven themes that suit any condition. A post can have several, or none.",
        blocks,
        [f"The themes in the most posts are {named}."],
        [
            f"It also gave each post any of seven themes adapted from Athira et al. (2021): {', '.join(_FLAGS)}."
            " A post has a theme when its probability is at least one half."
        ],
    )
