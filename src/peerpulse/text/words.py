"""Steps that look words up: contractions, abbreviations, stop words and lemmas."""

import re
from collections.abc import Callable, Mapping
from functools import cache

import polars as pl

from peerpulse.text.markup import MENTION_PATTERN
from peerpulse.text.rewrite import substitute
from peerpulse.text.urls import URL_PATTERN
from peerpulse.text.wordlists import library_file, shipped_table, shipped_words

_MANY_PHRASES = 200  # thousands would not fit in one regular expression, so only those that occur go in
_CLITICS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am", "'d": "would"}
_NOT_A_WORD = re.compile(r"^(?:https?://|www\.|@|/?u/...)|_[0-9a-f]{12}$", re.IGNORECASE)
_TAKES_IS = {"it", "he", "she", "that", "there", "here", "what", "who", "where", "when", "how", "why"}


def substitute_words(texts: pl.Series, pattern: str, replacement: Callable[[str], str]) -> pl.Series:
    """`substitute`, passing over links, mentions and pseudonyms."""
    return substitute(
        texts,
        f"{URL_PATTERN}|{MENTION_PATTERN}|{pattern}",
        lambda match: match if _NOT_A_WORD.search(match) else replacement(match),
    )


def look_up(texts: pl.Series, table: Mapping[str, str]) -> pl.Series:
    """Replace whole words and phrases. A lower-case entry matches in any case, any other only as written."""
    if not table:
        return texts
    phrases = sorted((key for key in table if not re.fullmatch(r"\w+", key)), key=len, reverse=True)
    if len(phrases) > _MANY_PHRASES:
        lowered = [phrase.lower() for phrase in phrases]
        found = texts.str.to_lowercase().str.extract_many(lowered, overlapping=True).explode().unique()
        present = set(found.to_list())
        phrases = [phrase for phrase in phrases if phrase.lower() in present]
    patterns = [
        rf"(?-u:\b{{start-half}})(?{'i' if key.islower() else ''}:{pl.escape_regex(key)})(?-u:\b{{end-half}})"
        for key in phrases
    ]
    return substitute_words(
        texts, "|".join([*patterns, r"[\w--\p{M}]+"]), lambda word: table.get(word) or table.get(word.lower(), word)
    )


def expand_contractions(words: pl.Series) -> pl.Series:
    unmarked = "|".join(word for word in shipped_table("contractions") if "'" not in word)
    return substitute_words(words, rf"\w+(?:['’]\w+){{1,2}}|(?-u:\b)(?i-u:{unmarked})(?-u:\b)", _expand)


def _expand(word: str) -> str:
    plain = word.replace("’", "'")
    if expanded := shipped_table("contractions").get(plain.lower()):
        return expanded[0].upper() + expanded[1:] if word[0].isupper() else expanded
    for clitic, meaning in _CLITICS.items():
        if plain.lower().endswith(clitic):
            return f"{_expand(plain[: -len(clitic)])} {meaning}"
    if plain.lower().endswith("'s"):
        return plain[:-2] + (" is" if plain[:-2].lower() in _TAKES_IS else "")
    return word


def remove_listed(words: pl.Series, name: str) -> pl.Series:
    word = pl.element()
    listed = word.str.to_lowercase().is_in(list(shipped_words(name)))
    return words.str.split(" ").list.eval(word.filter(~listed)).list.join(" ")


def keep_content(words: pl.Series) -> pl.Series:
    """Drop single letters, and numbers that are bare or only an ordinal, a time or a count."""
    word = pl.element()
    empty = word.str.contains(r"^(?:[A-Za-z]|[\p{N}\p{P}\p{M}]+(?i:st|nd|rd|th|s|am|pm|x|k|ish)?)$")
    return words.str.split(" ").list.eval(word.filter(~empty)).list.join(" ")


def lemmatise(words: pl.Series) -> pl.Series:
    table = _lemmas()
    parts = words.str.split(" ").to_frame("word").with_row_index("row").explode("word")
    parts = parts.join(table, on="word", how="left", maintain_order="left")
    parts = parts.select("row", word=pl.coalesce("lemma", "word"))
    return parts.group_by("row", maintain_order=True).agg("word")["word"].list.join(" ")


@cache
def lexicon() -> pl.DataFrame:
    """LemmInflect's table, from the NLM's SPECIALIST lexicon: `word`, its `kind` (part of speech) and its `lemma`."""
    path = library_file("lemminflect", "resources/lemma_lu.csv.gz")
    table = pl.read_csv(path, has_header=False, new_columns=["word", "kind", "lemma"], infer_schema=False)
    return table.with_columns(pl.col("lemma").str.split("/").list.first())


@cache
def _lemmas() -> pl.DataFrame:
    """One lemma for each word.

    Without a tagger a verb reading comes first ("felt"), then a noun's ("number" is not "numb"). `lemmas.csv` has the
    words for which that is wrong in health forums.
    """
    own = shipped_table("lemmas") | {word: word for word in shipped_words("own_lemmas")}
    readings = [lexicon().filter(pl.col("kind") == kind).drop("kind") for kind in ("verb", "noun", "adj")]
    chosen = pl.concat([pl.DataFrame({"word": list(own), "lemma": list(own.values())}), *readings])
    return chosen.unique("word", keep="first").filter(pl.col("word") != pl.col("lemma"))


def add_bigrams(texts: pl.Series) -> pl.Series:
    """Append each pair of neighbouring words, joined by an underscore."""
    words = texts.str.extract_all(r"\S+").to_frame("word").with_row_index("row").explode("word").drop_nulls()
    pairs = words.select(
        "row", pl.col("word") + "_" + pl.col("word").shift(-1), same=pl.col("row") == pl.col("row").shift(-1)
    )
    both = pl.concat([words, pairs.filter("same").drop("same")]).group_by("row").agg("word")
    return pl.repeat("", len(texts), eager=True).scatter(both["row"], both["word"].list.join(" "))
