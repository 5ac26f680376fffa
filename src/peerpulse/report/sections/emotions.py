"""The emotions that writers express."""

import polars as pl

from peerpulse.models.identity import EMOTIONS
from peerpulse.report.blocks import Section
from peerpulse.report.breakdowns import Breakdown, largest
from peerpulse.report.privacy import TOO_FEW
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
    shares = _EMOTIONS.shares(source.labelled())
    if not (commonest := largest(shares, 5)):
        return Section.missing(TITLE, TOO_FEW)
    blocks = _EMOTIONS.overview(source, "Emotions expressed", shares, [row["label"] for row in commonest])
    named = ", ".join(f"{row['label']} ({row['share']:.1%})" for row in commonest[:3])
    return Section(
        TITLE,
        "The one emotion, if any, that the writer expresses in a sentence. Most sentences express none.",
        blocks,
        [f"The emotions in the most sentences are {named}."],
        [f"The same model gave each sentence one emotion: {', '.join(EMOTIONS[:-1])}, or none."],
    )
