"""A frozen BERT-type encoder's vectors."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from peerpulse.experiments.extra import require
from peerpulse.experiments.features.base import Embedding, Sequential, ragged

_WINDOW = 256


@dataclass(eq=False)
class Bert(Embedding, Sequential):
    """`model` is the one encoder, MiniLM, unless it names one on the hub or a folder. Texts are read whole."""

    model: str = "minilm"

    def describe(self, items: pl.DataFrame) -> np.ndarray:
        if self.model == "minilm":
            from peerpulse.models.encoder import load_encoder

            return load_encoder().encode(items["normalised"])
        require(f"The model {self.model}", "torch", "transformers")
        from peerpulse.experiments.torch_encoders import encodings, load_transformer, token_vectors

        encoder, tokenizer = load_transformer(self.model)
        texts = encodings(encoder, tokenizer, items["normalised"].to_list(), _WINDOW)
        owners, pieces = zip(
            *((row, p) for row, text in enumerate(texts) for p in (text, *text.overflowing)), strict=True
        )
        sums, counts = np.zeros((len(items), encoder.config.hidden_size), np.float32), np.zeros(len(items), np.float32)
        for piece, vectors in token_vectors(encoder, list(pieces)):
            sums[owners[piece]] += vectors.sum(axis=0)
            counts[owners[piece]] += len(vectors)
        return sums / counts[:, None]

    def sequences(self, items: pl.DataFrame, length: int) -> np.ndarray:
        from peerpulse.experiments.torch_encoders import encodings, load_transformer, token_vectors

        encoder, tokenizer = load_transformer(self.model)
        pieces = encodings(encoder, tokenizer, items["normalised"].to_list(), length)
        found = {row: vectors.astype(np.float16) for row, vectors in token_vectors(encoder, pieces)}
        return ragged(found[row] for row in range(len(items)))
