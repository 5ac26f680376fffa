"""The people of a silver-standard data set: those whose day of death is known and who can fairly be studied."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.text.accounts import account

#: When each platform opened.
OPENED = {
    "x": date(2006, 3, 21),
    "bluesky": date(2023, 2, 17),
    "mastodon": date(2016, 3, 16),
    "reddit": date(2005, 6, 23),
    "instagram": date(2010, 10, 6),
}
_ADULT = 18


@dataclass(frozen=True)
class Deceased:
    """`people` has `handle`, `name`, `died`, `born`, `age` and `country`; `dropped` counts the rest by reason."""

    people: pl.DataFrame
    dropped: dict[str, int]

    def summary(self) -> pl.DataFrame:
        """`by` (age, country or year), `value` and `people`."""
        decade = pl.col("age") // 10 * 10
        ways = {
            "age": (pl.format("{}-{}", decade.clip(_ADULT), decade + 9), [decade.first()]),
            "country": (pl.col("country"), [-pl.len().cast(pl.Int64)]),
            "year": (pl.col("died").dt.year().cast(pl.String), [pl.lit(0)]),
        }
        return pl.concat(
            self.people.group_by(value=value.fill_null("unknown"))
            .agg(*(each.alias("order") for each in order), people=pl.len())
            .sort("order", "value", nulls_last=True)
            .select(pl.lit(name).alias("by"), "value", "people")
            for name, (value, order) in ways.items()
        )


def choose_people(rows: pl.DataFrame, platform: str | None, suspended: Iterable[str] = ()) -> Deceased:
    """`rows` has `handle` and `died` as text, and may have `person`, `name`, `born`, `country` and `status`.

    A date may be a year or a month alone. With no `platform`, as for a forum, no death is too early.
    """
    if platform is not None and platform not in OPENED:
        raise PeerpulseError(f"There is no platform {platform!r}. Choose from: {', '.join(OPENED)}.")
    absent = [name for name in ("person", "name", "born", "country", "status") if name not in rows.columns]
    handle, died = pl.col("handle"), pl.col("died")
    rows = rows.with_columns(account(handle), *(pl.lit(None, pl.String).alias(name) for name in absent))
    barred = pl.select(account(pl.lit(pl.Series(list(suspended), dtype=pl.String)))).to_series().implode()
    day = died.str.extract(r"^(\d{4}-\d\d-\d\d)").str.to_date("%Y-%m-%d", strict=False)
    accounts = (
        rows.drop_nulls("handle")
        .group_by("handle")
        .agg(
            pl.col("person", "name", "country").min(),
            died=day.min(),
            days=day.drop_nulls().n_unique(),
            dated=died.is_not_null().any(),
            owners=pl.col("person").n_unique(),
            born=pl.col("born").max(),
            suspended=pl.col("status").str.contains("(?i)suspend|banned|^(?:true|yes|1)$").any(),
        )
        .sort("handle")
        .with_columns(age=_age(_latest_day(pl.col("born")), died))
    )
    reasons = {
        "with no known date of death": ~pl.col("dated"),
        "with only the year or month of death": died.is_null(),
        "with conflicting dates of death": pl.col("days") > 1,
        "whose account several people share": pl.col("owners") > 1,
        "who died before the platform existed": died < OPENED.get(platform or "", date.min),
        f"who were, or may have been, under {_ADULT}": pl.col("age") < _ADULT,
        "with a suspended account": pl.col("suspended") | handle.is_in(barred),
        "second accounts of one person": pl.col("person").is_not_null() & ~pl.col("person").is_first_distinct(),
    }
    unnamed = rows["handle"].null_count()
    dropped = {"rows with no handle": unnamed, "duplicate rows": len(rows) - unnamed - len(accounts)}
    for reason, applies in reasons.items():
        kept = accounts.filter(~applies.fill_null(False))
        dropped[reason], accounts = len(accounts) - len(kept), kept
    people = accounts.select("handle", "name", "died", "born", "age", "country")
    return Deceased(people, {reason: count for reason, count in dropped.items() if count})


def _latest_day(rough: pl.Expr) -> pl.Expr:
    """The last day that a year or month could mean, so that no minor passes for an adult."""
    month_end = (rough + "-01").str.extract(r"^(\d{4}-\d\d-01)$").str.to_date("%Y-%m-%d", strict=False).dt.month_end()
    day = pl.when(rough.str.len_chars() == 4).then(rough + "-12-31").otherwise(rough.str.slice(0, 10))
    return pl.coalesce(month_end, day.str.to_date("%Y-%m-%d", strict=False))


def _age(born: pl.Expr, died: pl.Expr) -> pl.Expr:
    before_birthday = died.dt.strftime("%m%d") < born.dt.strftime("%m%d")
    return died.dt.year() - born.dt.year() - before_birthday.cast(pl.Int32)
