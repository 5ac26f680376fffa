"""The seven built-in themes."""

from functools import partial

import polars as pl

from peerpulse.models.identity import THEMES
from peerpulse.report import charts
from peerpulse.report.blocks import Chart, Section
from peerpulse.report.breakdowns import Breakdown, largest
from peerpulse.report.privacy import GAPS, TOO_FEW
from peerpulse.report.source import Source

TITLE = "Themes"
_FLAGS = {theme.replace("_", " "): pl.col(theme).cast(pl.UInt32) for theme in THEMES}
_THEMES = Breakdown(TITLE, "posts", _FLAGS, (pl.col("sentences") > 0).cast(pl.UInt32), parts=False, filter="themes")


def build(source: Source) -> Section:
    if why := source.why_no_labels():
        return Section.missing(TITLE, why)
    shares = _THEMES.shares(source.labelled)
    if not (commonest := largest(shares, len(THEMES))):
        return Section.missing(TITLE, TOO_FEW)
    blocks = [
        Chart(
            "Themes of posts",
            f"Share of posts, with 95% intervals. {GAPS}",
            charts.ranked_shares(shares),
            shares,
            behind=_THEMES.behind(),
        ),
        _THEMES.over_time(source, partial(charts.share_panels, labels=[row["label"] for row in commonest])),
        *_THEMES.by_group(source, charts.share_grid),
    ]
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
