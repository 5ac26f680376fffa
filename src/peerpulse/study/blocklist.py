"""Keeping what was forgotten from being imported again, by digests that cannot be read back."""

import hashlib
from datetime import datetime
from functools import cached_property

import polars as pl

from peerpulse.frames import picked
from peerpulse.sources.columns import is_account_column
from peerpulse.sources.ids import ID_COLUMNS
from peerpulse.study import forgetting
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import PSEUDONYM
from peerpulse.study.mentions import GAP, Names
from peerpulse.text.accounts import account

TABLE = "blocklist"

# An import may lengthen an id to keep it apart from another file's.
_ID = pl.col("id").str.replace(r"(?:~[0-9a-f]+)+$", "")
# Two forums may number their posts alike, so an id never blocks alone. The text serves once an account is deleted.
_POST = [pl.concat_str(pl.lit(other), _ID, other, separator="\0").alias(other) for other in ("author", "text")]
_MENTION = rf"{PSEUDONYM}|(?:@|(?-u:\b)u/)[\w.@\\-]*\w"


class Blocklist:
    """Make it inside `folder.writing()`, before any part of posts is replaced."""

    def __init__(self, folder: StudyFolder) -> None:
        self._folder, self._salt = folder, folder.catalogue.setting("study").encode()
        self._parts, acts = folder.catalogue.parts("posts"), forgetting.log(folder)
        self.in_force = bool(acts)
        self._before = max((datetime.fromisoformat(act["before"]) for act in acts if act["before"]), default=None)

    def of_accounts(self, accounts: pl.Series) -> pl.Series:
        return self._digests("account\0" + accounts)

    def of_posts(self, posts: pl.DataFrame) -> pl.Series:
        return self._digests(pl.concat(posts.select(_POST).iter_columns()).drop_nulls())

    def holds(self, accounts: pl.Series) -> pl.Series:
        return self.of_accounts(accounts).is_in(self._blocked)

    def screen(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The posts that may enter, without the forgotten accounts that they mention."""
        if not self.in_force or posts.is_empty():
            return posts
        names = Names(self._named_in(posts))
        blocked = [self._digests(each).is_in(self._blocked) for each in posts.select(_POST)]
        blocked.append(self.holds(posts.select(account(pl.col("author"))).to_series()))
        if self._before:
            blocked.append(posts["time"] < self._before)
        kept = posts.filter(*(~each.fill_null(False) for each in blocked))
        return names.out_of_posts(self._as_edited(kept))

    @cached_property
    def _blocked(self) -> pl.Series:
        stored = self._folder.scan(TABLE).collect().to_series() if self.in_force else pl.Series(dtype=pl.UInt64)
        return stored.implode()

    @cached_property
    def _edited(self) -> pl.DataFrame:
        if not self._parts:
            return pl.DataFrame()
        has_gap = pl.any_horizontal(pl.col(pl.String).str.contains(GAP, literal=True))
        return picked(self._folder.scan_parts(self._parts).filter(has_gap))

    def _as_edited(self, posts: pl.DataFrame) -> pl.DataFrame:
        """A post that lost a quote or a name comes in as the study holds it, and so counts as a repeat."""
        if self._edited.is_empty():
            return posts
        arriving = posts.select(_ID, "author", arrived="text").with_row_index("_row")
        pieces, arrived = pl.col("text").str.split(GAP), pl.col("arrived")
        same = arriving.join(self._edited.with_columns(_ID), on=["id", "author"], nulls_equal=True).filter(
            arrived.str.starts_with(pieces.list.first()), arrived.str.ends_with(pieces.list.last())
        )
        columns = [name for name in posts.columns if name in self._edited and name not in ID_COLUMNS]
        stored = same.unique("_row").select("_row", pl.selectors.by_name(columns))
        return posts.with_row_index("_row").update(stored, on="_row").drop("_row")

    def _named_in(self, posts: pl.DataFrame) -> list[str]:
        texts = list(posts.select(pl.col(pl.String)))
        mentions = [column.str.extract_all(_MENTION).explode() for column in texts]
        cells = [column for column in texts if is_account_column(column.name)]
        spelt = pl.concat([*mentions, *cells]).drop_nulls().unique().str.replace_all("\\_", "_", literal=True)
        accounts = pl.select(account(pl.lit(spelt))).to_series()
        return accounts.filter(self.holds(accounts)).to_list()

    def _digests(self, values: pl.Series) -> pl.Series:
        """Studies store these: the recipe must never change."""
        digests = [
            value and hashlib.blake2b(value, key=self._salt, digest_size=8).digest()
            for value in values.cast(pl.Binary).to_list()
        ]
        return pl.Series("digest", digests, pl.Binary).bin.reinterpret(dtype=pl.UInt64)
