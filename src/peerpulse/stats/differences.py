"""The difference between two means of posts, when an author may write many posts and be on both sides."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

_MOST_ALIKE = 0.9999  # a correlation of 1 among an author's posts would give a paired design no error at all


@dataclass(frozen=True)
class Sums:
    """One side of a comparison: each author's number of `posts` and `total` of values, and the sum of all squares."""

    posts: np.ndarray
    total: np.ndarray
    squares: float

    @classmethod
    def of(cls, values: np.ndarray, authors: np.ndarray, size: int) -> "Sums":
        """`authors` are numbered from 0 to below `size`. A NaN is a post without a value."""
        if (unknown := np.isnan(values)).any():
            values, authors = values[~unknown], authors[~unknown]
        values = values.astype(float)
        return cls(np.bincount(authors, minlength=size), np.bincount(authors, values, size), float(values @ values))

    def __sub__(self, part: "Sums") -> "Sums":
        return Sums(self.posts - part.posts, self.total - part.total, self.squares - part.squares)

    @property
    def mean(self) -> float:
        return float(self.total.sum() / self.posts.sum())


@dataclass(frozen=True)
class Difference:
    """With a 95% interval. `effect` is Cohen's d: the difference over the pooled standard deviation of posts."""

    difference: float
    low: float
    high: float
    effect: float
    effect_low: float
    effect_high: float
    p: float


def mean_difference(one: Sums, other: Sums) -> Difference:
    """`one` minus `other`; each needs two authors. If every post has the same value, there is no test: `p` is NaN.

    The variance is the larger of two. The leave-one-author-out jackknife assumes nothing of how an author's posts are
    alike, but is near zero when a small group happens to lack a rare word. The variance under a random intercept for
    each author pools both sides, and so does not fail there.
    """
    size, other_size = float(one.posts.sum()), float(other.posts.sum())
    difference, rounding = one.mean - other.mean, 1e-10 * (one.squares + other.squares)
    spread = one.squares - size * one.mean**2 + other.squares - other_size * other.mean**2
    residual, other_residual = one.total - one.mean * one.posts, other.total - other.mean * other.posts
    shifts = residual / (size - one.posts) - other_residual / (other_size - other.posts)
    share, other_share = one.posts / size, other.posts / other_size

    if spread > rounding:
        posts, both = (one.posts + other.posts).astype(float), residual + other_residual
        pairs = posts @ (posts - 1)
        alike = np.clip((both @ both - spread) / pairs * posts.sum() / spread, 0, _MOST_ALIKE) if pairs else 0.0
        loads = (1 - alike) * (share / size + other_share / other_size) + alike * (share - other_share) ** 2
    else:
        # Neither side varies, so the only spread is that between them, and each author is one observation.
        spread, loads = difference**2 / (1 / size + 1 / other_size), share**2 + other_share**2
        if spread <= rounding:
            return Difference(0.0, *[np.nan] * 6)

    variance = spread / (size + other_size - 2)
    error = np.sqrt(max(shifts @ shifts, variance * loads.sum()))
    # Satterthwaite's degrees of freedom: the effective number of authors, less one.
    freedom = max(loads.sum() ** 2 / (loads @ loads) - 1, 1.0)
    margin = stdtrit(freedom, 0.975) * error
    interval = np.array([difference, difference - margin, difference + margin])
    p = 2 * stdtr(freedom, -abs(difference) / error)
    return Difference(*map(float, [*interval, *(interval / np.sqrt(variance)), p]))
