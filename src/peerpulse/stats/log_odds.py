"""Which words mark one side of a comparison: log-odds with an informative prior, allowing for authors."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import kl_div, ndtr, ndtri

#: Each side is given this share of extra words, at the rates of both sides together.
PRIOR = 0.1


def log_odds(one: sparse.csr_array, other: sparse.csr_array) -> pl.DataFrame:
    """From two authors-by-words tables of counts with the same rows, a row per word: `count`, `against_count`,
    `log_odds` with a 95% interval from `low` to `high`, `z` and `p`. A word that nobody uses has NaN.

    The estimate is that of Monroe, Colaresi and Quinn (2008, equations 16 and 20). Their variance takes each use of a
    word as independent, so it is multiplied by a design effect over authors (Rao and Scott 1992). `z` is also never
    larger than that of the likelihood-ratio test with the same design effect, which is safer for small counts.
    """
    sides = one.astype(float), other.astype(float)
    counts = np.array([side.sum(axis=0) for side in sides])
    sizes = counts.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        rates, pooled = counts / sizes, counts.sum(axis=0) / sizes.sum()
        uses = counts + PRIOR * sizes * pooled
        rest = (1 + PRIOR) * sizes - uses
        estimate = np.subtract(*np.log(uses / rest))

        # The side on which the word is most bunched in a few authors sets the design effect.
        scatter = np.array([_squares(side, rate) for side, rate in zip(sides, rates, strict=True)])
        design_effect = np.fmax.reduce(scatter / (counts * (1 - rates)), initial=1)
        error = np.sqrt(design_effect * (1 / uses + 1 / rest).sum(axis=0))

        deviance = 2 * (kl_div(counts, sizes * pooled) + kl_div(sizes - counts, sizes * (1 - pooled))).sum(axis=0)
        z = np.sign(estimate) * np.minimum(abs(estimate / error), np.sqrt(abs(deviance) / design_effect))
        margin = ndtri(0.975) * error
        interval = {"log_odds": estimate, "low": estimate - margin, "high": estimate + margin}
    totals = {"count": counts[0].astype(np.int64), "against_count": counts[1].astype(np.int64)}
    return pl.DataFrame(totals | interval | {"z": z, "p": 2 * ndtr(-abs(z))})


def _squares(table: sparse.csr_array, rates: np.ndarray) -> np.ndarray:
    """For each word, the sum over authors of (cell - rate x the author's total)², without making the table dense."""
    totals = table.sum(axis=1)
    return table.power(2).sum(axis=0) - 2 * rates * (totals @ table) + rates**2 * (totals @ totals)
