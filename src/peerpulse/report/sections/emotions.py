"""The emotions that writers express."""

from functools import partial

import polars as pl

from peerpulse.models.identity import EMOTIONS
from peerpulse.report import charts
from peerpulse.report.blocks import Chart, Section
from peerpulse.report.breakdowns import Breakdown, largest
from peerpulse.report.privacy import GAPS, TOO_FEW
from peerpulse.report.source import Source

TITLE = "Emotions"
_EMOTIONS = Breakdown(
    TITLE,
    "sentences",
    {name: pl.col(name) for name in EMOTIONS if name != "none"},
    pl.col("sentences"),
    parts=False,
    filter="emotion",
)


def build(source: Source) -> Section:
    if why := source.why_no_labels():
        return Section.missing(TITLE, why)
    shares = _EMOTIONS.shares(source.labelled)
    if not (commonest := largest(shares, 5)):
        return Section.missing(TITLE, TOO_FEW)
    blocks = [
        Chart(
            "Emotions expressed",
            f"Share of sentences, with 95% intervals. {GAPS}",
            charts.ranked_shares(shares),
            shares,
            behind=_EMOTIONS.behind(),
        ),
        _EMOTIONS.over_time(source, partial(charts.share_panels, labels=[row["label"] for row in commonest])),
        *_EMOTIONS.by_group(source, charts.share_grid),
    ]
    named = ", ".join(f"{row['label']} ({row['share']:.1%})" for row in commonest[:3])
    return Section(
        TITLE,
        "The one emotion, if any, that the writer expresses in a sentence. Most sentences express none.",
        blocks,
        [f"The emotions in the most sentences are {named}."],
        [f"The same model gave each sentence one emotion: {', '.join(EMOTIONS[:-1])}, or none."],
    )
