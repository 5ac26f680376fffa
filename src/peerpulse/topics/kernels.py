"""The two compiled loops of the topic model: one Gibbs sweep, and fitting documents to fixed topics.

Both keep counts as float32 rows of one word across all topics, so that the work per token is a single vectorised
product. Counts are exact up to 2**24, which bounds the tokens in one fit.
"""

import numpy as np
from numba import njit

BLOCK = 8  # the search for a sampled topic skips this many at a time; a table's width is a multiple of it


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def sweep(
    starts: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
    beta: np.ndarray,
    alpha: float,
    gamma: float,
    eta: float,
    uniform: np.ndarray,
    tables: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Resample every token's topic in place, then each topic's tables (Teh et al. 2006, direct assignment).

    p(k) is proportional to (n_dk + alpha beta_k) (n_kw + eta) / (n_k + V eta), and to alpha beta_new / V for a new
    topic. `beta` ends with beta_new, and a slot whose beta is 0 is free. A topic of -1 is a token not yet placed.
    """
    vocabulary, width = counts.shape
    one, smooth, total_smooth = np.float32(1), np.float32(eta), np.float32(vocabulary * eta)
    here, prior, factor, mass = scratch[0], scratch[1], scratch[2], scratch[3]
    for k in range(width):
        prior[k] = alpha * beta[k]
    fresh = np.float32(alpha * beta[width] / vocabulary)
    for document in range(len(starts) - 1):
        first, end = np.uint64(starts[document]), np.uint64(starts[document + 1])
        for k in range(width):
            here[k] = 0
        for i in range(first, end):
            if topics[i] >= 0:
                here[topics[i]] += one
        for k in range(width):
            factor[k] = (here[k] + prior[k]) / (sizes[k] + total_smooth)
        summed, total = np.int32(-1), np.float32(0)  # `mass` holds for repeats of this word until a token moves
        for i in range(first, end):
            word, old = np.uint64(words[i]), np.uint64(max(topics[i], 0))
            placed = np.float32(topics[i] >= 0)
            # The token is only taken out of its topic if it moves, which most do not.
            stay = (here[old] - placed + prior[old]) * (counts[word, old] - placed + smooth)
            stay /= sizes[old] - placed + total_smooth
            if words[i] != summed:
                summed, total = words[i], np.float32(0)
                for k in range(width):
                    mass[k] = factor[k] * (counts[word, k] + smooth)
                    total += mass[k]
            others = max(total - mass[old], np.float32(0))
            left = uniform[0, i] * (stay + others + fresh) - stay
            if left < 0 and placed:
                continue
            new, summed, mass[old] = old, np.int32(-1), 0
            if left >= others:
                for k in range(width):
                    if beta[k] == 0:
                        # Break the remaining stick at Beta(1, gamma), drawn from what is left of the uniform.
                        rest = min(max((left - others) / fresh, 1e-6), 1 - 1e-6) ** (1 / gamma)
                        beta[k], beta[width] = beta[width] * (1 - rest), beta[width] * rest
                        prior[k], fresh = alpha * beta[k], np.float32(alpha * beta[width] / vocabulary)
                        new = np.uint64(k)
                        break
            elif left >= 0:
                for block in range(np.uint64(width // BLOCK)):
                    at = np.uint64(block * np.uint64(BLOCK))
                    part = np.float32(0)
                    for j in range(np.uint64(BLOCK)):
                        part += mass[at + j]
                    if left < part:
                        running, skip = np.float32(0), np.uint64(0)
                        for j in range(np.uint64(BLOCK - 1)):
                            running += mass[at + j]
                            skip += np.uint64(running <= left)
                        if mass[at + skip] > 0:  # rounding can overshoot into a free slot
                            new = at + skip
                        break
                    left -= part
            topics[i] = new
            here[old] -= placed
            sizes[old] -= placed
            counts[word, old] -= placed
            here[new] += one
            sizes[new] += one
            counts[word, new] += one
            factor[old] = (here[old] + prior[old]) / (sizes[old] + total_smooth)
            factor[new] = (here[new] + prior[new]) / (sizes[new] + total_smooth)
        for i in range(first, end):  # Antoniak: the customer who finds n others opens a table with odds prior to n
            seat = np.uint64(topics[i])
            here[seat] -= one
            tables[seat] += uniform[1, i] * (here[seat] + prior[seat]) <= prior[seat]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def fold_in(
    starts: np.ndarray,
    words: np.ndarray,
    likelihood: np.ndarray,
    prior: np.ndarray,
    rounds: int,
    topics: np.ndarray,
    mixtures: np.ndarray,
    expected: np.ndarray,
) -> None:
    """Fit each document's mixture to fixed topics by EM, and give each token its likeliest topic.

    Nothing is random and documents do not interact, so a document's result is the same in any batch.
    """
    width = len(prior)
    for document in range(len(starts) - 1):
        first, end = starts[document], starts[document + 1]
        mixture = mixtures[document]
        for k in range(width):
            mixture[k] = prior[k]
        for _ in range(rounds):
            for k in range(width):
                expected[k] = 0
            for i in range(first, end):
                word, total = np.uint64(words[i]), np.float32(0)
                for k in range(width):
                    total += mixture[k] * likelihood[word, k]
                scale = np.float32(1) / total
                for k in range(width):
                    expected[k] += scale * likelihood[word, k]
            for k in range(width):
                mixture[k] = prior[k] + mixture[k] * expected[k]
        for i in range(first, end):
            word, best, choice = np.uint64(words[i]), np.float32(0), 0
            for k in range(width):
                value = mixture[k] * likelihood[word, k]
                if value > best:
                    best, choice = value, k
            topics[i] = choice
