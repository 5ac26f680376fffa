"""Control of the false discovery rate."""

import numpy as np

#: A result is called significant when its adjusted p-value is at most this.
LEVEL = 0.05


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """Adjusted p-values (Benjamini and Hochberg 1995). A NaN stays one, and does not count as a test."""
    p_values = np.asarray(p_values, float)
    tested = np.flatnonzero(~np.isnan(p_values))
    largest_first = tested[np.argsort(-p_values[tested])]
    ranks = np.arange(len(tested), 0, -1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[largest_first] = np.minimum.accumulate(p_values[largest_first] * (len(tested) / ranks))
    return adjusted
