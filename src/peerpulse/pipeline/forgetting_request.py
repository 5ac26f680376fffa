"""From the names, ids and date that someone gives, to what the study calls them."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.pipeline.deaths_members import subjects_of
from peerpulse.sources.filters import period
from peerpulse.sources.ids import PLATFORM_ID
from peerpulse.study import forgetting
from peerpulse.study.blocklist import Blocklist
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import Key, keeps_identities, key_path
from peerpulse.text.accounts import account


@dataclass(frozen=True)
class Request:
    """Accounts and ids as the study holds them, and a time in ISO form. A post goes if any one of them says so."""

    accounts: list[str]
    posts: list[str]
    before: str | None

    @property
    def by_account(self) -> pl.Expr:
        return account(pl.col("author")).is_in(pl.Series(self.accounts, dtype=pl.String).implode()).fill_null(False)

    @property
    def by_id(self) -> pl.Expr:
        return pl.col("id").is_in(pl.Series(self.posts, dtype=pl.String).implode())

    @property
    def by_date(self) -> pl.Expr:
        return pl.col("time").lt(datetime.fromisoformat(self.before)).fill_null(False) if self.before else pl.lit(False)

    @property
    def chosen(self) -> pl.Expr:
        return self.by_account | self.by_id | self.by_date


def resolve(folder: StudyFolder, authors: Sequence[str], posts: Sequence[str], before: str | date | None) -> Request:
    """A name that the study never met is an error, since a typo would otherwise pass for a deletion."""
    if not (authors or posts or before):
        raise PeerpulseError("Say what to forget: --author NAME, --post ID, --posts FILE or --before DATE.")
    if not all(name.strip("@/ ") for name in (*authors, *posts)):
        raise PeerpulseError("An author or id to forget is empty.")
    start = period("--before", before)[0].isoformat() if before else None
    accounts = subjects_of(folder, authors)
    for name, stored in zip(authors, accounts, strict=True):
        if not _is_known(folder, name, stored):
            raise PeerpulseError(f"The study has no post by or to {name!r}. Give an account's name or its pseudonym.")
    return Request(sorted(set(accounts)), _stored_ids(folder, posts) if posts else [], start)


def _is_known(folder: StudyFolder, name: str, stored: str) -> bool:
    if Blocklist(folder).holds(pl.Series([stored])).item() or forgetting.identities_of(folder, [stored]):
        return True
    mentioned = pl.col("text").str.contains(rf"(?i)(?:@|\bu/){pl.escape_regex(stored)}(?:\W|$)")
    if not folder.scan("posts").filter(Request([stored], [], None).by_account | mentioned).head(1).collect().is_empty():
        return True
    if keeps_identities(folder):
        records = folder.scan("rejected").collect()["record"].to_list() if folder.has("rejected") else []
    else:
        records = [record for *_, record in Key(folder).rejected()] if key_path(folder).is_file() else []
    word = re.compile(rf"(?<!\w){re.escape(name.strip('@ ').removeprefix('u/'))}(?!\w)", re.IGNORECASE)
    return any(word.search(record or "") for record in records)


def _stored_ids(folder: StudyFolder, given: Sequence[str]) -> list[str]:
    """An id may be given as exported, or as its platform spells it. A platform's list names other posts too."""
    spellings = {name: name for name in given}
    if key_path(folder).is_file():
        key = Key(folder)
        spellings |= {key.pseudonym("post", re.sub(PLATFORM_ID, "", name)): name for name in given}
    wanted, bare = pl.Series(list(spellings)).implode(), pl.col("id").str.replace(PLATFORM_ID, "")
    found = folder.scan("posts").select("id", bare=bare).filter(pl.any_horizontal(pl.all().is_in(wanted))).collect()
    missing = sorted(set(given) - {spellings.get(each) for each in (*found["id"], *found["bare"])})
    if found.is_empty() and not forgetting.log(folder):  # or else they may have been forgotten already
        raise PeerpulseError(f"No post has the id {missing[0]!r}. Take ids from `peerpulse export posts`.")
    if missing:
        message = f"{len(missing):,} id(s), such as {missing[0]!r}, are not in the study, and are passed over."
        warnings.warn(message, PeerpulseWarning, stacklevel=2)
    return found["id"].to_list()
