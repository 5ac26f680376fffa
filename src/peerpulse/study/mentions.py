"""Taking accounts' names out of other people's texts."""

import re
from collections.abc import Iterable
from functools import cached_property

import polars as pl

from peerpulse.sources.columns import is_account_column
from peerpulse.study import identifiers
from peerpulse.text.drugs import is_drug
from peerpulse.text.words import lexicon

#: What stands where something was taken out. It holds no word, so no analysis counts it.
GAP = "[…]"

_ADDRESS = re.compile(f"(?P<profile>{identifiers.PROFILE})|{identifiers.ADDRESS}|{identifiers.EMAIL}", re.IGNORECASE)
_SHORTEST_NAME = 4


class Names:
    """Pseudonyms, accounts and display names. One that is also a word, like `hope`, counts only where it is marked."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted({name.lower() for name in names} - {"", GAP})

    @cached_property
    def _plain(self) -> list[str]:
        # People call sam@example.social, or sam.bsky.social, by the first part.
        names = {*self._names, *(re.sub(r"@.*|\.bsky\.social$", "", name) for name in self._names)}
        words = set(lexicon()["word"].str.to_lowercase()) if names else set()
        usable = [name for name in names if len(name) >= _SHORTEST_NAME and re.search(r"[^\W\d_]", name)]
        return [name for name in usable if name not in words and not is_drug(name)]

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        marked = rf"(?:@|\bu/){_either(self._names)}(?![.@-]?\w)"
        return re.compile(rf"{marked}|(?:@|\bu/|(?<!\w)){_either(self._plain)}(?!\w)", re.IGNORECASE)

    @cached_property
    def _plain_inside(self) -> re.Pattern[str]:
        return _inside(self._plain)

    @cached_property
    def _any_inside(self) -> re.Pattern[str]:
        return _inside(self._names)

    def are_in(self, address: str) -> bool:
        """For a query, an id or a profile's address, where even an ordinary word is taken for the name."""
        return bool(self._any_inside.search(address))

    def out_of_file_name(self, name: str) -> str:
        return self._plain_inside.sub(GAP, name)

    def out_of_text(self, text: str) -> str:
        return self._mention.sub(GAP, _ADDRESS.sub(self._address, text))

    def out_of(self, texts: pl.Series) -> pl.Series:
        if not self._names or (places := self._suspects(texts)).is_empty():
            return texts
        whole = self._names if is_account_column(texts.name) else []
        cleaned = [GAP if text.lower() in whole else self.out_of_text(text) for text in texts.gather(places)]
        return texts.clone().scatter(places, pl.Series(cleaned, dtype=pl.String))

    def out_of_posts(self, posts: pl.DataFrame) -> pl.DataFrame:
        """A post's own `id` and `author` never change. An address that holds a name is no longer one of its links."""
        texts = posts.select(pl.col(pl.String).exclude("id", "author"))
        links = posts["links"].explode().drop_nulls().unique()
        naming = links.filter(self.out_of(links) != links).implode()
        kept = pl.col("links").list.filter(~pl.element().is_in(naming))
        return posts.with_columns(*map(self.out_of, texts), kept)

    def _suspects(self, texts: pl.Series) -> pl.Series:
        names = {*self._names, *self._plain}
        spellings = [*names, *(name.replace("_", "\\_") for name in names)]
        return texts.str.to_lowercase().str.contains_any(spellings).arg_true()

    def _address(self, found: re.Match[str]) -> str:
        names = self._any_inside if found["profile"] else self._plain_inside
        return GAP if names.search(found[0]) else found[0]


def _either(names: list[str]) -> str:
    """Longest first, and with the backslash that Markdown may put before an underscore. No names match nothing."""
    spelt = (re.escape(name).replace("_", r"\\?_") for name in sorted(names, key=len, reverse=True))
    return f"(?:{'|'.join(spelt) or '(?!)'})"


def _inside(names: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_]){_either(names)}(?![^\W_])", re.IGNORECASE)
