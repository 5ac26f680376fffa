"""Word clouds as charts, laid out here so that they look the same on every screen and in print."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from peerpulse.report import charts
from peerpulse.report.blocks import Chart

_WIDTH, _HEIGHT = 320, 210  # pixels: the narrowest screen's chart
_SMALLEST, _LARGEST = 11, 36
_MOST_WORDS = 40
_NARROW, _WIDE = "fijlrt'. ", "mwMW@#"


def word_cloud(
    title: str, caption: str, words: Sequence[str], weights: Sequence[float], colour: str = charts.ACCENT
) -> Chart:
    """A half-width chart of the heaviest words that fit. The caller has applied the privacy rules to the words."""
    numbers = pl.DataFrame({"word": words, "weight": weights}, {"word": pl.String, "weight": pl.Float64})
    numbers = numbers.filter(pl.col("weight") > 0).sort("weight", descending=True, maintain_order=True)
    top = numbers.head(_MOST_WORDS).with_columns(size=(pl.col("weight") / pl.max("weight")).sqrt() * _LARGEST)
    turns = np.arange(4000)
    spiral = np.sqrt(turns / len(turns)) * np.exp(0.35j * turns)
    xs, ys = spiral.real * _WIDTH / 2, spiral.imag * _HEIGHT / 2
    placed: list[dict[str, Any]] = []
    boxes = np.empty((0, 4))
    for word, weight, size in top.iter_rows():
        size = min(max(size, _SMALLEST), 0.9 * _WIDTH / _ems(word))
        half_width, half_height = size * _ems(word) / 2 + 2, size * 0.56
        clear = (abs(xs[:, None] - boxes[:, 0]) >= boxes[:, 2] + half_width) | (
            abs(ys[:, None] - boxes[:, 1]) >= boxes[:, 3] + half_height
        )
        fits = clear.all(axis=1) & (abs(xs) + half_width <= _WIDTH / 2) & (abs(ys) + half_height <= _HEIGHT / 2)
        if fits.any():
            x, y = float(xs[fits.argmax()]), float(ys[fits.argmax()])
            boxes = np.vstack([boxes, [x, y, half_width, half_height]])
            font = {"size": round(size, 1), "color": colour if len(placed) < 8 else charts.MUTED}
            place = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5, "xshift": round(x), "yshift": round(y)}
            hover = f"{charts.plain(word)}: {weight:.3g}"
            placed.append(place | {"text": charts.plain(word), "font": font, "showarrow": False, "hovertext": hover})
    hidden = {"visible": False}
    figure = charts.figure(
        [], _HEIGHT + 16, annotations=placed, xaxis=hidden, yaxis=hidden, margin=dict.fromkeys("lrtb", 0)
    )
    return Chart(title, caption, figure, numbers, wide=False)


def _ems(word: str) -> float:
    """A generous guess at a word's width in a sans-serif font."""
    return max(sum(0.4 if c in _NARROW else 1.0 if c in _WIDE or ord(c) > 0x2E7F else 0.64 for c in word), 0.5)
