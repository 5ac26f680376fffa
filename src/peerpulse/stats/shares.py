"""Shares of counted things, with intervals that allow for many of them coming from one author."""

from collections.abc import Mapping, Sequence

import polars as pl

_Z = 1.959964


def clustered_shares(
    rows: pl.DataFrame, counts: Mapping[str, pl.Expr], total: pl.Expr, *, by: Sequence[str] = (), cluster: str
) -> pl.DataFrame:
    """A row per group and `label`: `count`, `total`, `share`, and a 95% interval from `low` to `high`.

    The interval is Wilson's at the effective sample size, which comes from the variance of a ratio over clusters
    (Kish 1965). It is never narrower than if every item were independent.
    """
    y, n, share = pl.col("count"), pl.col("total"), pl.col("share")
    clusters = (
        rows.lazy()
        .group_by(*by, cluster)
        .agg(total.sum().alias("total"), *(count.sum().alias(f"={label}") for label, count in counts.items()))
        .filter(n > 0)
        .collect()
    )
    residual = y - y.sum() / n.sum() * n
    sums = pl.concat(
        clusters.select(*by, n.cast(pl.Int64), pl.col(f"={label}").cast(pl.Int64).alias("count"), label=pl.lit(label))
        .group_by(*by, "label")
        .agg(y.sum(), n.sum(), squares=(residual**2).sum(), clusters=pl.len())
        for label in counts
    ).with_columns(share=y / n)
    m = pl.col("clusters")
    variance = m / (m - 1) * pl.col("squares") / n**2
    # With a share of 0 or 1, or one cluster, nothing shows how alike a cluster's items are: count the clusters.
    size = pl.when((m > 1) & (y > 0) & (y < n)).then(pl.min_horizontal(n, share * (1 - share) / variance)).otherwise(m)
    centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    half = _Z * (share * (1 - share) / size + _Z**2 / (4 * size**2)).sqrt() / (1 + _Z**2 / size)
    bounded = sums.select(
        *by, "label", y, n, share, low=(centre - half).clip(0, share), high=(centre + half).clip(share, 1)
    )
    return bounded.sort(by, maintain_order=True) if by else bounded
