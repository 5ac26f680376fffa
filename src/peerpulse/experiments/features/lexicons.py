"""Counts from word lists: sentiment and emotion, and tense, part of speech and negation."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polars as pl

from peerpulse.experiments.features.base import Counts, tokens
from peerpulse.text.categories import CategoryCounter
from peerpulse.text.dictionaries import dictionary_digest, load_dictionary
from peerpulse.text.normalise import Normaliser
from peerpulse.text.words import lexicon

_EMOTIONS = ("joy", "hope", "gratitude", "affection", "sadness", "anger", "fear", "surprise", "disgust")
_PARTS = {"verb": "verbs", "noun": "nouns", "adj": "adjectives", "adv": "adverbs"}
_TENSES = ("past", "present", "future", "imperative")
_CLOSED = ("articles", "prepositions", "conjunctions", "personal_pronouns", "impersonal_pronouns", "negations")
_BEFORE_VERB = re.compile(r"i|you|we|they|he|she|it|who|to|will|would|can|could|should|do|does|did|have|has|had")
_BEFORE_NOUN = re.compile(r"an?|the|my|your|his|her|our|their|some|any|no|of|in|on|for|with")
_NO_TENSE_AFTER = re.compile(r"to|will|would|can|could|should|may|might|must|do|does|did")
_PRESENT = ("am", "is", "are")


@dataclass(eq=False)
class Sentiment(Counts):
    """Positive and negative words by VADER's lexicon and the open dictionary, and the latter's nine emotions.

    With a LIWC-format `dictionary`, all of its categories take the open dictionary's place.
    """

    dictionary: str = ""

    def stamp(self) -> str:
        return dictionary_digest(self._file())

    def counted(self, items: pl.DataFrame) -> pl.DataFrame:
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

        counter, valence = CategoryCounter(load_dictionary(self._file())), SentimentIntensityAnalyzer().lexicon
        counts = pl.DataFrame(
            counter.count(items["text"]).categories, list(counter.dictionary.categories), orient="row"
        )
        if not self.dictionary:
            counts = counts.select("positive_emotion", "negative_emotion", *_EMOTIONS)
        scores = [[valence.get(word, 0) for word in words] for words in tokens(items.select(normalised="text"))]
        signs = {"positive words": 1, "negative words": -1}
        polar = (pl.Series(name, [sum(v * sign > 0 for v in row) for row in scores]) for name, sign in signs.items())
        return counts.with_columns(polar).select(pl.all().log1p())

    def _file(self) -> Path | None:
        return Path(self.dictionary).expanduser() if self.dictionary else None


@dataclass(eq=False)
class Grammar(Counts):
    """Tenses, parts of speech and whether anything is negated: by a lexicon and the word before, not by a parser."""

    def counted(self, items: pl.DataFrame) -> pl.DataFrame:
        expanded = Normaliser(steps=["html", "drop-urls", "quotes", "contractions"])(items["text"])
        marked = expanded.str.replace_all(r"\.(?:\s|$)|\n", " ! ")
        counts = [_grammar(words) for words in tokens(pl.DataFrame({"normalised": marked}))]
        names = (*_TENSES, *_PARTS.values(), "negation")
        return pl.DataFrame({name: [each[name] for each in counts] for name in names}).select(pl.all().log1p())


def _grammar(words: list[str]) -> Counter[str]:
    readings, closed, negations = _word_lists()
    counts = Counter(future=words.count("will") + words.count("shall"), negation=int(not negations.isdisjoint(words)))
    words = [word for word in words if word not in ("not", "never")]
    for before, word in zip(["!", *words], words, strict=False):
        if word in closed or word in ("will", "shall", "please") or not (known := readings.get(word)):
            continue
        opens = before in ("!", "?", "please")
        if _BEFORE_NOUN.fullmatch(before):
            order = ("noun", "adj", "adv", "verb")
        elif _BEFORE_VERB.fullmatch(before) or opens or known.get("verb") in ("be", "have", "do"):
            order = ("verb", "adv", "adj", "noun")
        else:
            order = ("adj", "noun", "adv", "verb") if not word.endswith("ed") else ("verb", "adj", "noun", "adv")
        part = next(part for part in order if part in known)
        counts[_PARTS[part]] += 1
        if part != "verb" or _NO_TENSE_AFTER.fullmatch(before) or (word.endswith("ing") and word != known["verb"]):
            continue
        if word == known["verb"]:
            counts["imperative" if opens else "present"] += 1
        else:
            counts["present" if word in _PRESENT or (word.endswith("s") and word != "was") else "past"] += 1
    return counts


@cache
def _word_lists() -> tuple[dict[str, dict[str, str]], set[str], set[str]]:
    """Each word's lemma under each part of speech that it can be; the function words; and the negations."""
    readings: dict[str, dict[str, str]] = {}
    for word, kind, lemma in lexicon().filter(pl.col("kind").is_in(list(_PARTS))).iter_rows():
        readings.setdefault(word, {})[kind] = lemma
    dictionary = load_dictionary()

    def of(*names: str) -> set[str]:
        wanted = {list(dictionary.categories).index(name) for name in names}
        return {word for word, categories in dictionary.entries.items() if not wanted.isdisjoint(categories)}

    return readings, of(*_CLOSED), of("negations")
