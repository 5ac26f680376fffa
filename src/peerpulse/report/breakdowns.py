"""The same shares over time and by group, with the sentences that sum them up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Any

import polars as pl

from peerpulse.report import charts
from peerpulse.report.blocks import Behind, Block, Chart, Note
from peerpulse.report.privacy import GAPS, TOO_FEW, safe_shares
from peerpulse.report.source import Source
from peerpulse.stats.rounding import percents


@dataclass(frozen=True)
class Breakdown:
    """`counts` gives each label's count in a post, out of `total`; `parts` says that the counts add up to it."""

    name: str
    unit: str
    counts: Mapping[str, pl.Expr]
    total: pl.Expr
    parts: bool
    filter: str = ""  # the workbench's, for a label

    def behind(self, **more: str) -> Behind | None:
        return Behind({"label": self.filter} | more) if self.filter else None

    def shares(self, posts: pl.LazyFrame, *by: str) -> pl.DataFrame:
        return safe_shares(posts, self.counts, self.total, by, parts=self.parts)

    def overview(self, source: Source, title: str, shares: pl.DataFrame, trending: list[str]) -> list[Block]:
        """The labels ranked by their overall `shares`, the `trending` ones over time, and all of them by group."""
        caption = f"Share of {self.unit}, with 95% intervals. {GAPS}"
        return [
            Chart(title, caption, charts.ranked_shares(shares), shares, behind=self.behind()),
            self.over_time(source, partial(charts.share_panels, labels=trending)),
            *self.by_group(source, charts.share_grid),
        ]

    def over_time(self, source: Source, draw: Callable[[pl.DataFrame, pl.Series], charts.Figure]) -> Block:
        if (why := source.why_no_trend()) or source.period is None:
            return Note(str(why))
        title = f"{self.name} by {source.period.name}"
        shares = self.shares(source.labelled("period"), "period").drop_nulls("period")
        if not shares["share"].count():
            return Note(f"{title}. {TOO_FEW}")
        caption = f"Share of {self.unit}, with 95% intervals. {GAPS}"
        behind = self.behind(period=source.period.name)
        return Chart(title, caption, draw(shares, source.period.starts), shares, behind=behind)

    def by_group(self, source: Source, draw: Callable[[pl.DataFrame, str], charts.Figure]) -> list[Block]:
        blocks: list[Block] = []
        for name, column in source.groups.items():
            shares = self.shares(source.labelled(column), column).cast({column: pl.String})
            shares = shares.rename({column: "group"})
            shares = shares.sort("total", "group", descending=[True, False], maintain_order=True)
            title = f"{self.name} by {name}"
            drawable = shares["share"].count()
            caption = f"Share of {self.unit} in each group. {GAPS}"
            behind = self.behind(group=f"column:{name}")
            blocks.append(
                Chart(title, caption, draw(shares, "group"), shares, behind=behind)
                if drawable
                else Note(f"{title}. {TOO_FEW}")
            )
        return blocks


def with_interval(row: Mapping[str, Any]) -> str:
    return "{} (95% interval {} to {})".format(*percents(row["share"], row["low"], row["high"]))


def side_by_side(rows: Sequence[Mapping[str, Any]], name: str) -> list[str]:
    """Each row's value of `name`, with its share."""
    shares = percents(*(row["share"] for row in rows))
    return [f"“{row[name]}” ({share})" for row, share in zip(rows, shares, strict=True)]


def largest(shares: pl.DataFrame, count: int) -> list[dict[str, Any]]:
    shown = shares.filter(pl.col("share") > 0).sort("share", descending=True, maintain_order=True)
    return shown.head(count).to_dicts()


def clearly_apart(shares: pl.DataFrame) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """The rows with the highest and lowest share, if they differ by more than picking the extremes would explain."""
    rows = shares.drop_nulls("share").sort("share").to_dicts()
    if len(rows) < 2:
        return None
    low, high, pairs = rows[0], rows[-1], len(rows) * (len(rows) - 1) / 2
    error = ((high["share"] - high["low"]) ** 2 + (low["high"] - low["share"]) ** 2) ** 0.5 / 1.96
    return (high, low) if high["share"] - low["share"] > NormalDist().inv_cdf(1 - 0.005 / pairs) * error else None
