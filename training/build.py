"""Rebuild the built-in weights: python training/build.py DATA [--work DIR] [--out DIR]

A larger teacher learns the labelled sentences and labels public ones; the encoder learns from both; the static
student learns from the encoder. A stage whose result is in the work folder is not run again.
"""

import argparse
from pathlib import Path

import dataset
import numpy as np
import polars as pl
import torch
from calibration import save_calibrated
from fitting import Tokens, fit, predict, probabilities
from networks import Student, Transformer

from peerpulse.models import base
from peerpulse.models.builtin import BuiltinModel
from peerpulse.models.identity import WEIGHTS

TEACHER = "sentence-transformers/all-mpnet-base-v2"
# How many further sentences of each public set the teacher labels.
TRANSFER = {"psytar": 4000, "offmychest": 7000, "nhs": 1200, "goemotions": 3000}
EPOCHS = 3
rng = np.random.default_rng(0)


def training_rows(rows: pl.DataFrame, *conditions: pl.Expr, **values: object) -> np.ndarray:
    return rows.with_row_index().filter(*conditions, split="train", **values)["index"].to_numpy().astype(int)


def own_rows(rows: pl.DataFrame) -> np.ndarray:
    """The guideline's labels. The short contrasts are few and easily outvoted, so they come three times."""
    contrasts = training_rows(rows, pl.col("group").str.starts_with("written-contrasts"))
    return np.concatenate([training_rows(rows, own=True), contrasts, contrasts])


def emotion_rows(rows: pl.DataFrame, count: int) -> np.ndarray:
    """A sample of GoEmotions in which rare emotions are commoner."""
    chosen = training_rows(rows, pl.col("emotion").is_not_null(), source="goemotions")
    weights = rows[chosen].select(pl.len().over("emotion") ** -0.5).to_numpy().ravel()
    return rng.choice(chosen, count, replace=False, p=weights / weights.sum())


def teach(rows: pl.DataFrame, targets: np.ndarray) -> np.ndarray:
    """The teacher's logits, NaN for the sentences that it has not labelled."""
    tokens, teacher = Tokens.of(rows["text"].to_list(), TEACHER), Transformer(TEACHER, rank=32)
    fit(teacher, tokens, targets, [np.concatenate([own_rows(rows), emotion_rows(rows, 1000)])], rate=8e-4)
    pools = {
        name: training_rows(rows, pl.col("text").str.len_chars() > 30, source=name, own=False) for name in TRANSFER
    }
    return predict(teacher, tokens, np.concatenate([rng.permutation(pools[n])[: TRANSFER[n]] for n in TRANSFER]))


def train_encoder(rows: pl.DataFrame, tokens: Tokens, targets: np.ndarray, taught: np.ndarray) -> Transformer:
    encoder = Transformer(base.REPOSITORY, rank=32, revision=base.REVISION)
    transfer = np.flatnonzero(~np.isnan(taught[:, 0]))
    epochs = [
        np.concatenate([own_rows(rows), rng.permutation(transfer)[: 2 * len(transfer) // 3], emotion_rows(rows, 3000)])
        for _ in range(EPOCHS)
    ]
    fit(encoder, tokens, np.where(np.isnan(targets), probabilities(taught), targets), epochs, rate=2e-3, batch=48)
    return encoder


def train_student(rows: pl.DataFrame, tokens: Tokens, targets: np.ndarray, taught: np.ndarray) -> Student:
    embeddings = Transformer(base.REPOSITORY, rank=1, revision=base.REVISION).body.embeddings.word_embeddings
    student, soft = Student(embeddings.weight.detach()), probabilities(taught)
    mixed = np.where(np.isnan(targets), soft, (targets + soft) / 2)
    epoch = np.concatenate([training_rows(rows), own_rows(rows), own_rows(rows)])
    fit(student, tokens, mixed, [epoch] * 4, rate=4e-3, batch=128)
    return student


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with GoEmotions, PsyTAR, the NHS comments and OffMyChest")
    parser.add_argument("--work", type=Path, default=Path("build/training"))
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    work, out = arguments.work, arguments.out
    for folder in (work, out):
        folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    rows = dataset.sentences(arguments.data)
    targets, tokens = dataset.targets(rows), Tokens.of(rows["text"].to_list(), base.REPOSITORY)

    if not (work / "teacher.npy").exists():
        np.save(work / "teacher.npy", teach(rows, targets))
    if not (work / "encoder.npy").exists():
        save_calibrated(train_encoder(rows, tokens, targets, np.load(work / "teacher.npy")), rows, out)
        np.save(work / "encoder.npy", np.hstack(list(BuiltinModel(folder=out).logits(rows["raw"]).values())))
    save_calibrated(train_student(rows, tokens, targets, np.load(work / "encoder.npy")), rows, out)


if __name__ == "__main__":
    main()
