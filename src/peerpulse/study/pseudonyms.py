"""Replacing identities in a batch of posts, and putting them back for the key's holder."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import cast

import polars as pl

from peerpulse.sources.columns import is_account_column
from peerpulse.sources.ids import ID_COLUMNS, PLATFORM_ID
from peerpulse.study import identifiers as patterns
from peerpulse.study.key import PSEUDONYM, Pseudonyms
from peerpulse.text.markup import DOSE_RATES

_HANDLED = {*ID_COLUMNS, "author", "text", "quoted", "author_role"}
_NEVER_PERSONAL = {
    "platform",
    "language",
    "score",
    "position",
    "is_bot",
    "is_moderator",
}  # if a platform's reader filled it
_PROFILE_IN_ADDRESS = re.compile(patterns.PROFILE, re.IGNORECASE)  # as in a web archive's
_WRITTEN_ADDRESS = re.compile(patterns.ADDRESS.replace("https?://", r"(?:https?://|\bwww\.)"), re.IGNORECASE)
_EMAIL_IN_ADDRESS = re.compile(patterns.EMAIL.replace("@", "(?:@|%40)"), re.IGNORECASE)
# Between them these find every text that `_identities` would change, and Polars finds them cheaply.
_PROFILE = patterns.PROFILE.replace(r"\b", r"(?-u:\b)")  # Polars is slow at the edges of Unicode words
_IN_A_WORD = rf"(?i)@|%40|(?-u:\b)u/|did:|{_PROFILE}"
_LONG_NUMBER = r"[0-9](?:[ .()-]{0,2}[0-9]){7}"


@cache
def _identities(platform: str | None) -> re.Pattern[str]:
    handles = {"x": patterns.X_HANDLE, "bluesky": patterns.SITE_HANDLE, "mastodon": patterns.SITE_HANDLE}
    kinds = {
        "profile": patterns.PROFILE,
        "address": patterns.ADDRESS,
        "email": patterns.EMAIL,
        "did": f"@?{patterns.DID}",
        "handle": f"{handles[platform]}|{patterns.HANDLE}" if platform in handles else patterns.HANDLE,
        "redditor": patterns.REDDITOR,
        "phone": patterns.PHONE,
    }
    named = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
    return re.compile(f"{named}|(?P<call>{patterns.CALL_WORD})(?P<bare>{patterns.BARE_PHONE})", re.IGNORECASE)


@dataclass(frozen=True)
class Treatment:
    """What the batches of one file have shown so far, so that each column is treated alike in all of them."""

    platform: str | None = None
    ids_name_people: bool | None = None
    account_columns: frozenset[str] = frozenset()

    def after(self, posts: pl.DataFrame) -> "Treatment":
        if posts.is_empty():
            return self
        authors, known = posts["author"], self
        if self.ids_name_people is None:
            platform = cast(str | None, posts["id"].str.extract(f"({PLATFORM_ID})").str.strip_suffix(":").max())
            named = (_mostly(_holds_author(posts[name], authors)) for name in ID_COLUMNS)
            known = Treatment(platform, not platform and any(named))
        others = known.other_columns(posts)
        accounts = {name for name in others if is_account_column(name)}
        if not known.platform:
            names = authors.filter(authors.str.contains(r"\D")).unique().str.to_lowercase().implode()
            accounts.update(name for name in others if _mostly(posts[name].str.to_lowercase().is_in(names)))
        return replace(known, account_columns=known.account_columns | accounts)

    def other_columns(self, posts: pl.DataFrame) -> list[str]:
        left = _HANDLED | _NEVER_PERSONAL if self.platform else _HANDLED
        return [name for name, kind in posts.schema.items() if kind == pl.String and name not in left]


def pseudonymise(posts: pl.DataFrame, treatment: Treatment, key: Pseudonyms) -> pl.DataFrame:
    """`treatment` has seen these posts."""
    return posts if posts.is_empty() else _Pseudonymiser(treatment, key)(posts)


class _Pseudonymiser:
    def __init__(self, treatment: Treatment, key: Pseudonyms) -> None:
        self._treatment, self._platform, self._key, self._account = treatment, treatment.platform, key, key.account

    def __call__(self, posts: pl.DataFrame) -> pl.DataFrame:
        authors, others = posts["author"], self._treatment.other_columns(posts)
        posts = self._without_own_sites(posts)
        return posts.with_columns(
            *(self._ids(posts[name]) for name in ID_COLUMNS),
            *(self._other(posts[name], authors) for name in others),
            author=_mapped(authors, self._account),
            text=self._scrub(posts["text"]),
            quoted=self._scrub(posts["quoted"]),
            links=pl.col("links").list.filter(~pl.element().str.contains(f"(?i){_PROFILE}|@|%40|did(:|%3A)")),
        )

    def _without_own_sites(self, posts: pl.DataFrame) -> pl.DataFrame:
        """A link that spells out its poster's account, such as one to their blog, is as good as a profile link."""
        names = posts["author"].str.extract(r"^([^@]{5,}?)(?:@.*|\.bsky\.social)?$")
        places = _holds_author(posts["links"].list.join(" "), names).arg_true()
        if places.is_empty():
            return posts
        texts, links = [], []
        for name, text, addresses in zip(names.gather(places), *posts[places].select("text", "links"), strict=True):
            own = _as_word(name)

            def hide(at: re.Match[str], own: re.Pattern[str] = own) -> str:
                return self._key.pseudonym("profile", at[0].lower(), at[0]) if own.search(at[0]) else at[0]

            texts.append(_WRITTEN_ADDRESS.sub(hide, text))
            links.append(" ".join(address for address in addresses if not own.search(address)))
        joined = posts["links"].list.join(" ").scatter(places, pl.Series(links, dtype=pl.String))
        text_column = posts["text"].clone().scatter(places, pl.Series(texts, dtype=pl.String))
        return posts.with_columns(text=text_column, links=joined.str.extract_all(r"[^ ]+"))

    def _ids(self, ids: pl.Series) -> pl.Series:
        def hide(value: str) -> str:
            platform = match[0] if (match := re.match(PLATFORM_ID, value)) else ""
            return platform + self._key.pseudonym("post", value[len(platform) :])

        if self._treatment.ids_name_people:
            return _mapped(ids, hide)
        # The same id must get the same treatment as a post's own, as a parent and as a thread.
        naming = f"(?i)@|^at://|^bluesky:(?:did:|[^/]*\\.)|^mastodon:[a-z]+:|{_PROFILE}"
        return _mapped_where(ids, ids.str.contains(naming), hide)

    def _other(self, values: pl.Series, authors: pl.Series) -> pl.Series:
        if values.name in self._treatment.account_columns:
            return _mapped(values, self._account)
        if values.name != "community" or not self._platform:
            places = _holds_author(values, authors).arg_true()
            rewritten = [
                _as_word(author).sub(self._account(author), value)
                for value, author in zip(values.gather(places), authors.gather(places), strict=True)
            ]
            values = values.clone().scatter(places, pl.Series(rewritten, dtype=pl.String))
        # A cell that is only digits is an id or a measurement; a column of phone numbers is found by its name.
        return self._scrub(values.set(~values.str.contains(r"\D"), None)).fill_null(values)

    def _scrub(self, texts: pl.Series) -> pl.Series:
        """Only a phone number spans a space. In any other text, just the suspect words go through Python."""
        whole = texts.str.contains(_LONG_NUMBER)
        outside_addresses = texts.filter(whole).str.replace_all(patterns.ADDRESS, "/").str.contains(_LONG_NUMBER)
        whole = whole.scatter(whole.arg_true(), outside_addresses)
        places = (texts.str.contains(_IN_A_WORD) & ~whole).arg_true()
        texts = _mapped_where(texts, whole, self._scrub_one)
        if places.is_empty():
            return texts
        words = texts.gather(places).str.split(" ").to_frame("word").with_row_index().explode("word")
        words = words.with_columns(
            _mapped_where(words["word"], words["word"].str.contains(_IN_A_WORD), self._scrub_one)
        )
        joined = words.group_by("index", maintain_order=True).agg("word")["word"].list.join(" ")
        return texts.clone().scatter(places, joined)

    def _scrub_one(self, text: str) -> str:
        return _identities(self._platform).sub(self._replacement, text)

    def _replacement(self, match: re.Match[str]) -> str:
        found = match[match.lastgroup or 0]
        match match.lastgroup:
            case "address":
                found = _PROFILE_IN_ADDRESS.sub(lambda at: self._key.pseudonym("profile", at[0].lower(), at[0]), found)
                found = re.sub(patterns.DID, lambda did: self._account(did[0]), found)
                return _EMAIL_IN_ADDRESS.sub(lambda email: self._key.pseudonym("email", email[0].lower()), found)
            case "redditor" if found.lower() in DOSE_RATES:
                return found
            case "handle" | "redditor" | "did":
                mark = "u/" if match.lastgroup == "redditor" else "@" * found.startswith("@")
                name = found[len(mark) :].replace("\\_", "_")
                return mark + (name if re.fullmatch(PSEUDONYM, name) else self._account(name))
            case "phone" | "bare":
                return (match["call"] or "") + self._key.pseudonym("phone", re.sub(r"\D", "", found), found)
            case kind:
                return self._key.pseudonym(str(kind), found.lower(), found)


def reveal(frame: pl.DataFrame, identities: dict[str, str]) -> pl.DataFrame:
    """Put identities back wherever a text column has a pseudonym."""

    def restore(text: str) -> str:
        return re.sub(PSEUDONYM, lambda match: identities.get(match[0], match[0]), text)

    texts = [frame[name] for name, kind in frame.schema.items() if kind == pl.String]
    return frame.with_columns(_mapped_where(column, column.str.contains(PSEUDONYM), restore) for column in texts)


def _holds_author(values: pl.Series, authors: pl.Series) -> pl.Series:
    """Null where it cannot be told: a short or numeric account name turns up inside other things by chance."""
    usable = authors.str.contains(r"\D") & (authors.str.len_bytes() >= 3)
    pairs = pl.DataFrame({"value": values, "author": authors}).select(pl.all().str.to_lowercase())
    return pairs.select(pl.when(usable).then(pl.col("value").str.contains(pl.col("author"), literal=True))).to_series()


def _as_word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<![^\W_]){re.escape(name)}(?![^\W_])")


def _mostly(flags: pl.Series) -> bool:
    return 2 * flags.sum() > flags.count()


def _mapped(values: pl.Series, change: Callable[[str], str]) -> pl.Series:
    distinct = values.drop_nulls().unique(maintain_order=True)
    return values.replace(distinct, pl.Series([change(value) for value in distinct.to_list()], dtype=pl.String))


def _mapped_where(values: pl.Series, chosen: pl.Series, change: Callable[[str], str]) -> pl.Series:
    places = chosen.arg_true()
    return values.clone().scatter(places, _mapped(values.gather(places), change)) if len(places) else values
