"""Polarity, factuality, emotion and themes of sentences and of whole texts, from one pass of an encoder."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors.numpy import load_file

from peerpulse.inputs import as_texts
from peerpulse.models.encoder import load_encoder, load_student
from peerpulse.models.identity import HEADS, THEMES, WEIGHTS, weights_file
from peerpulse.text.language import is_english
from peerpulse.text.normalise import Normaliser
from peerpulse.text.sentences import split_sentences
from peerpulse.workers import one_at_a_time


@dataclass(frozen=True)
class Analysis:
    """`texts` has a row per input text; `sentences` has `row` (the text's position), offsets and labels."""

    texts: pl.DataFrame
    sentences: pl.DataFrame


class BuiltinModel:
    def __init__(self, *, fast: bool = False, folder: Path = WEIGHTS) -> None:
        path = weights_file(fast=fast, folder=folder)
        weights = load_file(path)
        self._encoder = load_student(path) if fast else load_encoder(path)
        self._normaliser = Normaliser(preset="model")
        self._heads, self._bias = weights["heads.weight"], weights["heads.bias"]
        self._theme_calibration = weights["theme_calibration"]

    def logits(self, sentences: pl.Series, workers: int | None = None) -> dict[str, np.ndarray]:
        """Each head's calibrated logits, and the themes' raw ones."""
        vectors = self._encoder.encode(self._normaliser(sentences), workers=workers)
        # einsum adds in one fixed order, where BLAS would choose an order by the size of the batch.
        joined = np.einsum("sw,lw->sl", vectors, self._heads) + self._bias
        edges = np.cumsum([len(labels) for labels in HEADS.values()])
        return dict(zip([*HEADS, "themes"], np.split(joined, edges, axis=1), strict=True))

    def analyse(self, texts: pl.Series, workers: int | None = None) -> Analysis:
        english = is_english(texts).fill_null(True)
        sentences = split_sentences(texts)
        sentences = sentences.filter(english.gather(sentences["row"]))
        logits = self.logits(sentences["text"], workers)
        chances = {head: _softmax(logits[head]) for head in HEADS}

        rows, first, counts = np.unique(sentences["row"].to_numpy(), return_index=True, return_counts=True)
        lengths = (sentences["end"] - sentences["start"]).to_numpy()[:, None]
        summary = {
            "polarity": _most_marked(chances["polarity"], first),
            "factuality": _shares(np.add.reduceat(chances["factuality"] * lengths, first)),
            "emotion": _most_marked(chances["emotion"], first),
        }
        strength = np.einsum("tlf,lf->tl", theme_evidence(logits["themes"], first), self._theme_calibration)
        labelled = pl.DataFrame({"row": rows, "sentences": counts.astype(np.uint32)}).with_columns(
            *_label_columns(summary), *_theme_columns(1 / (1 + np.exp(-strength)))
        )
        everything = english.alias("english").to_frame().with_row_index("row")
        by_text = everything.join(labelled, on="row", how="left", maintain_order="left").drop("row")
        return Analysis(
            by_text.select(pl.exclude("english", "sentences"), pl.col("sentences").fill_null(0), "english"),
            sentences.with_columns(_label_columns(chances)),
        )


@one_at_a_time
@cache
def builtin_model(fast: bool) -> BuiltinModel:
    return BuiltinModel(fast=fast)


def theme_evidence(logits: np.ndarray, first: np.ndarray) -> np.ndarray:
    """For each text and theme: its strongest sentence, the log of its expected number of such sentences, and 1."""
    expected = np.add.reduceat(1 / (1 + np.exp(-logits.astype(float))), first)
    return np.stack([np.maximum.reduceat(logits, first), np.log1p(expected), np.ones_like(expected)], axis=2)


def _shares(amounts: np.ndarray) -> np.ndarray:
    return amounts / amounts.sum(axis=1, keepdims=True)


def _softmax(logits: np.ndarray) -> np.ndarray:
    return _shares(np.exp(logits.astype(float) - logits.max(axis=1, keepdims=True)))


def _most_marked(chances: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Sum up a head whose last label means "nothing here", so that plain sentences do not drown a telling one.

    A text is as unmarked as its most marked sentence. The rest is shared among the other labels, and a sentence has
    a say in that by how marked it is. A text of one sentence keeps that sentence's probabilities.
    """
    marked = chances[:, :-1]
    unmarked = np.minimum.reduceat(chances[:, -1:], first)
    votes = np.add.reduceat(marked * marked.sum(axis=1, keepdims=True) ** 2, first)
    return np.hstack([(1 - unmarked) * _shares(votes), unmarked])


def _label_columns(chances: dict[str, np.ndarray]) -> list[pl.Series]:
    chosen = [pl.Series(head, labels).gather(chances[head].argmax(axis=1)) for head, labels in HEADS.items()]
    return chosen + [column for head, labels in HEADS.items() for column in _chance_columns(labels, chances[head])]


def _theme_columns(chances: np.ndarray) -> list[pl.Series]:
    subsets = [[name for bit, name in enumerate(THEMES) if mask >> bit & 1] for mask in range(2 ** len(THEMES))]
    masks = (chances >= 0.5) @ (1 << np.arange(len(THEMES)))
    return [pl.Series("themes", subsets, pl.List(pl.String)).gather(masks), *_chance_columns(THEMES, chances)]


def _chance_columns(labels: tuple[str, ...], chances: np.ndarray) -> list[pl.Series]:
    return [pl.Series(f"p_{label}", chances[:, i].astype(np.float32)) for i, label in enumerate(labels)]


def analyze(texts: Any, fast: bool = False, *, by_sentence: bool = False, workers: int | None = None) -> pl.DataFrame:
    """Label texts with the built-in models: a row per text, or per sentence with `by_sentence`.

    A text that is empty or not English keeps its row, with null labels.

    >>> analyze(["The biopsy came back negative."])["polarity"].to_list()
    ['positive']
    """
    series, model = as_texts(texts), builtin_model(fast)
    frames = []
    for span in work_spans(series, fast=fast):
        analysis = model.analyse(series[span], workers)
        frames.append(analysis.sentences.with_columns(pl.col("row") + span.start) if by_sentence else analysis.texts)
    return pl.concat(frames)


def work_spans(texts: pl.Series, *, fast: bool) -> list[slice]:
    """Cut texts into runs of a bounded number of characters, which bounds the memory of one step."""
    size = 4_000_000 if fast else 1_000_000
    blocks = np.cumsum(texts.str.len_bytes().fill_null(0).to_numpy() + 20, dtype=np.int64) // size
    edges = [0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), len(texts)]
    return [slice(start, end) for start, end in pairwise(edges)]
