"""Saving a network, with its heads calibrated on the development split as the shipped graph really computes it."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from networks import Student, Transformer
from safetensors.numpy import save, save_file
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from peerpulse.models.builtin import BuiltinModel, theme_evidence
from peerpulse.models.identity import HEADS, THEMES, weights_file

# The written sentences dwell on the edges of fact and opinion. In real threads about a quarter of sentences are facts,
# with more opinions and yet more experiences (Carrillo-de-Albornoz et al. 2018).
_REAL_MIX = {"factuality": np.array([0.25, 0.30, 0.45])}


def save_calibrated(network: Transformer | Student, rows: pl.DataFrame, out: Path) -> None:
    heads = {f"heads.{name}": value.numpy().copy() for name, value in network.heads.state_dict().items()}
    calibrate(network.arrays() | heads, rows, out, fast=isinstance(network, Student))


def calibrate(arrays: dict[str, np.ndarray], rows: pl.DataFrame, out: Path, *, fast: bool) -> None:
    weight, bias = arrays["heads.weight"], arrays["heads.bias"]
    arrays["theme_calibration"] = np.zeros((len(THEMES), 3), np.float32)
    dev = rows.filter("own", split="dev")
    with tempfile.TemporaryDirectory() as folder:
        save_file(arrays, weights_file(fast=fast, folder=Path(folder)))
        logits = BuiltinModel(fast=fast, folder=Path(folder)).logits(dev["raw"])

    start = 0
    for head, labels in HEADS.items():
        known = dev[head].is_not_null().to_numpy()
        truth = np.array([labels.index(label) for label in dev[head].drop_nulls()])
        scale, shift = _scale_and_shift(logits[head][known], truth)
        if head in _REAL_MIX:
            shift += np.log(_REAL_MIX[head] / (np.bincount(truth) / len(truth)))
        span = slice(start, start := start + len(labels))
        weight[span] *= scale
        bias[span] = bias[span] * scale + shift

    # Themes belong to posts: whole written posts, and public sentences as posts of one sentence.
    post = pl.when(pl.col("source") == "written").then(pl.col("group")).otherwise(pl.col("raw"))
    first = np.flatnonzero(dev.select(post.is_first_distinct()).to_series())
    evidence = theme_evidence(logits["themes"], first)
    for i, theme in enumerate(THEMES):
        fitted = LogisticRegression(C=3).fit(evidence[:, i, :2], np.maximum.reduceat(dev[theme].to_numpy(), first))
        arrays["theme_calibration"][i] = [*fitted.coef_[0], *fitted.intercept_]
    weights_file(fast=fast, folder=out).write_bytes(save(arrays))


def _scale_and_shift(logits: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """Temperature scaling with a bias per label, which undoes the label mix of the auxiliary data sets."""

    def loss(values: np.ndarray) -> float:
        fit = -log_softmax(logits * values[0] + values[1:], axis=1)[np.arange(len(truth)), truth].sum()
        return fit + 2 * (values[1:] ** 2).sum()

    best = minimize(loss, np.r_[1.0, np.zeros(logits.shape[1])]).x
    return best[0], best[1:]
