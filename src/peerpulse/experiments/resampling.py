"""Evening out the labels of a training set."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from peerpulse.experiments.features.base import Matrix

METHODS = ("none", "undersample", "smote")
_NEIGHBOURS = 5


def undersample(labels: np.ndarray, seed: int) -> np.ndarray:
    """The rows to keep: as many of each label as the rarest has."""
    random, (names, counts) = np.random.default_rng(seed), np.unique(labels, return_counts=True)
    return np.sort(np.concatenate([random.permutation(np.flatnonzero(labels == n))[: counts.min()] for n in names]))


def smote(inputs: Matrix, labels: np.ndarray, seed: int) -> tuple[Matrix, np.ndarray]:
    """Chawla et al. (2002): new points between an item and a near one of its label, until labels are equally common.

    Returns the old and new points, and the row that each comes from.
    """
    random, (names, counts) = np.random.default_rng(seed), np.unique(labels, return_counts=True)
    blocks, origins = [inputs], [np.arange(len(labels))]
    for name, count in zip(names, counts, strict=True):
        if count == counts.max():
            continue
        rows, wanted = np.flatnonzero(labels == name), counts.max() - count
        starts = ends = random.integers(count, size=wanted)
        if near := min(_NEIGHBOURS, count - 1):
            nearest = NearestNeighbors(n_neighbors=near).fit(inputs[rows]).kneighbors(return_distance=False)
            ends = nearest[starts, random.integers(near, size=wanted)]
        along, first = sparse.diags(random.random(wanted, np.float32)), inputs[rows[starts]]
        blocks.append(first + along @ (inputs[rows[ends]] - first))
        origins.append(rows[starts])
    return sparse.vstack(blocks, "csr") if sparse.issparse(inputs) else np.vstack(blocks), np.concatenate(origins)
