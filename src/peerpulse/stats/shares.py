"""Shares of counted things, with intervals that allow for many of them coming from one author."""

from collections.abc import Callable, Mapping, Sequence

import polars as pl

Rows = pl.DataFrame | pl.LazyFrame

_Z = 1.959964


def clustered_shares(
    rows: pl.DataFrame, counts: Mapping[str, pl.Expr], total: pl.Expr, *, by: Sequence[str] = (), cluster: str
) -> pl.DataFrame:
    """A row per group and `label`: `count`, `total`, `share`, and a 95% interval from `low` to `high`.

    The interval is Wilson's at the effective sample size, which comes from the variance of a ratio over clusters
    (Kish 1965). It is never narrower than if every item were independent.
    """
    return shares_of(named(rows, counts, total, *by, cluster).group_by(*by, cluster).sum(), list(counts), by)


def named(rows: Rows, counts: Mapping[str, pl.Expr], total: pl.Expr, *keys: str | pl.Expr) -> pl.LazyFrame:
    """`keys`, the `total`, and each label's count under the label's place, since a label can be any text."""
    return rows.lazy().select(*keys, *(count.alias(str(n)) for n, count in enumerate(counts.values())), total=total)


def shares_of(
    clusters: pl.LazyFrame,
    labels: Sequence[str],
    by: Sequence[str],
    **more: Callable[[pl.Expr], Sequence[pl.Expr]],
) -> pl.DataFrame:
    """From a `named` row per group and cluster. Each of `more` is a column: the largest of some sums over a label."""
    y, n, share = pl.col("count"), pl.col("total"), pl.col("share")
    clusters = clusters.filter(n > 0).collect().lazy()

    def sums_of(place: int) -> pl.LazyFrame:
        count = pl.col(str(place))
        wide_y, wide_n = count.cast(pl.Float64), n.cast(pl.Float64)
        return clusters.group_by(*by, label=pl.lit(labels[place])).agg(
            count=count.cast(pl.Int64).sum(),
            total=n.cast(pl.Int64).sum(),
            yy=(wide_y * wide_y).sum(),
            yn=(wide_y * wide_n).sum(),
            nn=(wide_n * wide_n).sum(),
            clusters=pl.len(),
            **{name: pl.max_horizontal(each.sum() for each in terms(count)) for name, terms in more.items()},
        )

    sums = pl.concat(map(sums_of, range(len(labels)))).with_columns(share=y / n).collect()
    squares = (pl.col("yy") - 2 * share * pl.col("yn") + share**2 * pl.col("nn")).clip(0)
    m = pl.col("clusters")
    variance = m / (m - 1) * squares / n**2
    # With a share of 0 or 1, or one cluster, nothing shows how alike a cluster's items are: count the clusters.
    size = pl.when((m > 1) & (y > 0) & (y < n)).then(pl.min_horizontal(n, share * (1 - share) / variance)).otherwise(m)
    centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    half = _Z * (share * (1 - share) / size + _Z**2 / (4 * size**2)).sqrt() / (1 + _Z**2 / size)
    bounded = sums.select(
        *by, "label", y, n, share, *more, low=(centre - half).clip(0, share), high=(centre + half).clip(share, 1)
    )
    return bounded.sort(by, maintain_order=True) if by else bounded
