"""Paragraph vectors (Le and Mikolov 2014), in their distributed bag-of-words form."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import polars as pl

from peerpulse.experiments.extra import require
from peerpulse.experiments.features.base import Embedding, Matrix, ragged, tokens
from peerpulse.experiments.features.word_vectors import gensim_options, trained


@dataclass(eq=False)
class Doc2Vec(Embedding):
    """Trained on the training fold and the unlabelled texts. Every vector is then inferred, seen text or not."""

    size: int = 100
    epochs: int = 20
    min_count: int = 2
    seed: int = 0
    reads_unlabelled: ClassVar[bool] = True

    def check(self, items: pl.DataFrame) -> None:
        require("Training doc2vec", "gensim")

    def describe(self, items: pl.DataFrame) -> np.ndarray:
        return ragged(tokens(items))

    def learn(self, described: np.ndarray) -> Self:
        from gensim.models import doc2vec

        corpus = [doc2vec.TaggedDocument(words, [row]) for row, words in enumerate(described)]
        model = trained(doc2vec.Doc2Vec(dm=0, **gensim_options(self)), corpus)
        self.words_, self.counts_ = "\n".join(model.wv.index_to_key), model.wv.expandos["count"]
        self.output_ = model.syn1neg
        return super().learn(model.dv.vectors)

    def vectors(self, described: np.ndarray) -> Matrix:
        """gensim's `infer_vector` starts from Python's salted hash of the text, so no two processes would agree."""
        from gensim.models import doc2vec

        model, words = doc2vec.Doc2Vec(dm=0, **gensim_options(self)), self.words_.split("\n")
        model.build_vocab_from_freq(dict(zip(words, self.counts_.tolist(), strict=True)))
        model.syn1neg[[model.wv.key_to_index[word] for word in words]] = self.output_
        found, frozen = np.zeros((len(described), self.size), np.float32), {"learn_words": False, "learn_hidden": False}
        for row, text in enumerate(described):
            model.random.seed(self.seed)
            own = {"doctag_vectors": found[row : row + 1], "doctags_lockf": np.ones(1, np.float32)}
            for rate in np.linspace(model.alpha, model.min_alpha, self.epochs):
                doc2vec.train_document_dbow(model, text, [0], rate, **frozen, **own)
        return super().vectors(found)
