"""The contract of a feature: what is read from each item alone is kept apart from what is learnt in a fold."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin

from peerpulse.errors import PeerpulseError
from peerpulse.models.features import unit_rows
from peerpulse.text.markup import replace_mentions

Matrix = Any  # an array or a sparse matrix, with a row per item


class Feature(TransformerMixin, BaseEstimator):
    """Items have their `text` as written, their `normalised` text, and whatever other columns their table has."""

    #: It also learns from unlabelled texts.
    reads_unlabelled: ClassVar[bool] = False

    def check(self, items: pl.DataFrame) -> None:
        """Say what to supply, if something is lacking."""

    def stamp(self) -> Any:
        """Changes when a file or model that the feature reads does."""
        return None

    def describe(self, items: pl.DataFrame) -> np.ndarray:
        """A row per item that depends on no other item, and so serves every fold."""
        raise NotImplementedError

    def learn(self, described: np.ndarray) -> Self:
        raise NotImplementedError

    def vectors(self, described: np.ndarray) -> Matrix:
        raise NotImplementedError

    def names(self) -> list[str] | None:
        """What each column means, where that can be said."""
        return None

    def fit(self, items: pl.DataFrame, labels: Any = None) -> Self:
        self.check(items)
        return self.learn(self.describe(items))

    def transform(self, items: pl.DataFrame) -> Matrix:
        self.check(items)
        return self.vectors(self.describe(items))


class Embedding(Feature):
    """Dense vectors, centred and of length one, so that they weigh as much as TF-IDF beside them."""

    def learn(self, described: np.ndarray) -> Self:
        filled = described[described.any(axis=1)]
        self.centre_ = filled.mean(axis=0) if len(filled) else np.zeros(described.shape[1], np.float32)
        return self

    def vectors(self, described: np.ndarray) -> Matrix:
        return unit_rows(described - self.centre_) * described.any(axis=1, keepdims=True)


class Sequential(Feature):
    """A feature that also has a vector for each token, for the networks that read a text in order."""

    def sequences(self, items: pl.DataFrame, length: int) -> np.ndarray:
        """For each item, an array with a row for each of its first `length` tokens."""
        raise NotImplementedError


class Counts(Feature):
    """A few named numbers, each scaled to the largest that training saw."""

    def counted(self, items: pl.DataFrame) -> pl.DataFrame:
        raise NotImplementedError

    def describe(self, items: pl.DataFrame) -> np.ndarray:
        return self.counted(items).cast(pl.Float32).fill_null(0).to_numpy(structured=True)

    def learn(self, described: np.ndarray) -> Self:
        self.largest_ = {name: float(described[name].max()) or 1.0 for name in described.dtype.names or ()}
        return self

    def vectors(self, described: np.ndarray) -> Matrix:
        if missing := self.largest_.keys() - set(described.dtype.names or ()):
            raise PeerpulseError(f"The model was trained with {min(missing)!r}, which these items lack.")
        return np.column_stack([described[name] / np.float32(most) for name, most in self.largest_.items()])

    def names(self) -> list[str]:
        return list(self.largest_)


def tokens(items: pl.DataFrame) -> list[list[str]]:
    """The words of the normalised text. No account's name is ever a word, however the text was normalised."""
    masked = replace_mentions(items["normalised"], "@user").str.to_lowercase()
    return masked.str.extract_all(r"\w+(?:['’.]\w+)*|[!?]").to_list()


def ragged(rows: Iterable[Any]) -> np.ndarray:
    """Rows of different lengths, in a form that can be indexed and joined like a matrix."""
    return np.fromiter(rows, object)
