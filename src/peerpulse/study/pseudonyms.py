"""Replacing identities in a batch of posts, and putting them back for the key's holder."""

import re
from collections.abc import Callable

import polars as pl

from peerpulse.sources.columns import is_account_column
from peerpulse.sources.ids import ID_COLUMNS
from peerpulse.study import identifiers as patterns
from peerpulse.study.key import PSEUDONYM, Key

_HANDLED = {*ID_COLUMNS, "author", "text", "quoted", "author_role"}
_KINDS = {
    "profile": patterns.PROFILE,
    "address": patterns.ADDRESS,
    "email": patterns.EMAIL,
    "handle": patterns.HANDLE,
    "redditor": patterns.REDDITOR,
    "phone": patterns.PHONE,
}
_ANY = re.compile(
    "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items())
    + f"|(?P<call>{patterns.CALL_WORD})(?P<bare>{patterns.BARE_PHONE})",
    re.IGNORECASE,
)
_EMAIL_IN_ADDRESS = re.compile(patterns.EMAIL.replace("@", "(?:@|%40)"), re.IGNORECASE)
# Cheap for Polars to find, and present in every match of `_ANY` that leads to a change.
_SUSPECT = r"(?i)@|u/|://|www\.|\.(?:com|me|app)/|[0-9](?:[ .()-]{0,2}[0-9]){7}"


class Pseudonymiser:
    """Serves the batches of one file, and treats each column alike in all of them."""

    def __init__(self, key: Key) -> None:
        self._key = key
        self._account_columns: set[str] = set()
        self._ids_name_people: bool | None = None

    def __call__(self, posts: pl.DataFrame) -> pl.DataFrame:
        if posts.is_empty():
            return posts
        authors = posts["author"]
        if self._ids_name_people is None:
            self._ids_name_people = any(_mostly(_holds_author(posts[name], authors)) for name in ID_COLUMNS)
        others = [name for name, kind in posts.schema.items() if kind == pl.String and name not in _HANDLED]
        names = authors.filter(authors.str.contains(r"\D")).unique().str.to_lowercase().implode()
        self._account_columns.update(
            name for name in others if is_account_column(name) or _mostly(posts[name].str.to_lowercase().is_in(names))
        )
        return posts.with_columns(
            *(self._ids(posts[name]) for name in ID_COLUMNS),
            *(self._other(posts[name], authors) for name in others),
            author=_mapped(authors, self._key.account),
            text=self._scrub(posts["text"]),
            quoted=self._scrub(posts["quoted"]),
            links=pl.col("links").list.filter(~pl.element().str.contains(f"(?i)^(?:{patterns.PROFILE})|@|%40")),
        )

    def _ids(self, ids: pl.Series) -> pl.Series:
        def hide(value: str) -> str:
            return self._key.pseudonym("post", value)

        if self._ids_name_people:
            return _mapped(ids, hide)
        # The same id must get the same treatment as a post's own, as a parent and as a thread.
        return _mapped_where(ids, ids.str.contains(f"(?i)@|^at://|{patterns.PROFILE}"), hide)

    def _other(self, values: pl.Series, authors: pl.Series) -> pl.Series:
        if values.name in self._account_columns:
            return _mapped(values, self._key.account)
        places = _holds_author(values, authors).arg_true()
        rewritten = [
            re.sub(rf"(?i)(?<![^\W_]){re.escape(author)}(?![^\W_])", self._key.account(author), value)
            for value, author in zip(values.gather(places), authors.gather(places), strict=True)
        ]
        values = values.clone().scatter(places, pl.Series(rewritten, dtype=pl.String))
        # A cell that is only digits is an id or a measurement; a column of phone numbers is found by its name.
        return _mapped_where(values, values.str.contains(_SUSPECT) & values.str.contains(r"\D"), self._scrub_one)

    def _scrub(self, texts: pl.Series) -> pl.Series:
        return _mapped_where(texts, texts.str.contains(_SUSPECT), self._scrub_one)

    def _scrub_one(self, text: str) -> str:
        return _ANY.sub(self._replacement, text)

    def _replacement(self, match: re.Match[str]) -> str:
        found = match[match.lastgroup or 0]
        match match.lastgroup:
            case "address":
                return _EMAIL_IN_ADDRESS.sub(lambda email: self._key.pseudonym("email", email[0].lower()), found)
            case "handle" | "redditor":
                mark = "@" if match.lastgroup == "handle" else "u/"
                name = found[len(mark) :]
                return mark + (name if re.fullmatch(PSEUDONYM, name) else self._key.account(name))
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


def _mostly(flags: pl.Series) -> bool:
    return 2 * flags.sum() > flags.count()


def _mapped(values: pl.Series, change: Callable[[str], str]) -> pl.Series:
    distinct = values.drop_nulls().unique(maintain_order=True)
    return values.replace(distinct, pl.Series([change(value) for value in distinct.to_list()], dtype=pl.String))


def _mapped_where(values: pl.Series, chosen: pl.Series, change: Callable[[str], str]) -> pl.Series:
    places = chosen.arg_true()
    return values.clone().scatter(places, _mapped(values.gather(places), change)) if len(places) else values
