"""A hierarchical Dirichlet process topic model."""

from typing import Any, Self

import numpy as np

from peerpulse.errors import PeerpulseError
from peerpulse.topics.fusion import fuse_topics
from peerpulse.topics.kernels import fold_in
from peerpulse.topics.sampler import Chain

MAX_TOKENS = 2**24  # float32 counts are exact up to here
FUSE_EVERY = 10
FOLD_IN_ROUNDS = 12


class HDP:
    """Topics of a documents x words matrix of counts, by Gibbs sampling. The number of topics is inferred.

    `alpha` (how many topics a document mixes) and `gamma` (how readily topics appear) are learned unless given. `eta`
    smooths each topic's words. The chain starts with `initial` topics, and the result is the mean of its last quarter.
    After `fit`: `components_` (topics x words, each row summing to 1, largest topic first), `weights_` (each topic's
    share of the tokens), `alpha_` and `gamma_`.

    >>> model = HDP(seed=0).fit(np.kron(np.eye(2, dtype=int), np.full((20, 5), 4)))
    >>> model.weights_.round(1).tolist()
    [0.5, 0.5]
    """

    def __init__(
        self,
        *,
        seed: int = 0,
        sweeps: int = 200,
        alpha: float | None = None,
        gamma: float | None = None,
        eta: float = 0.05,
        initial: int = 56,
    ) -> None:
        for name, value in [("sweeps", sweeps), ("alpha", alpha), ("gamma", gamma), ("eta", eta), ("initial", initial)]:
            if value is not None and not 0 < value < np.inf:
                raise PeerpulseError(f"{name} is {value}. Give a number above 0.")
        self.seed, self.sweeps, self.initial = seed, sweeps, initial
        self.alpha, self.gamma, self.eta = alpha, gamma, eta

    def fit(self, counts: Any, y: None = None) -> Self:
        """Learn topics from a sparse or dense matrix of whole counts."""
        return self.fit_tokens(*_tokens(counts))

    def fit_tokens(
        self, starts: np.ndarray, words: np.ndarray, vocabulary: int, anchors: np.ndarray | None = None
    ) -> Self:
        """Learn from word numbers, where document d is `words[starts[d]:starts[d + 1]]`.

        `anchors` are the word counts of earlier topics, which keep their rows. Also sets `counts_` (topics x words,
        without the anchors' counts) and `assignments_` (each token's topic in the last sweep).
        """
        if not len(words):
            raise PeerpulseError("The documents hold no words, so there are no topics to find.")
        if not 0 <= words.min() <= words.max() < vocabulary:
            raise PeerpulseError(f"Word numbers must be from 0 to {vocabulary - 1}.")
        _check_size(len(words))
        # The sweep reuses its sums along a run of one word.
        order = np.argsort(np.repeat(np.arange(len(starts) - 1), np.diff(starts)) * vocabulary + words, kind="stable")
        priors: dict[str, Any] = {"alpha": self.alpha, "gamma": self.gamma, "eta": self.eta}
        chain = Chain(starts, words[order], vocabulary, initial=self.initial, seed=self.seed, anchors=anchors, **priors)
        burn_in = self.sweeps * 3 // 4
        for done in range(1, self.sweeps + 1):
            chain.step()
            if done > burn_in:
                chain.record()
            elif done % FUSE_EVERY == 0:
                fuse_topics(chain)
        counts, slots = chain.mean_counts()
        rank = np.argsort(np.where(slots < chain.anchored, -np.inf, -counts.sum(axis=1)), kind="stable")
        self.counts_ = counts[rank]
        smoothed = self.counts_.astype(float) + self.eta
        self.components_ = smoothed / smoothed.sum(axis=1, keepdims=True)
        if anchors is not None:
            self.counts_[: len(anchors)] = np.maximum(self.counts_[: len(anchors)] - anchors, 0)
        sizes = self.counts_.sum(axis=1, dtype=float)
        self.weights_ = sizes / sizes.sum()
        self.alpha_, self.gamma_ = chain.alpha, chain.gamma
        row = np.zeros(len(chain.sizes), np.int32)
        row[slots[rank]] = np.arange(len(rank))
        self.assignments_ = np.empty_like(chain.topics)
        self.assignments_[order] = row[chain.topics]
        return self

    def transform(self, counts: Any) -> np.ndarray:
        """Each document's share of each topic. A document with no words has a row of zeros."""
        if not hasattr(self, "components_"):
            raise PeerpulseError("This HDP has no topics yet. Call fit first.")
        starts, words, vocabulary = _tokens(counts)
        if vocabulary != self.components_.shape[1]:
            raise PeerpulseError(
                f"The matrix has {vocabulary} columns; the model has {self.components_.shape[1]} words."
            )
        return Mixer(self.components_, self.alpha_ * self.weights_)(starts, words)[0]

    def fit_transform(self, counts: Any, y: None = None) -> np.ndarray:
        return self.fit(counts).transform(counts)


class Mixer:
    """Fits documents to fixed topics (topics x words) under a Dirichlet prior. Safe to call from several threads."""

    def __init__(self, components: np.ndarray, prior: np.ndarray) -> None:
        self._topics, padding = len(prior), -len(prior) % 16  # whole vectors
        self._likelihood = np.ascontiguousarray(np.pad(components.T, ((0, 0), (0, padding))), np.float32)
        self._prior = np.pad(prior, (0, padding)).astype(np.float32)

    def __call__(self, starts: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The share of each document's tokens that each topic explains, and each token's likeliest topic."""
        topics, mixtures = np.empty(len(words), np.int32), np.empty((len(starts) - 1, len(self._prior)), np.float32)
        documents = starts.astype(np.int64), words.astype(np.int32)
        fold_in(*documents, self._likelihood, self._prior, FOLD_IN_ROUNDS, topics, mixtures, np.empty_like(self._prior))
        return (mixtures - self._prior)[:, : self._topics] / np.maximum(np.diff(starts), 1)[:, None], topics


def warm_up() -> None:
    """Compile the sampler, or load it from Numba's cache, ahead of the first fit."""
    model = HDP(sweeps=1).fit_tokens(np.array([0, 2]), np.array([0, 1]), 2)
    Mixer(model.components_, model.weights_)(np.array([0, 2]), np.array([0, 1]))


def _tokens(counts: Any) -> tuple[np.ndarray, np.ndarray, int]:
    from scipy.sparse import csr_array, issparse

    counts = counts if issparse(counts) else np.asarray(counts)
    if counts.ndim != 2 or counts.dtype.kind not in "biuf":
        raise PeerpulseError("Give a documents x words matrix of counts, such as CountVectorizer returns.")
    matrix = csr_array(counts)
    data = matrix.data.astype(float)
    if (bad := ~np.isfinite(data) | (data < 0) | (data != np.floor(data))).any():
        raise PeerpulseError(
            f"The matrix holds {data[bad][0]}. Give whole counts of words, not weights such as TF-IDF."
        )
    _check_size(data.sum())
    repeats = data.astype(np.int64)
    return np.append(0, repeats.cumsum())[matrix.indptr], np.repeat(matrix.indices, repeats), matrix.shape[1]


def _check_size(tokens: float) -> None:
    if tokens > MAX_TOKENS:
        raise PeerpulseError(
            f"{tokens:,.0f} tokens are over the limit of {MAX_TOKENS:,}. Fit a sample, and transform in batches."
        )
