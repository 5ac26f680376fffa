"""The groups of stored comparisons, as tags that lead from a comparison's charts to its posts."""

from collections.abc import Iterator

import polars as pl

from peerpulse.pipeline import comparing
from peerpulse.pipeline.groupings import Grouping
from peerpulse.study.catalogue import Finished
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder


def group_filter(comparison: Finished) -> str:
    return f"group:{comparison.name}"


def current_comparisons(folder: StudyFolder) -> list[Finished]:
    return [unit for unit in folder.catalogue.units(comparing.STEP) if comparing.is_current(folder, unit)]


def group_tags(folder: StudyFolder, selection: Selection) -> Iterator[pl.DataFrame]:
    """Frames of `post`, `kind` and `value`: only the posts that were compared, so a list is as long as its group."""
    for unit in current_comparisons(folder):
        if unit.details["cohort"] != selection.settings:
            continue
        grouping, fit = Grouping(**unit.details["grouping"]), pl.col("words") > 0
        if unit.details["dictionary"] is None:
            fit &= pl.col("english")
        readable = folder.scan("categories").filter(fit).select(id="post_id")
        posts = grouping.assign(folder, selection.posts()).join(readable, on="id", how="semi")
        if not unit.details["reposts"] and grouping != Grouping("column", "is_repost"):
            posts = posts.filter(~pl.col("is_repost"))
        tags = posts.select(post=pl.col("id").hash(), kind=pl.lit(group_filter(unit)), value="group")
        if tags.collect_schema()["value"] == pl.List:
            tags = tags.explode("value", empty_as_null=True)
        compared = pl.col("value").is_in(comparing.stored(folder, unit).groups["group"].implode())
        yield tags.with_columns(pl.col("value").cast(pl.String)).filter(compared).collect(engine="streaming")
