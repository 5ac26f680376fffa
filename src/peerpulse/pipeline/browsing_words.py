"""What counts as a word in the search index. Posts and queries are folded by the same expression."""

import sqlite3
from collections.abc import Sequence
from itertools import pairwise
from zlib import crc32

import polars as pl

# SQLite's `ascii` tokeniser cuts at every ASCII character that is no letter or digit, and keeps all others.
TOKEN = r"[a-z0-9[^\x00-\x7f]]+"
# Folding removes this sign, so no word can be taken for a tag.
TAG = "§"
# Neighbouring words are indexed as one of a fixed number of tokens, so that pairs do not swell the vocabulary.
PAIR, _PAIR_TOKENS, _PAIR_MIXER = TAG * 2, 2**17, 1_000_003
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


def pair_tokens(texts: pl.Series) -> pl.Series:
    """For each folded text, the tokens of its neighbouring words, as `phrase` seeks them."""
    words = texts.str.extract_all(TOKEN).to_frame("word").with_row_index("row").explode("word").drop_nulls()
    distinct = words["word"].unique()
    codes = distinct.to_frame().with_columns(
        code=pl.Series([crc32(word.encode()) for word in distinct], dtype=pl.Int64)
    )
    pairs = (
        words.join(codes, on="word", maintain_order="left")
        .with_columns(pair=(pl.col("code") * _PAIR_MIXER + pl.col("code").shift(-1)) % _PAIR_TOKENS)
        .filter(pl.col("row") == pl.col("row").shift(-1))
        .group_by("row", maintain_order=True)
        .agg(pair=PAIR + pl.col("pair").cast(pl.String))
    )
    return pl.repeat("", len(texts), eager=True).scatter(pairs["row"], pairs["pair"].list.join(" "))


def phrase(words: Sequence[str], *, prefix: bool = False) -> str:
    """An FTS5 expression, whatever was typed, since tokens hold no quotation mark. With `prefix` the last may go on.

    A pair is far rarer than its words, so the pairs skip most posts. The phrase itself then decides.
    """
    pairs = _pairs(words[:-1] if prefix else words)
    whole = f'"{" ".join(words)}"{"*" * prefix}'
    return f"({' AND '.join([*pairs, whole])})" if pairs else whole


def is_ruled_out(database: sqlite3.Connection, words: Sequence[str]) -> bool:
    """Whether no post has all the phrase's pairs. Asking this is much quicker than stepping through its words too."""
    pairs = " AND ".join(_pairs(words))
    return bool(pairs) and not database.execute("SELECT 1 FROM search(?) LIMIT 1", [pairs]).fetchall()


def _pairs(words: Sequence[str]) -> list[str]:
    codes = (crc32(word.encode()) for word in words)
    return sorted({f"{PAIR}{(first * _PAIR_MIXER + second) % _PAIR_TOKENS}" for first, second in pairwise(codes)})
