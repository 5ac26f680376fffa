"""How much was posted, when, and by how many."""

import polars as pl

from peerpulse.report import charts
from peerpulse.report.blocks import Behind, Block, Chart, Note, Section
from peerpulse.report.privacy import GAPS, TOO_FEW, voices
from peerpulse.report.source import Source
from peerpulse.text.richness import MIN_AUTHORS

TITLE = "Activity"
_UNCHARTED = "They count everywhere except in charts over time."
_SPELLING = {"day": "on %d %B %Y", "week": "in the week of %d %B %Y", "month": "in %B %Y", "year": "in %Y"}


def build(source: Source) -> Section:
    if source.posts.is_empty():
        return Section.missing(TITLE, "No post passes the filters.")
    if (why := source.why_no_trend()) or source.period is None:
        return Section.missing(TITLE, str(why))
    period, signed = source.period, source.posts["author"].count() > 0
    figures = {"posts": pl.len()} | ({"authors": pl.col("author").drop_nulls().n_unique()} if signed else {})
    counted = source.posts.group_by("period").agg(voices().alias("voices"), **figures)
    counts = (
        period.starts.to_frame()
        .join(counted, on="period", how="left", maintain_order="left")
        .fill_null(0)
        .select("period", pl.when(~pl.col("voices").is_between(1, MIN_AUTHORS - 1)).then(pl.col(list(figures))))
    )
    if not counts["posts"].sum():
        return Section.missing(TITLE, TOO_FEW)

    title = f"Posts{' and active authors' if signed else ''} by {period.name}"
    caption = f"Dates are in UTC. The first and last {period.name} may be incomplete. {GAPS}"
    behind = Behind({"period": period.name})
    blocks: list[Block] = [Chart(title, caption, charts.counts_over_time(counts, *figures), counts, behind=behind)]
    if undated := source.posts["period"].null_count() - period.strays:
        blocks.append(Note(f"{undated:,} posts have no date. {_UNCHARTED}"))
    if period.strays:
        blocks.append(Note(f"{period.strays:,} posts are dated long before or after all the others. {_UNCHARTED}"))
    busiest = counts.sort("posts", descending=True, nulls_last=True, maintain_order=True).row(0, named=True)
    when = busiest["period"].strftime(_SPELLING[period.name])
    return Section(
        TITLE, blocks=blocks, findings=[f"Posting peaked {when}, at {busiest['posts']:,} posts.{_core(source)}"]
    )


def _core(source: Source) -> str:
    """How much of the posting comes from the most active tenth of the authors."""
    posted = source.posts.select("author").drop_nulls().group_by("author").len()["len"]
    if len(posted) < 10 * MIN_AUTHORS:
        return ""
    share = int(posted.top_k(len(posted) // 10).sum()) / int(posted.sum())
    return f" The most active tenth of the authors wrote {share:.0%} of the signed posts."
