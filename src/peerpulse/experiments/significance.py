"""Two-sided tests of whether two sets of predictions for the same items differ. Each gives the gain and a p-value."""

import numpy as np
from scipy import stats


def paired(labels: np.ndarray, before: np.ndarray, after: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
    """A t-test of macro recall, with a standard error that is robust to clusters (Liang and Zeger 1986).

    Guessing has the majority baseline's macro recall. It has a higher macro F1, so a test of that would reward it.
    """
    _, label, counts = np.unique(labels, return_inverse=True, return_counts=True)
    change = (after == labels).astype(float) - (before == labels)
    by_label = np.bincount(label, change) / counts
    influence = (change - by_label[label]) / counts[label] / len(counts)
    sums, gain = np.bincount(np.unique(clusters, return_inverse=True)[1], influence), float(by_label.mean())
    if not (free := len(sums) - 1):
        return gain, np.nan
    error = np.sqrt((sums**2).sum() * len(sums) / free)
    return gain, float(2 * stats.t.sf(abs(gain) / max(error, 1e-9), free))


def chi_square(labels: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """Of the numbers right and wrong, as in Carrillo-de-Albornoz et al. (2018). It ignores the pairing."""
    right = np.array([(before == labels).sum(), (after == labels).sum()])
    counts = np.column_stack([right, len(labels) - right])
    p_value = stats.chi2_contingency(counts, correction=False).pvalue if counts.sum(axis=0).all() else 1.0
    return float(right[1] - right[0]) / len(labels), float(p_value)
