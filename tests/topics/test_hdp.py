from collections import Counter
from itertools import product
from math import exp, factorial, lgamma, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import coo_array, csr_matrix

from peerpulse.errors import PeerpulseError
from peerpulse.topics.hdp import HDP
from peerpulse.topics.sampler import Chain


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for i, block in enumerate(rest):
            yield [*rest[:i], [items[0], *block], *rest[i + 1 :]]


def seating(blocks, concentration):
    """The Chinese restaurant process's probability of a partition. `concentration` may be an array."""
    ways = prod(concentration * factorial(len(block) - 1) for block in blocks)
    return ways / prod(concentration + i for i in range(sum(map(len, blocks))))


def canonical(labels):
    first = {}
    return tuple(first.setdefault(label, len(first)) for label in labels)


def exact_posterior(documents, vocabulary, alpha, gamma, eta):
    """Sum the Chinese restaurant franchise over every seating and every choice of dishes."""
    words, posterior = [word for document in documents for word in document], Counter()
    positions = np.split(np.arange(len(words)), np.cumsum([len(document) for document in documents])[:-1])
    grid = np.arange(0.005, 150, 0.01)

    def averaged(value, rate, function):  # a learned concentration is integrated over its exponential prior
        return function(value) if value else (function(grid) * np.exp(-rate * grid)).sum()

    for rooms in product(*(list(partitions(list(tokens))) for tokens in positions)):
        tables = [table for room in rooms for table in room]
        seated = averaged(alpha, 1, lambda a, rooms=rooms: prod(seating(room, a) for room in rooms))
        for dishes in partitions(tables):
            weight, labels = seated * averaged(gamma, 0.1, lambda g, dishes=dishes: seating(dishes, g)), {}
            for number, dish in enumerate(dishes):
                tokens = [token for table in dish for token in table]
                labels |= dict.fromkeys(tokens, number)
                counts = Counter(words[token] for token in tokens).values()
                weight *= exp(sum(lgamma(n + eta) - lgamma(eta) for n in counts))
                weight *= exp(lgamma(vocabulary * eta) - lgamma(vocabulary * eta + len(tokens)))
            posterior[canonical(labels[i] for i in range(len(words)))] += weight
    return {state: weight / posterior.total() for state, weight in posterior.items()}


@pytest.mark.parametrize(("alpha", "gamma"), [(1.5, 0.8), (None, None)])
def test_the_sampler_draws_from_the_enumerated_posterior(alpha, gamma):
    exact = exact_posterior([[0, 0, 1], [1, 2]], 3, alpha, gamma, 0.4)
    chain = Chain(
        np.array([0, 3, 5]), np.array([0, 0, 1, 1, 2]), 3, initial=2, alpha=alpha, gamma=gamma, eta=0.4, seed=0
    )
    seen = Counter()
    for _ in range(40_000):
        chain.step()
        seen[canonical(chain.topics.tolist())] += 1
    assert len(exact) == 52
    assert sum(abs(seen[state] / seen.total() - p) for state, p in exact.items()) / 2 < 0.025


def blocks(count, documents=40):
    rng = np.random.default_rng(0)
    return np.kron(np.eye(count, dtype=int), np.ones((documents, 20), int)) * rng.poisson(
        1.5, (count * documents, count * 20)
    )


@pytest.mark.parametrize(("count", "initial"), [(3, 56), (8, 56), (3, 1)])
def test_the_number_of_topics_is_inferred(count, initial):
    model = HDP(initial=initial).fit(csr_matrix(blocks(count)))
    assert model.weights_[:count].sum() > 0.98
    assert sorted(model.components_[:count].argmax(axis=1) // 20) == list(range(count))
    assert (model.weights_ > 0).all()


def test_alpha_is_learned_from_how_much_documents_mix():
    pure = blocks(4)
    rng = np.random.default_rng(1)
    mixed = pure + pure[rng.permutation(len(pure))] + pure[rng.permutation(len(pure))]
    assert HDP().fit(mixed).alpha_ > 3 * HDP().fit(pure).alpha_
    assert HDP(alpha=2, sweeps=5).fit(pure).alpha_ == 2


def test_one_seed_gives_one_result():
    first, again, other = (HDP(seed=seed, sweeps=8).fit(coo_array(blocks(3))).components_ for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_document_is_transformed_the_same_alone_and_among_others():
    counts = blocks(3)
    counts[5] = 0
    model = HDP().fit(counts)
    shares = model.transform(counts)
    assert np.array_equal(shares[[77, 3]], model.transform(counts[[77, 3]]))
    assert shares[5].sum() == 0
    assert np.delete(shares.max(axis=1), 5).min() > 0.9


@given(
    arrays(np.int64, st.tuples(st.integers(1, 6), st.integers(1, 6)), elements=st.integers(0, 30)), st.integers(1, 25)
)
def test_any_counts_give_distributions(counts, sweeps):
    counts[0, 0] += 1
    model = HDP(sweeps=sweeps).fit(counts)
    assert np.allclose(model.components_.sum(axis=1), 1)
    assert np.isclose(model.weights_.sum(), 1)
    assert np.allclose(model.transform(counts).sum(axis=1), counts.any(axis=1), atol=1e-3)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([[0.5, 1]], "whole counts"),
        ([[-1, 2]], "-1"),
        ([[0, 0]], "no words"),
        (["a b"], "matrix"),
        ([[10**12]], "limit"),
    ],
)
def test_bad_counts_are_refused(counts, message):
    with pytest.raises(PeerpulseError, match=message):
        HDP().fit(counts)


def test_transform_refuses_another_vocabulary():
    with pytest.raises(PeerpulseError, match="3 columns"):
        HDP(sweeps=1).fit([[1, 2]]).transform([[1, 2, 3]])
