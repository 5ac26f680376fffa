"""What a comparison returns, and how many posts its slow parts read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from peerpulse.stats.rounding import figures

VADER_POSTS, WORD_POSTS = 20_000, 250_000
_FAMILIES = {
    "vader": "VADER: ",
    "polarity": "Polarity: ",
    "emotion": "Emotion: ",
    "style": "Style: ",
    "category": "Words: ",
}
#: A measure's name together with its family's.
TITLE = pl.col("family").replace_strict(_FAMILIES) + pl.col("measure")


def spelt(row: Mapping[str, Any]) -> list[str]:
    """A tested row of `measures` for reading: the two means, then the effect and the ends of its interval."""
    effect = figures(row["effect"], row["effect_low"], row["effect_high"], sign="+")
    return [*figures(row["mean"], row["against_mean"]), *effect]


@dataclass(frozen=True)
class Comparison:
    """`measures` and `words` have a row per contrast (`group` minus `against`) and thing tested. In each, `q` is the
    p-value adjusted for all the table's rows. `notes` say what was left out or sampled."""

    groups: pl.DataFrame
    measures: pl.DataFrame
    words: pl.DataFrame
    notes: list[str]

    def summary(self) -> str:
        measures, words = (
            f"{each['significant'].sum():,} of {each['q'].count():,}" for each in (self.measures, self.words)
        )
        return (
            f"At a false discovery rate of 5%, {measures} tests of measures and {words} tests of words are significant."
        )

    def differences(self) -> pl.DataFrame:
        """The significant rows of `measures`, largest effect first, with a `title` for reading."""
        found = self.measures.filter("significant").with_columns(title=TITLE)
        return found.sort(pl.col("effect").abs(), descending=True, maintain_order=True)

    def distinctive(self, limit: int = 20) -> pl.DataFrame:
        """Each group's most typical significant words: `group`, `word`, `users`, `count`, `log_odds`, its interval,
        `z` and `q`. With two groups, both have words."""
        shown = ["group", "word", "users", "count", "log_odds", "low", "high", "z", "q"]
        found = self.words.filter("significant")
        sides = [found.filter(pl.col("z") > 0).select(shown)]
        if len(self.groups) == 2 and found["against"].is_in(self.groups["group"].implode()).all():
            mirrored = found.filter(pl.col("z") < 0).with_columns(
                -pl.col("log_odds", "z"),
                group="against",
                users="against_users",
                count="against_count",
                low=-pl.col("high"),
                high=-pl.col("low"),
            )
            sides.insert(0, mirrored.select(shown).sort("z", "word", descending=[True, False]))
        return pl.concat(sides).group_by("group", maintain_order=True).head(limit)
