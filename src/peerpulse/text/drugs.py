"""Recognise drug names, so that other steps can leave them alone."""

import re
from functools import cache

import polars as pl

from peerpulse.text.wordlists import library_file, shipped_words

_VOCABULARIES = ["drugbank vocabulary.csv"] + [
    f"drugs_dictionary_{source}.csv" for source in ("medlineplus", "mesh", "nhs", "wikipedia")
]
# Endings that mark a class of generic names. They cover drugs newer than any list.
_STEM = re.compile(
    r"(?:mab|nib|cept|tide|gliptin|flozin|statin|pril|sartan|olol|azole|[cv]illin|m[iy]cin|oxacin|vir|parin|xaban"
    r"|[ae]pam|olam|oxetine|apine|idone|dipine|triptan|gepant|setron|platin|taxel|rubicin|ciclib|parib|lisib|imod)$"
)


def is_drug(word: str) -> bool:
    """Whether a lower-case word is part of a listed drug name or ends as generic names do."""
    return word in drug_words() or _STEM.search(word) is not None


@cache
def drug_words() -> frozenset[str]:
    """Every word of the generic and brand names that drug-named-entity-recognition gathers, and some newer ones."""
    tables = [
        pl.read_csv(library_file("drug_named_entity_recognition", name), infer_schema=False) for name in _VOCABULARIES
    ]
    names = pl.concat([table[column] for table in tables for column in ("Common name", "Synonyms")]).drop_nulls()
    return frozenset(" ".join(names.str.to_lowercase().str.replace_all("[^a-z]+", " ")).split()) | shipped_words(
        "brands"
    )
