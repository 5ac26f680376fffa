"""VADER (Hutto and Gilbert 2014), with the same scores and without most of its copying."""

from types import SimpleNamespace
from typing import Any

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

_BEFORE, _AFTER = 3, 2  # as far as its rules look from a word


class Vader(SentimentIntensityAnalyzer):
    def sentiment_valence(self, valence: float, sentitext: Any, item: str, i: int, sentiments: list[float]) -> Any:
        """VADER copies all the words several times for each word that it knows, so it is given just the near ones."""
        if item.lower() in self.lexicon:
            first = max(i - _BEFORE, 0)
            near = sentitext.words_and_emoticons[first : i + _AFTER + 1]
            sentitext, i = SimpleNamespace(is_cap_diff=sentitext.is_cap_diff, words_and_emoticons=near), i - first
        return super().sentiment_valence(valence, sentitext, item, i, sentiments)
