"""The rule that no figure in the report comes from under five authors."""

from collections.abc import Mapping, Sequence

import polars as pl

from peerpulse.frames import by_shares
from peerpulse.stats.shares import Rows, named, shares_of
from peerpulse.text.richness import MIN_AUTHORS

TOO_FEW = f"Not shown: it would come from under {MIN_AUTHORS} authors."
GAPS = f"Figures from under {MIN_AUTHORS} authors are left out."
_COLUMNS = ("label", "count", "total", "share", "low", "high")
_SIGNED = pl.col("author").is_not_null()
_VOICE = pl.when(_SIGNED).then(pl.col("author").hash()).otherwise(pl.col("cluster").hash(1))


def voices(chosen: pl.Expr | None = None) -> pl.Expr:
    """Distinct authors, or posts where no author is known. The two are not added: unsigned posts may be theirs."""
    author = pl.col("author") if chosen is None else pl.col("author").filter(chosen)
    return pl.max_horizontal(author.drop_nulls().n_unique(), author.null_count())


def by_voice(rows: pl.LazyFrame, *by: str) -> pl.LazyFrame:
    """Sum the other columns for each group and `author`, or without an author each `cluster`. `signed` says which."""
    rows = rows.with_columns(voice=_VOICE, signed=_SIGNED).drop("author", "cluster")
    return rows.group_by(*by, "voice", "signed").sum()


def safe_shares(
    posts: Rows, counts: Mapping[str, pl.Expr], total: pl.Expr, by: Sequence[str] = (), *, parts: bool = True
) -> pl.DataFrame:
    """`clustered_shares` of posts, or of their lazy sums `by_voice`, with null for figures from too few authors.

    With `parts` the labels add up to the total, so a lone hidden figure could be had by subtraction: the next
    smallest is hidden too. Without, a label is also hidden when too few authors lack it.
    """
    if isinstance(posts, pl.LazyFrame):
        clusters = named(posts, counts, total, *by, "signed")
    else:
        keys = *by, "author", "cluster"
        sums = by_shares(posts, _VOICE, lambda some: by_voice(named(some, counts, total, *keys), *by).drop("voice"))
        clusters = sums.lazy()

    def heard(chosen: pl.Expr) -> list[pl.Expr]:
        return [chosen & pl.col("signed"), chosen & ~pl.col("signed")]

    cells = shares_of(
        clusters,
        list(counts),
        by,
        inside=lambda count: heard(count > 0),
        outside=lambda count: heard(count < pl.col("total")),
        all=lambda count: heard(pl.col("total") > 0),
    ).with_columns(everything=0)
    few = pl.col("inside").is_between(1, MIN_AUTHORS - 1)
    if parts:
        cells = cells.with_columns(few=few)
        rank = pl.when(~pl.col("few") & (pl.col("count") > 0)).then("count").rank("ordinal").over("everything", *by)
        few = pl.col("few") | ((pl.col("few").sum().over("everything", *by) == 1) & (rank == 1).fill_null(False))
    else:
        few |= pl.col("outside").is_between(1, MIN_AUTHORS - 1)
    shown = pl.when(~few).then(pl.col("count", "share", "low", "high"))
    return cells.with_columns(shown).filter(pl.col("all") >= MIN_AUTHORS).select(*by, *_COLUMNS)
