"""Means of vectors that belong to words or to concepts, whatever their context."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.extra import require
from peerpulse.experiments.features.base import Embedding, Matrix, Sequential, ragged, tokens
from peerpulse.experiments.features.terms import concepts_of
from peerpulse.experiments.features.vector_files import file_stamp, read_vectors
from peerpulse.models.features import unit_rows

Texts = Sequence[Sequence[str]] | np.ndarray
Table = tuple[dict[str, int], np.ndarray]  # each known word's row, and the rows


class _Words(Embedding, Sequential):
    """A word that has no vector is passed over."""

    def table(self, words: list[str]) -> Table:
        raise NotImplementedError

    def describe(self, items: pl.DataFrame) -> np.ndarray:
        return self._means(tokens(items))

    def sequences(self, items: pl.DataFrame, length: int) -> np.ndarray:
        rows, table = self._looked_up(tokens(items))
        scaled = (unit_rows(table) * np.sqrt(table.shape[1])).astype(np.float16)
        return ragged(scaled[each[:length]] for each in rows)

    def _means(self, texts: Texts) -> np.ndarray:
        rows, table = self._looked_up(texts)
        return np.array([table[each].sum(axis=0) / max(1, len(each)) for each in rows], np.float32)

    def _looked_up(self, texts: Texts) -> tuple[list[list[int]], np.ndarray]:
        known, table = self.table(sorted({word for text in texts for word in text}))
        return [[known[word] for word in text if word in known] for text in texts], table


@dataclass(eq=False)
class WordVectors(_Words):
    """The vectors in a word2vec, GloVe or fastText `file`."""

    file: str = ""

    def check(self, items: pl.DataFrame) -> None:
        if not self.file:
            raise PeerpulseError("It needs a file of pretrained vectors. Give one with --set features.NAME.file=PATH")

    def stamp(self) -> str:
        return self.file and file_stamp(self.file)

    def table(self, words: list[str]) -> Table:
        return _from_file(self.file, words)

    def learn(self, described: np.ndarray) -> Self:
        if not described.any():
            raise PeerpulseError(f"{self.file} has none of the texts' words. Give vectors for their language.")
        return super().learn(described)


@dataclass(eq=False)
class MiniLmWords(_Words):
    """Each word as the encoder, MiniLM, reads it alone: pretrained vectors that need no file."""

    def table(self, words: list[str]) -> Table:
        return _from_encoder(words)


@dataclass(eq=False)
class Word2Vec(_Words):
    """Skip-gram vectors, trained on the training fold and the unlabelled texts."""

    size: int = 100
    window: int = 5
    epochs: int = 10
    min_count: int = 2
    seed: int = 0
    reads_unlabelled: ClassVar[bool] = True

    def check(self, items: pl.DataFrame) -> None:
        require("Training word2vec", "gensim")

    def describe(self, items: pl.DataFrame) -> np.ndarray:
        return ragged(tokens(items))

    def learn(self, described: np.ndarray) -> Self:
        from gensim import models

        model = trained(models.Word2Vec(sg=1, window=self.window, **gensim_options(self)), described.tolist())
        self.words_, self.table_ = "\n".join(model.wv.index_to_key), model.wv.vectors - model.wv.vectors.mean(axis=0)
        return super().learn(self._means(described))

    def vectors(self, described: np.ndarray) -> Matrix:
        return super().vectors(self._means(described))

    def table(self, words: list[str]) -> Table:
        return _numbered(self.words_.split("\n")), self.table_


@dataclass(eq=False)
class ConceptVectors(Embedding):
    """The mean vector of the health concepts in a text: MiniLM's for each one's name, or a `file`'s for its code."""

    vocabulary: str = "default"
    file: str = ""

    def stamp(self) -> list[str]:
        from peerpulse.text.concepts.loading import vocabulary_digest

        return [vocabulary_digest(self.vocabulary), self.file and file_stamp(self.file)]

    def describe(self, items: pl.DataFrame) -> np.ndarray:
        words = WordVectors(self.file) if self.file else MiniLmWords()
        return words._means(concepts_of(items, self.vocabulary, pl.col("code" if self.file else "concept")))

    def learn(self, described: np.ndarray) -> Self:
        if not described.any():
            raise PeerpulseError("No training text names a concept that has a vector. Check `vocabulary` and `file`.")
        return super().learn(described)


def gensim_options(feature: Any) -> dict[str, Any]:
    """One worker, since more make the result depend on timing."""
    shared = {name: getattr(feature, name) for name in ("epochs", "min_count", "seed")}
    return shared | {"vector_size": feature.size, "workers": 1}


def trained(model: Any, corpus: list[Any]) -> Any:
    model.build_vocab(corpus)
    if not len(model.wv):
        raise PeerpulseError(f"No word occurs {model.min_count} times. Give more texts, or lower min_count.")
    model.train(corpus, total_examples=len(corpus), epochs=model.epochs)
    return model


def _from_file(file: str, words: list[str]) -> Table:
    vectors = read_vectors(file)
    known = [word for word in words if word in vectors]
    return _numbered(known), np.array([vectors[word] for word in known], np.float32).reshape(-1, vectors.vector_size)


def _from_encoder(words: list[str]) -> Table:
    from peerpulse.models.encoder import load_encoder

    return _numbered(words), load_encoder().encode(pl.Series(words, dtype=pl.String))


def _numbered(words: list[str]) -> dict[str, int]:
    return {word: row for row, word in enumerate(words)}
