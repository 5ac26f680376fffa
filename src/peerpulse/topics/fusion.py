"""Join topics that are copies or fragments of one.

Moving a token at a time, a Gibbs sampler takes thousands of sweeps to do this. The move here is greedy, so it belongs
to the burn-in, and the states that are kept come from plain Gibbs updates.
"""

from math import lgamma

import numpy as np

from peerpulse.topics.sampler import Chain

ALIKE, TOGETHER = 0.5, 0.3  # pairs are tried whose words, or whose documents, have these cosines
SPREAD = 4  # documents' leanings between two fragments' words vary by at most this multiple of chance
PROFILE_DOCUMENTS = 5000  # enough to choose the pairs


def fuse_topics(chain: Chain) -> None:
    """Join topics with the same words (copies), or that one topic explains better in the same documents (fragments)."""
    live, width = np.flatnonzero(chain.sizes > 0), len(chain.sizes)
    documents = np.repeat(np.arange(len(chain.starts) - 1), np.diff(chain.starts))
    some = slice(np.searchsorted(documents, documents[0] + PROFILE_DOCUMENTS))
    cells = (documents[some] - documents[0]) * width + chain.topics[some]
    usage = np.bincount(cells, minlength=(cells.max() // width + 1) * width).reshape(-1, width).astype(np.float32)
    alike, together = _cosines(chain.counts[:, live]), _cosines(usage[:, live])
    pairs = np.argwhere(np.triu((alike >= ALIKE) | (together >= TOGETHER), 1))
    if not len(pairs):
        return
    order = np.argsort(chain.topics.astype(np.uint16), kind="stable")
    tokens = np.split(order, np.bincount(chain.topics, minlength=width).cumsum()[:-1])
    for pair in pairs[np.argsort(-(alike + together)[tuple(pairs.T)], kind="stable")]:
        keep, drop = live[pair]
        if drop < chain.anchored or not (chain.sizes[keep] and chain.sizes[drop]):
            continue
        both = np.concatenate([tokens[keep], tokens[drop]])
        gain = _word_gain(chain, keep, drop)
        if gain <= 0:
            gain += _document_gain(chain, keep, drop, chain.words[both], documents[both], len(tokens[keep]))
        if gain > 0:
            chain.topics[both], tokens[keep] = keep, both
            for values in (chain.counts.T, chain.sizes, chain.beta):
                values[keep] += values[drop]
                values[drop] = 0


def _cosines(counts: np.ndarray) -> np.ndarray:
    products = counts.T @ counts
    norms = np.sqrt(np.maximum(products.diagonal() - counts.sum(axis=0), 1))  # sum of n(n - 1): unbiased for few tokens
    return products / np.outer(norms, norms)


def _word_gain(chain: Chain, keep: int, drop: int) -> float:
    """The log Bayes factor for one Dirichlet-multinomial behind two topics' words, against two."""
    (one, other), smoothing = np.ascontiguousarray(chain.counts[:, [keep, drop]].T), len(chain.counts) * chain.eta
    sizes = chain.sizes[[keep, drop]]
    words = _log_rising(chain.eta, one + other) - _log_rising(chain.eta, np.concatenate([one, other]))
    return words + _log_rising(smoothing, sizes) - _log_rising(smoothing, sizes.sum(keepdims=True))


def _document_gain(chain: Chain, keep: int, drop: int, words: np.ndarray, documents: np.ndarray, kept: int) -> float:
    """The rest of the rise in the log joint from joining two topics, whose tokens are given with `keep`'s first.

    Two topics can share out their tokens in many ways and one cannot, so the entropy of that choice is taken off.
    """
    pair = [keep, drop]
    usage = np.array([np.bincount(part, minlength=documents.max() + 1) for part in np.split(documents, [kept])])
    # A row for each topic: NumPy is slow to sum along an axis of length two.
    counts, lengths = (
        np.ascontiguousarray(chain.counts[:, pair].T).take(words, axis=1),
        np.maximum(usage.sum(axis=0), 1),
    )
    leaning = counts[0] / counts.sum(axis=0)
    leaning -= leaning.mean()
    if (np.bincount(documents, leaning) ** 2 / lengths).sum() > SPREAD * leaning.var() * usage.any(axis=0).sum():
        return 0  # some documents favour one's words, perhaps for only a short time, and events are made of that
    prior, sizes = chain.alpha * chain.beta[pair], chain.sizes[pair] + len(chain.counts) * chain.eta
    gain = _log_rising(prior.sum(), usage.sum(axis=0)) - sum(map(_log_rising, prior, usage))
    odds = (usage.take(documents, axis=1) + prior[:, None]) * (counts + chain.eta) / sizes[:, None]
    choice = odds / odds.sum(axis=0)
    return float(gain + (choice * np.log(choice + 1e-300)).sum())


def _log_rising(start: float, counts: np.ndarray) -> float:
    """The sum over counts of log Gamma(start + count) - log Gamma(start)."""
    values, times = np.unique(counts[counts > 0], return_counts=True)
    return sum(
        n * (lgamma(start + value) - lgamma(start)) for value, n in zip(values.tolist(), times.tolist(), strict=True)
    )
