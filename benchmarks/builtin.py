"""Score the built-in models on data that they were not trained on: python benchmarks/builtin.py DATA

DATA holds `sentences.csv` (eDiseases) and the folder `training/`.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import f1_score

from peerpulse.models.builtin import BuiltinModel
from peerpulse.models.identity import HEADS, THEMES, WEIGHTS

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
import dataset


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal width."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def score_head(name: str, head: str, gold: pl.Series, rows: pl.DataFrame) -> None:
    known = gold.is_not_null() & rows[head].is_not_null()
    gold, rows = gold.filter(known), rows.filter(known)
    each = f1_score(gold, rows[head], labels=HEADS[head], average=None)
    right = (gold == rows[head]).to_numpy()
    confidence = rows.select(f"p_{label}" for label in HEADS[head]).to_numpy().max(axis=1)
    classes = ", ".join(f"{label} {f1:.2f}" for label, f1 in zip(HEADS[head], each, strict=True))
    print(
        f"{head} on {name} (n {len(gold)}): macro F1 {each.mean():.3f}, accuracy {right.mean():.3f},"
        f" calibration error {calibration_error(confidence, right):.3f}; {classes}"
    )


def score_themes(name: str, posts: pl.DataFrame, model: BuiltinModel, themes: tuple[str, ...]) -> None:
    rows = model.analyse(posts["raw"]).texts
    gold, chances = posts.select(themes).to_numpy(), rows.select(f"p_{t}" for t in themes).fill_null(0).to_numpy()
    each = [f1_score(gold[:, i], chances[:, i] >= 0.5) for i in range(len(themes))]
    print(
        f"themes on {name} (n {len(posts)}): macro F1 {np.mean(each):.3f}, calibration error"
        f" {calibration_error(chances.ravel(), gold.ravel()):.3f};",
        ", ".join(f"{theme} {f1:.2f}" for theme, f1 in zip(themes, each, strict=True)),
    )


def whole_posts(rows: pl.DataFrame, themes: tuple[str, ...]) -> pl.DataFrame:
    return rows.group_by("group", maintain_order=True).agg(pl.col("raw").str.join("\n"), pl.col(themes).any())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    parser.add_argument("--speed", choices=["default", "fast"], nargs="+", default=["default", "fast"])
    arguments = parser.parse_args()
    ediseases = pl.read_csv(arguments.data / "sentences.csv").rename({"text": "raw"})
    test = dataset.sentences(arguments.data / "training").filter(split="test")
    sets = {
        "eDiseases": ediseases,
        "eDiseases, odd rows": ediseases.gather_every(2, offset=1),
        "GoEmotions' test split": test.filter(source="goemotions").select("raw", "emotion").drop_nulls(),
        "model-labelled sentences": test.filter("own"),
    }
    for speed in arguments.speed:
        print(f"\n{speed} model")
        model = BuiltinModel(fast=speed == "fast", folder=arguments.weights)
        for name, gold in sets.items():
            rows = model.analyse(gold["raw"]).texts
            for head in (head for head in HEADS if head in gold):
                score_head(name, head, gold[head], rows)
        psytar, adverse = test.filter(source="psytar"), ("adverse_effects",)
        score_themes("PsyTAR sentences", psytar, model, adverse)
        score_themes("PsyTAR reviews", whole_posts(psytar, adverse), model, adverse)
        score_themes("synthetic posts", whole_posts(test.filter(source="written"), THEMES), model, THEMES)


if __name__ == "__main__":
    main()
