"""Which words drove a prediction, by LIME (Ribeiro et al. 2016)."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError

_WORD = re.compile(r"(\w+(?:['’.-]\w+)*|[^\w\s\x00-\x7f\u2000-\u206f\ufe0f])")  # a word, or a symbol such as an emoji
_MOST_WORDS, _MOST_SAMPLES = 5_000, 20_000
_KERNEL_WIDTH = 0.25


def explain(
    text: str,
    probabilities: Callable[[pl.Series], np.ndarray],
    codes: Sequence[Any],
    wanted: Sequence[Any],
    *,
    words: int = 10,
    samples: int = 500,
    seed: int = 0,
) -> pl.DataFrame:
    """For each wanted `code`, its `probability` and the words of most `weight`: how much probability each adds.

    Copies of the text lose words at random, and a linear model is fitted to how the probabilities move, with most
    heed to the copies that are most like the original.
    """
    if unknown := [code for code in wanted if code not in codes]:
        raise PeerpulseError(f"The classifier has no code {unknown[0]!r}. Choose from: {', '.join(map(str, codes))}.")
    if words < 1 or not 10 <= samples <= _MOST_SAMPLES:
        raise PeerpulseError(f"Ask for at least 1 word and 10 to {_MOST_SAMPLES:,} samples, not {words} and {samples}.")
    parts = _WORD.split(text)
    if not 0 < len(parts) // 2 <= _MOST_WORDS:
        raise PeerpulseError(f"The text has {len(parts) // 2:,} words. Only 1 to {_MOST_WORDS:,} can be explained.")
    distinct, which = np.unique([word.lower() for word in parts[1::2]], return_inverse=True)
    random = np.random.default_rng(seed)
    removed = np.append(0, random.integers(1, len(distinct), samples - 1, endpoint=True))
    kept = random.random((samples, len(distinct))).argsort(axis=1) >= removed[:, None]

    def copy(row: np.ndarray) -> str:
        return "".join(part for i, part in enumerate(parts) if i % 2 == 0 or row[which[i // 2]])

    rows, back = np.unique(kept, axis=0, return_inverse=True)
    chances = probabilities(pl.Series([copy(row) for row in rows]))[back.ravel()]
    heed = np.exp(-((1 - np.sqrt(kept.mean(axis=1))) ** 2) / (2 * _KERNEL_WIDTH**2))
    present = kept - np.average(kept, axis=0, weights=heed)
    weighted = present.T * heed
    weights = np.linalg.solve(weighted @ present + np.eye(len(distinct)), weighted @ chances)
    found = [
        (code, float(chances[0, column]), str(distinct[word]), float(weights[word, column]))
        for code in wanted
        for column in [codes.index(code)]
        for word in np.argsort(-np.abs(weights[:, column]), kind="stable")[:words]
    ]
    return pl.DataFrame(found, ["code", "probability", "word", "weight"], orient="row")
