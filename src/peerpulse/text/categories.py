"""Count the words of each dictionary category in texts.

A word takes the categories of its most specific entry: the word itself, or else the longest stem with a wildcard.
A phrase counts once, in place of its words; of phrases that overlap, the first and then the longest is taken.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse

from peerpulse.text.characters import straighten_quotes
from peerpulse.text.dictionaries import Dictionary, load_dictionary
from peerpulse.text.normalise import Normaliser

_CLEANING = ("retweets", "html", "markdown", "drop-urls", "drop-mentions")
_WORD = r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}]|'\p{L}|[.,][0-9])*"
_MARK = r"[^\s\x{FE0F}]"
_CHUNK_BYTES = 4_000_000


@dataclass(frozen=True)
class Counts:
    """For each text: its number of `words` and of `exclamations`, and a row of `categories`."""

    words: np.ndarray
    exclamations: np.ndarray
    categories: np.ndarray


class CategoryCounter:
    """Counts by the open dictionary unless given another.

    >>> CategoryCounter().rates(pl.Series(["My mum passed away"]))["family", "death"].row(0)
    (25.0, 25.0)
    """

    def __init__(self, dictionary: Dictionary | None = None) -> None:
        self.dictionary = dictionary or load_dictionary()
        self._normaliser = Normaliser(steps=_CLEANING)
        listed = sorted(self.dictionary.entries.items())
        cells = [(entry, category) for entry, (_, categories) in enumerate(listed) for category in categories]
        shape = (len(listed), len(self.dictionary.categories))
        self._categories = sparse.csr_array((np.ones(len(cells), np.int32), tuple(np.array(cells).T)), shape)
        # Entries are cut as texts are, so ":)" and "in-law" are phrases. `fixed` says how specific an entry is.
        patterns = _folded(pl.Series([entry for entry, _ in listed])).str.extract_all(rf"{_WORD}\*?|{_MARK}")
        pattern = pl.col("pattern")
        self._patterns = (
            pl.DataFrame({"whole": patterns, "pattern": patterns, "length": patterns.list.len()})
            .with_row_index("entry")
            .explode("pattern")
            .with_columns(place=pl.int_range(pl.len()).over("entry"), wild=pattern.str.contains(r".\*$"))
            .with_columns(stem=pl.when("wild").then(pattern.str.head(-1)).otherwise(pattern))
            .with_columns(fixed=(pl.col("stem").str.len_chars() + ~pl.col("wild")).sum().over("entry"))
            .with_columns(longer=pl.col("whole").list.head(pl.col("place") + 1).list.join(" ").rank("dense"))
            .with_columns(prefix=pl.col("longer").shift(fill_value=0).over("entry"))
            .drop("whole", "pattern")
        )

    def count(self, texts: pl.Series) -> Counts:
        """A text's counts never depend on the other texts. A null has no words."""
        chunk = np.cumsum(texts.str.len_bytes().fill_null(0).to_numpy() + 20, dtype=np.int64) // _CHUNK_BYTES
        edges = [0, *(np.flatnonzero(np.diff(chunk)) + 1).tolist(), len(texts)]
        parts = [self._count(texts[start:end]) for start, end in pairwise(edges)]
        return Counts(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def rates(self, texts: pl.Series) -> pl.DataFrame:
        """A column per category, in per cent of each text's words; 0 for a text without words."""
        counts = self.count(texts)
        rates = 100 * counts.categories / np.maximum(counts.words, 1)[:, None]
        return pl.DataFrame(rates, list(self.dictionary.categories), orient="row")

    def _count(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cut = _folded(self._normaliser(texts)).str.extract_all(f"{_WORD}|{_MARK}")
        rows = np.repeat(np.arange(len(texts)), cut.list.len().to_numpy())
        flat = cut.explode().drop_nulls()
        distinct = flat.unique().alias("token")
        tokens = flat.cast(pl.Enum(distinct)).to_physical().to_numpy()
        matches = self._matches(distinct)

        single = matches.filter(length=1).sort("fixed", "entry").unique("id", keep="last")
        entry_of = np.full(len(distinct), -1)
        entry_of[single["id"].to_numpy()] = single["entry"].to_numpy()
        entries = entry_of[tokens]
        free = 0
        for start, length, entry in _phrases(tokens, rows, matches.filter(pl.col("length") > 1)).iter_rows():
            if start >= free:
                free = start + length
                entries[start:free] = -1
                entries[start] = entry

        found = entries >= 0
        shape = (len(texts), self._categories.shape[0])
        uses = sparse.csr_array((np.ones(found.sum(), np.int32), (rows[found], entries[found])), shape)
        words, marks = (
            np.bincount(rows[kind.to_numpy()[tokens]], minlength=len(texts))
            for kind in (distinct.str.contains(r"^[\p{L}\p{N}]"), distinct == "!")
        )
        return words, marks, (uses @ self._categories).toarray()

    def _matches(self, distinct: pl.Series) -> pl.DataFrame:
        """Each distinct token's `id` beside every pattern that it fits."""
        token = pl.col("token")
        tokens = distinct.to_frame().with_row_index("id")
        # "mum's" is a use of "mum", unless the dictionary lists it, as it may "he's".
        listed = token.is_in(self._patterns.filter(~pl.col("wild"))["stem"].implode())
        whole = tokens.select(
            "id", stem=pl.when(listed).then(token).otherwise(token.str.strip_suffix("'s")), wild=False
        )
        lengths = self._patterns.filter("wild")["stem"].str.len_chars().unique()
        starts = [
            tokens.filter(token.str.len_chars() >= length).select("id", stem=token.str.head(length), wild=True)
            for length in lengths
        ]
        return pl.concat([whole, *starts]).join(self._patterns, on=["stem", "wild"])


def _folded(texts: pl.Series) -> pl.Series:
    return straighten_quotes(texts).str.normalize("NFC").str.to_lowercase()


def _phrases(tokens: np.ndarray, rows: np.ndarray, matches: pl.DataFrame) -> pl.DataFrame:
    """Every `start`, `length` and `entry` at which a phrase fits, in order of precedence.

    Phrases that begin alike share a `prefix`, so a common first word costs one row however many phrases it begins.
    """
    found = [pl.DataFrame(schema={"start": pl.Int64, "length": pl.UInt32, "entry": pl.UInt32, "fixed": pl.UInt32})]
    starts = np.flatnonzero(np.isin(tokens, matches.filter(place=0)["id"].to_numpy()))
    alive = pl.DataFrame({"start": starts, "prefix": np.zeros(len(starts), np.uint32)})
    place = 0
    while len(alive):
        start = alive["start"].to_numpy()
        at = np.minimum(start + place, len(tokens) - 1)
        alive = alive.with_columns(id=pl.Series(tokens[at], dtype=pl.UInt32))
        alive = alive.filter((at == start + place) & (rows[at] == rows[start]))
        steps = matches.filter(place=place)
        found.append(alive.join(steps.filter(length=place + 1), on=["prefix", "id"]).select(found[0].columns))
        onward = steps.filter(pl.col("length") > place + 1).select("prefix", "id", "longer").unique()
        alive = alive.join(onward, on=["prefix", "id"]).select("start", prefix="longer")
        place += 1
    ordered = pl.concat(found).sort("start", "length", "fixed", "entry", descending=[False, True, True, True])
    return ordered.drop("fixed")
