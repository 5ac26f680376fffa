"""Ridge regression on several blocks of features, for fitting many subsets of the same rows quickly."""

from collections.abc import Mapping

import numpy as np
from scipy import linalg, sparse

from peerpulse.models.features import Block

_MOST_REMEMBERED = 5_000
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

    def fit(self, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Dual weights for every row, zero outside `rows`. They predict how far a target is from its mean."""
        centred = (targets - targets.mean(axis=0)).astype(np.float32)
        dual = np.zeros((self._size, targets.shape[1]), np.float32)
        if self._products is None:
            some = {name: block[rows] for name, block in self._blocks.items()}
            dual[rows] = Ridge(some, self._shares, self._penalty, remember=False)._iterate(centred)
            return dual
        system = self._products[rows].take(rows, axis=1)
        system[np.diag_indices_from(system)] += self._penalty
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        dual[rows] = linalg.cho_solve(factor, centred, check_finite=False)
        return dual

    def weights(self, dual: np.ndarray) -> dict[str, np.ndarray]:
        return {name: self._shares[name] * (block.T @ dual) for name, block in self._blocks.items()}

    def scores(self, dual: np.ndarray) -> np.ndarray:
        if self._products is not None:
            return self._products @ dual
        return np.sum([self._blocks[name] @ weights for name, weights in self.weights(dual).items()], axis=0)

    def _iterate(self, residual: np.ndarray) -> np.ndarray:
        """SciPy's solver takes one target at a time; here all share each pass over the features."""
        dual, direction, error = np.zeros_like(residual), residual.copy(), (residual**2).sum(axis=0)
        enough = _TOLERANCE**2 * error
        for _ in range(_MOST_STEPS):
            if (error <= enough).all():
                break
            image = self.scores(direction) + self._penalty * direction
            step = error / np.maximum((direction * image).sum(axis=0), 1e-30)
            dual, residual = dual + step * direction, residual - step * image
            before, error = error, (residual**2).sum(axis=0)
            direction = residual + error / np.maximum(before, 1e-30) * direction
        return dual


def _inner_products(block: Block) -> np.ndarray:
    if not sparse.issparse(block):
        return block @ block.T
    common = np.bincount(block.indices, minlength=block.shape[1]) >= max(50, _COMMON * block.shape[0])
    dense, rare = block[:, common].toarray(), block[:, ~common]
    return dense @ dense.T + (rare @ rare.T).toarray()
