"""A trained classifier: plain arrays, and the arithmetic that applies them."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from peerpulse.models.builtin import work_spans
from peerpulse.models.decisions import Rule, chances
from peerpulse.models.explaining import explain
from peerpulse.models.features import Described, describe, nearness, scaled

_TEXTS_AT_ONCE = {False: 2_000, True: 200_000}


@dataclass(frozen=True)
class Trained:
    """`arrays` holds the features' scales, `BLOCK.weights` for each block in use, `bias`, and the rule."""

    codes: list[Any]
    multiple: bool
    fast: bool
    arrays: dict[str, np.ndarray]
    facts: dict[str, Any]  # how it was trained, as JSON types

    def probabilities(self, texts: pl.Series) -> np.ndarray:
        size, spans = _TEXTS_AT_ONCE[self.fast], (texts[span] for span in work_spans(texts, fast=self.fast))
        batches = (span.slice(start, size) for span in spans for start in range(0, len(span), size))
        found = [self.of_described(describe(batch, static=self.fast)) for batch in batches]
        return np.concatenate([np.empty((0, len(self.codes))), *found])

    def of_described(self, texts: Described) -> np.ndarray:
        blocks = scaled(texts, self.arrays, [name for name in texts.blocks if f"{name}.weights" in self.arrays])
        # In 64 bits, since BLAS adds in an order that depends on the size of the batch.
        blocks = {name: b.astype(float) if isinstance(b, np.ndarray) else b for name, b in blocks.items()}
        if not self.fast:
            blocks["nearness"] = nearness(blocks["meaning"], self.arrays["landmarks"])
        logits = sum(block @ self.arrays[f"{name}.weights"] for name, block in blocks.items())
        return chances(logits + self.arrays["bias"], self.multiple)

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return Rule(self.arrays["rule.bar"], self.arrays["rule.weight"], self.multiple)(probabilities)

    def explain(self, text: str, code: Any = None, **options: int) -> pl.DataFrame:
        """The words behind one code or else behind those predicted; the likeliest stands in if none is."""
        chances = self.probabilities(pl.Series([text]))
        columns = np.flatnonzero(self.decide(chances)).tolist() or [int(chances.argmax())]
        wanted = [self.codes[column] for column in columns] if code is None else [code]
        return explain(text, self.probabilities, self.codes, wanted, **options)

    def has_seen(self, texts: pl.Series) -> np.ndarray:
        """Whether each text was among the labelled ones, by its checksum."""
        return np.isin(checksums(texts), self.arrays["seen"])


def checksums(texts: pl.Series) -> np.ndarray:
    return np.array([zlib.crc32(text.encode()) for text in texts.fill_null("")], np.uint32)
