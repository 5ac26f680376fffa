"""Ridge regression on several blocks of features, for fitting many subsets of the same rows quickly."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from scipy import linalg, sparse

from peerpulse.models.features import Block

_MOST_REMEMBERED = 5_000
_SKETCHED = 128  # directions
_TOLERANCE, _MOST_STEPS = 1e-2, 200
# A term in this share of the texts or more is multiplied faster as a dense column.
_COMMON = 0.03


class Ridge:
    """Solves (K + penalty I) dual = targets, where K adds up each block's inner products times its share.

    With `remember`, and few enough rows, K is worked out once and each fit is one Cholesky factorisation. Otherwise
    conjugate gradients work on the features, in time and memory that grow only as the rows do.
    """

    def __init__(
        self, blocks: Mapping[str, Block], shares: Mapping[str, float], penalty: float, *, remember: bool
    ) -> None:
        self._blocks = {name: blocks[name] for name in shares}
        self._shares, self._penalty = shares, penalty
        self._size = next(iter(self._blocks.values())).shape[0]
        self._products: np.ndarray | None = None
        if remember and self._size <= _MOST_REMEMBERED:
            self._products = np.zeros((self._size, self._size), np.float32)
            for name, block in self._blocks.items():
                self._products += shares[name] * _inner_products(block)
        else:
            self._strongest = self._sketch()

    def fit(self, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Dual weights for every row, zero outside `rows`. They predict how far a target is from its mean."""
        centred = (targets - targets.mean(axis=0)).astype(np.float32)
        dual = np.zeros((self._size, targets.shape[1]), np.float32)
        if self._products is None:
            dual[rows] = self._iterate(rows, centred)
            return dual
        system = self._products[rows].take(rows, axis=1)
        system[np.diag_indices_from(system)] += self._penalty
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        dual[rows] = linalg.cho_solve(factor, centred, check_finite=False)
        return dual

    def weights(self, dual: np.ndarray) -> dict[str, np.ndarray]:
        return self._weights(self._blocks, dual)

    def scores(self, dual: np.ndarray) -> np.ndarray:
        return self._times(self._blocks, dual) if self._products is None else self._products @ dual

    def _weights(self, blocks: Mapping[str, Block], dual: np.ndarray) -> dict[str, np.ndarray]:
        return {name: self._shares[name] * (block.T @ dual) for name, block in blocks.items()}

    def _times(self, blocks: Mapping[str, Block], dual: np.ndarray) -> np.ndarray:
        return np.sum([blocks[name] @ weights for name, weights in self._weights(blocks, dual).items()], axis=0)

    def _sketch(self) -> np.ndarray:
        """A thin F such that F F' has the strongest directions of K: a randomised Nyström approximation."""
        probes = np.random.default_rng(0).standard_normal((self._size, _SKETCHED), np.float32)
        images = self.scores(probes)
        sizes, axes = linalg.eigh(probes.T.astype(float) @ images)
        kept = sizes > 1e-4 * sizes[-1]
        return images @ (axes[:, kept] / np.sqrt(sizes[kept])).astype(np.float32)

    def _iterate(self, rows: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """SciPy's solver takes one target at a time; here all share each pass over the features.

        K's strongest directions grow with the rows, and so would the steps. The preconditioner flattens them.
        """
        image_of, thin = self._operator(rows), self._strongest[rows]
        inner = (thin.T @ thin).astype(float)
        flattening = np.linalg.inv(inner + self._penalty * np.eye(len(inner))).astype(np.float32)
        dual, direction, before = np.zeros_like(residual), np.zeros_like(residual), 1.0
        enough = _TOLERANCE**2 * (residual**2).sum(axis=0)
        for _ in range(_MOST_STEPS):
            if ((residual**2).sum(axis=0) <= enough).all():
                break
            eased = residual - thin @ (flattening @ (thin.T @ residual))
            error = (residual * eased).sum(axis=0)
            direction = eased + error / np.maximum(before, 1e-30) * direction
            image = image_of(direction) + self._penalty * direction
            step = error / np.maximum((direction * image).sum(axis=0), 1e-30)
            dual, residual, before = dual + step * direction, residual - step * image, error
        return dual

    def _operator(self, rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Multiplies by K among some rows. Only a minority is copied out, since a copy of most would double memory."""
        if 2 * len(rows) < self._size:
            return partial(self._times, {name: block[rows] for name, block in self._blocks.items()})

        def among_all(some: np.ndarray) -> np.ndarray:
            dual = np.zeros((self._size, some.shape[1]), np.float32)
            dual[rows] = some
            return self.scores(dual)[rows]

        return among_all


def _inner_products(block: Block) -> np.ndarray:
    if not sparse.issparse(block):
        return block @ block.T
    common = np.bincount(block.indices, minlength=block.shape[1]) >= max(50, _COMMON * block.shape[0])
    dense, rare = block[:, common].toarray(), block[:, ~common]
    return dense @ dense.T + (rare @ rare.T).toarray()
