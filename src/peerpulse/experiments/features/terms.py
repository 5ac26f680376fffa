"""TF-IDF of words, and of the semantic types of health concepts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.features.base import Feature, Matrix, tokens

_BETWEEN = "\t"


class _Weighted(Feature):
    """An item is described by one string of terms, parted by tabs."""

    def _fit(self, described: np.ndarray, fewest: int, lacking: str) -> Self:
        counter = TfidfVectorizer(token_pattern=f"[^{_BETWEEN}]+", min_df=fewest, sublinear_tf=True, dtype=np.float32)
        try:
            self.counter_ = counter.fit(described)
        except ValueError:
            raise PeerpulseError(lacking) from None
        return self

    def vectors(self, described: np.ndarray) -> Matrix:
        return self.counter_.transform(described)

    def names(self) -> list[str]:
        return self.counter_.get_feature_names_out().tolist()


@dataclass(eq=False)
class TfIdf(_Weighted):
    """Runs of up to `ngrams` words that occur in at least `min_texts` training texts."""

    ngrams: int = 2
    min_texts: int = 2

    def describe(self, items: pl.DataFrame) -> np.ndarray:
        sizes = range(1, self.ngrams + 1)
        runs = ((" ".join(w[at : at + n]) for n in sizes for at in range(len(w) - n + 1)) for w in tokens(items))
        return np.array([_BETWEEN.join(terms) for terms in runs], object)

    def learn(self, described: np.ndarray) -> Self:
        lacking = f"No word occurs in {self.min_texts} training texts. Label more, or lower min_texts."
        return self._fit(described, self.min_texts, lacking)


@dataclass(eq=False)
class SemanticTypes(_Weighted):
    """`vocabulary` is a CSV or OBO file or a UMLS folder. The default one has four types."""

    vocabulary: str = "default"

    def stamp(self) -> str:
        from peerpulse.text.concepts.loading import vocabulary_digest

        return vocabulary_digest(self.vocabulary)

    def describe(self, items: pl.DataFrame) -> np.ndarray:
        found = concepts_of(items, self.vocabulary, pl.col("semantic_type"))
        return np.array([_BETWEEN.join(types) for types in found], object)

    def learn(self, described: np.ndarray) -> Self:
        return self._fit(described, 1, "No training text names a health concept. Give a vocabulary that fits them.")


def concepts_of(items: pl.DataFrame, vocabulary: str, key: pl.Expr) -> list[list[str]]:
    """For each item, `key` of each concept that it mentions."""
    from peerpulse.text.concepts.finding import find_concepts

    found = dict(find_concepts(items["text"], vocabulary).group_by("row").agg(key.drop_nulls()).rows())
    return [found.get(row, []) for row in range(len(items))]
