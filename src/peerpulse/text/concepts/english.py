"""Which words are ordinary English."""

from functools import cache

import polars as pl

from peerpulse.text.wordlists import library_file, shipped_table, shipped_words
from peerpulse.text.words import lexicon


@cache
def ranked_words() -> pl.Series:
    """SymSpell's English words, commonest first."""
    path = library_file("symspellpy", "frequency_dictionary_en_82_765.txt")
    return pl.read_csv(path, separator=" ", has_header=False, infer_schema=False, quote_char=None).to_series()


@cache
def english_words() -> frozenset[str]:
    own = shipped_words("stop_words") | shipped_words("filler") | shipped_words("health_words")
    listed = pl.concat([ranked_words(), lexicon()["word"].str.to_lowercase()]).to_list()
    return own.union(listed, shipped_table("contractions"))
