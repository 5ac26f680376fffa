"""What counts as a word in the search index. Posts and queries are folded by the same expression."""

from collections.abc import Sequence

import polars as pl

# SQLite's `ascii` tokeniser cuts at every ASCII character that is no letter or digit, and keeps all others.
TOKEN = r"[a-z0-9[^\x00-\x7f]]+"
# Folding removes this sign, so no word can be taken for a tag.
TAG = "§"
_WORD = r"[\p{L}\p{N}](?:['’]?[\p{L}\p{N}\p{M}])*"


def folded(text: pl.Expr) -> pl.Expr:
    """Without letter case and accents, and with a space for each symbol outside ASCII or spelt as `&amp;` is."""
    bare = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"\p{M}", "")
    return bare.str.replace_all(r"[^\x01-\x7f\p{L}\p{N}]|&(?:amp|lt|gt|quot|apos|nbsp|#x?[0-9a-f]{1,6});", " ")


def tokens(texts: Sequence[str]) -> list[list[str]]:
    found = pl.select(folded(pl.lit(pl.Series(texts, dtype=pl.String))).str.extract_all(TOKEN))
    return found.to_series().to_list()


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where the words are, as a person would count them: "don't" is one word, and two tokens."""
    spans, end = [], 0
    for word in pl.Series([text]).str.extract_all(_WORD).item():
        start = text.index(word, end)
        end = start + len(word)
        spans.append((start, end))
    return spans


def phrase(words: Sequence[str]) -> str:
    """Tokens hold no quotation mark, so FTS5 reads this as one phrase whatever was typed."""
    return f'"{" ".join(words)}"'
