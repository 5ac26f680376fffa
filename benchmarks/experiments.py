"""The three presets on public data, and the thread and community parts of the first on the synthetic example.

Usage: python benchmarks/experiments.py DATA_FOLDER OUT_FOLDER [polarity] [deaths] [topics] [threads]

The folder holds sentences.csv, mentions.csv.gz and codebooks/ichi.csv.gz. The changes below size two presets for a
few minutes of one core each. A run resumes from OUT_FOLDER.
"""

import re
import sys
import time
from pathlib import Path

import polars as pl

import peerpulse as pp
from peerpulse.api.experiments import experiment
from peerpulse.example.forum import write_forum


def polarity(data: Path, out: Path):
    return data / "sentences.csv", "paper-000", {}


def deaths(data: Path, out: Path):
    """Units by `silver`. Each tweet's subject is rewritten as a handle, since a bare first name is not looked for."""
    if not (units := out / "units.csv").exists():
        rows = pl.read_csv(data / "mentions.csv.gz", infer_schema=False)
        handles = {name: "star_" + name.replace(" ", "_").lower() for name in rows["subject"].unique().sort()}
        texts = [
            re.sub(rf"[@#]?\w*{re.escape(name)}\w*", f"@{handles[name]}", text, flags=re.IGNORECASE)
            for name, text in rows["subject", "text"].rows()
        ]
        rows.select("time", text=pl.Series(texts)).write_csv(out / "mentions.csv")
        people = (
            rows.drop_nulls("died").select("died", handle=pl.col("subject").replace(handles)).unique().sort("handle")
        )
        people.write_csv(out / "people.csv")
        study = pp.Study(out / "mentions")
        study.import_files(out / "mentions.csv", keep_identities=True)
        study.silver_units(out / "people.csv").write_csv(units)
    # So few people leave the preset's 15% hold-out a handful of units, so every person is held out once.
    small = {
        "learners.fine-tuned-bert.epochs": 3,
        "learners.fine-tuned-bert.length": 64,
        "learners.fine-tuned-bert.batch": 8,
    }
    return units, "paper-002", {"protocol.kind": "grouped", "protocol.folds": 3} | small


def topics(data: Path, out: Path):
    rows = pl.read_csv(data / "codebooks" / "ichi.csv.gz", infer_schema=False)
    drawn = pl.int_range(pl.len()).shuffle(seed=0).over("split") < 600
    rows.filter(drawn | (pl.col("split") == "train")).write_csv(out / "ichi.csv")
    small = {f"learners.{name}.{option}": 64 for name in ("lstm", "bilstm") for option in ("units", "length")}
    return out / "ichi.csv", "paper-003", small | {"learners.cnn.length": 64, "self_training.rounds": 3}


def threads(data: Path, out: Path):
    """Posts of the synthetic example, model-labelled: this shows that the parts run, and measures nothing."""
    posts = pp.read(write_forum(out / "forum.csv"))
    labelled = posts.select("id", "thread_id", "parent_id", "author", "text", "synthetic", community="forum")
    labelled.with_columns(pp.analyze(posts["text"], fast=True)["polarity"]).write_csv(out / "example.csv")
    features = {"features": ["tfidf + position", "tfidf + thread"], "learners": ["linear-svm"], "against": "tfidf"}
    runs = [features | {"name": "Threads"}, features | {"name": "Communities", "protocol": {"kind": "across"}}]
    return out / "example.csv", "paper-000", {"runs": runs, "protocol.folds": 5}


def main(data: Path, out: Path, names: list[str]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for prepare in (polarity, deaths, topics, threads):
        if names and prepare.__name__ not in names:
            continue
        start, (file, design, changes) = time.process_time(), prepare(data, out)
        table = experiment(file, design, out=out / prepare.__name__, changes=changes).table
        print(f"{prepare.__name__}: {time.process_time() - start:.0f} CPU seconds")
        columns = ["trial", "features", "learner", "settings", "items", "accuracy", "f1", "f1_low", "f1_high", "auc"]
        print(
            table.select(*columns, "q_paired", "q_chi_square", "self_labelled").write_csv(float_precision=3), flush=True
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
