"""Correct spelling and split run-together words, sparing drug names."""

import re
from collections.abc import Set
from functools import cache
from typing import Any

import polars as pl

from peerpulse.text.drugs import drug_words, is_drug
from peerpulse.text.markup import HASHTAG_PATTERN, PLACEHOLDERS
from peerpulse.text.wordlists import library_file, shipped_table, shipped_words
from peerpulse.text.words import lexicon, substitute_words

_COMMON = 30_000  # a correction, or part of a hashtag, must rank this high by frequency
_EVERYDAY = 6_000  # and each half of a lower-case run-together word this high
_LONGEST = 60  # no word or hashtag that is worth a search is longer
_SHORTEST = 5
_LONG_WORD = 7  # a shorter unknown word is often one letter from a common one by chance
_ENDINGS = [("s", ""), ("ies", "y"), ("ing", ""), ("ed", ""), ("er", ""), ("ers", ""), ("able", "")]
_CAPITALS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[0-9])(?=[A-Z][a-z]{2})")


def correct(words: pl.Series, spared: Set[str]) -> pl.Series:
    return substitute_words(words, r"\w+(?:['’]\w+)?", lambda word: _corrected(word, spared))


def split_hashtags(words: pl.Series, spared: Set[str]) -> pl.Series:
    def split(tag: str) -> str:
        if tag in PLACEHOLDERS:
            return tag
        parts = [part for piece in tag[1:].split("_") for part in _at_capitals(piece, spared)]
        return " " + " ".join(word for part in parts for word in _segmented(part, spared))

    return substitute_words(words, HASHTAG_PATTERN, split)


def split_attached(words: pl.Series, spared: Set[str]) -> pl.Series:
    """Outside a hashtag an unknown word is often a name, so every part has to be an ordinary word."""

    def split(word: str) -> str:
        if not word.isalpha():
            return word
        if word.islower():
            parts = _segmented(word, spared)
            plausible = len(parts) == 2 and all(len(part) >= 4 and _is_common(part, _EVERYDAY) for part in parts)
        else:
            parts = _at_capitals(word, spared)
            plausible = all(_is_common(part.lower()) for part in parts)
        return " ".join(parts) if plausible else word

    return substitute_words(words, r"\w{5,}", split)


def _corrected(word: str, spared: Set[str]) -> str:
    if not (word.isascii() and word.isalpha() and word.islower()) or len(word) > _LONGEST or _is_known(word, spared):
        return word
    if re.search(r"(.)\1\1", word):  # "sooooo", "goooood"
        shortened = [re.sub(r"(.)\1{2,}", letters, word) for letters in (r"\1\1", r"\1")]
        return max(filter(_is_common, shortened), key=_frequencies().__getitem__, default=word)
    if len(word) < _SHORTEST:
        return word
    from symspellpy import Verbosity

    nearest = [suggestion.term for suggestion in _speller().lookup(word, Verbosity.CLOSEST)]
    if any(term not in _frequencies() for term in nearest):
        return word  # it may be a misspelt drug, and a wrong drug is worse than a typo
    return next((term for term in nearest if _is_common(term) and _is_slip(word, term)), word)


def _is_slip(word: str, term: str) -> bool:
    """Whether the one edit between two words is a usual mistake, rather than the gap between two real words."""
    if word[0] != term[0]:
        return False
    if sorted(word) == sorted(term) or re.sub(r"(.)\1", r"\1", word) == re.sub(r"(.)\1", r"\1", term):
        return True  # swapped or doubled letters
    same_consonants = re.sub("[aeiouy]", "", word) == re.sub("[aeiouy]", "", term)
    return len(word) >= _LONG_WORD and (same_consonants or len(word) != len(term))


def _at_capitals(word: str, spared: Set[str]) -> list[str]:
    return [word] if _is_known(word.lower(), spared) else _CAPITALS.split(word)


def _segmented(word: str, spared: Set[str]) -> list[str]:
    if not (word.isascii() and word.isalpha() and 5 < len(word) <= _LONGEST) or _is_known(word.lower(), spared):
        return [word]
    parts: list[str] = _speller().word_segmentation(word.lower(), max_edit_distance=0).segmented_string.split()
    return parts if all(_is_common(part) or (len(part) > 5 and is_drug(part)) for part in parts) else [word]


def _is_known(word: str, spared: Set[str]) -> bool:
    stems = [word.removesuffix(ending) + base for ending, base in _ENDINGS if word.endswith(ending)]
    return any(form in spared or form in _vocabulary() or is_drug(form) for form in [word, *stems])


def _is_common(word: str, rank: int = _COMMON) -> bool:
    return word in _common_words(rank)


@cache
def _frequencies() -> dict[str, int]:
    """SymSpell's English words, commonest first."""
    path = library_file("symspellpy", "frequency_dictionary_en_82_765.txt")
    pairs = (line.split() for line in path.read_text(encoding="utf-8-sig").splitlines())
    return {word: int(count) for word, count in pairs}


@cache
def _common_words(rank: int) -> frozenset[str]:
    short = shipped_words("stop_words") | shipped_words("filler")
    return frozenset(word for word in list(_frequencies())[:rank] if len(word) > 2 or word in short)


@cache
def _vocabulary() -> frozenset[str]:
    own = shipped_words("health_words") | shipped_words("filler") | set(shipped_table("contractions"))
    return frozenset(_frequencies()) | frozenset(lexicon()["word"].str.to_lowercase()) | own


@cache
def _speller() -> Any:
    from symspellpy import SymSpell

    speller = SymSpell(max_dictionary_edit_distance=1)
    rarest = min(_frequencies().values())
    drugs = dict.fromkeys(sorted(word for word in drug_words() if len(word) > 5), rarest)
    for word, count in (drugs | _frequencies()).items():
        speller.create_dictionary_entry(word, count)
    return speller
