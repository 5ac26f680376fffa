"""A vocabulary: terms, the concepts that they name, and when each may match."""

from functools import cached_property

import polars as pl

from peerpulse.text.concepts.english import english_words, ranked_words
from peerpulse.text.concepts.misspellings import SHORTEST, Speller
from peerpulse.text.concepts.phrases import Phrases
from peerpulse.text.concepts.tokens import term_keys
from peerpulse.text.drugs import drug_words
from peerpulse.text.wordlists import shipped_words

#: Each kind, and the UMLS semantic type that it has unless its source names one.
KINDS = {
    "drug": "Pharmacologic Substance",
    "symptom": "Sign or Symptom",
    "condition": "Disease or Syndrome",
    "procedure": "Therapeutic or Preventive Procedure",
    "other": "Entity",
}
DESCRIPTION = ["concept", "kind", "semantic_type", "code"]
ANYWHERE, IN_CAPITALS, AS_DRUG = "anywhere", "in capitals", "as a drug"
_EVERYDAY = 3_000  # a slip for a word this common is most often a slip for something else


class Vocabulary:
    """`terms` is made by `keyed`. A term with no concept is an idiom, which only hides the terms inside it."""

    def __init__(self, terms: pl.DataFrame) -> None:
        self.terms = terms.unique("key", keep="first", maintain_order=True)
        self.phrases = Phrases(self.terms["key"])

    @cached_property
    def speller(self) -> Speller:
        word, alone = pl.col("key"), ~pl.col("key").str.contains(" ", literal=True)
        words = (
            self.terms.filter("correctable", pl.col("concept").is_not_null(), rule=ANYWHERE)
            .select(word.str.split(" "), meaning=pl.when(alone).then("concept"))
            .explode("key")
            .filter(word.str.len_bytes() >= SHORTEST)
            .filter(pl.col("meaning").is_not_null() | ~word.is_in(ranked_words().head(_EVERYDAY).implode()))
            .group_by("key")
            .agg(pl.col("meaning").max())
        )
        meanings = dict(words.select(word, pl.coalesce("meaning", word)).iter_rows())
        return Speller(meanings, english_words() | drug_words() | set(self.phrases.words.to_list()))


def keyed(terms: pl.DataFrame) -> pl.DataFrame:
    """Prepare rows of `term`, `concept` and `kind` for matching. `semantic_type`, `code` and `rule` are optional.

    Where two rows have the same words the earlier wins. Plurals are added after all that is listed.
    """
    blank = {name: pl.lit(None, pl.String) for name in ("semantic_type", "code", "rule") if name not in terms.columns}
    term, key, kind = pl.col("term"), pl.col("key"), pl.col("kind")
    everyday = key.is_in(list(english_words()))
    abbreviation = term.str.contains(r"^[A-Z]{1,5}$") & (everyday | (key.str.len_bytes() <= 3))
    rule = pl.when(abbreviation).then(pl.lit(IN_CAPITALS)).otherwise(pl.lit(ANYWHERE))
    listed = (
        terms.with_columns(term_keys(terms["term"]), **blank)
        .filter(key.str.contains(r"\p{L}"), abbreviation | ~key.is_in(list(shipped_words("stop_words"))))
        .select(
            key,
            "concept",
            kind,
            pl.col("semantic_type").fill_null(kind.replace_strict(KINDS, default=None)),
            "code",
            pl.col("rule").fill_null(rule),
            correctable=pl.col("correctable") if "correctable" in terms.columns else True,
        )
    )
    plural = key.str.replace(r"([^aeiou])y$", "${1}ie").str.replace(r"(ch|sh|ss|x)$", "${1}e") + "s"
    countable = listed.filter(kind != "drug", key.str.contains(r"[a-z]{3}(?:[a-rt-z]|ss)$"), rule=ANYWHERE)
    plurals = countable.filter(~key.str.contains("(?:ing|ed|ness)$")).with_columns(plural)
    return pl.concat([listed, plurals])
