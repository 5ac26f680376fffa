"""Training time beside the time that sentence-transformers needs only to encode the same texts, and accuracy.

Usage: python benchmarks/classifier.py DATA_FOLDER [NAME...]

The folder holds codebooks/NAME.csv.gz, with the columns text, labels (parted by |) and split. Times are CPU seconds
with the models already loaded. Set OMP_NUM_THREADS=1 on a busy machine, where waiting threads spin.
"""

import sys
import time
from pathlib import Path

import polars as pl
from sentence_transformers import SentenceTransformer

import peerpulse as pp


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main(folder: Path, names: list[str]) -> None:
    peer = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    peer.encode(["Loaded."])
    pp.Classifier(fast=True).fit(["one", "two"] * 5, [1, 2] * 5)
    for path in sorted((folder / "codebooks").glob("*.csv.gz")):
        if names and path.name.removesuffix(".csv.gz") not in names:
            continue
        rows = pl.read_csv(path, infer_schema=False).fill_null("")
        if rows["labels"].str.contains("|", literal=True).any():
            rows = rows.with_columns(pl.col("labels").str.extract_all(r"[^|]+"))
        train, test, rest = (rows.filter(split=split) for split in ("train", "test", "unlabeled"))
        _, encoding = timed(peer.encode, [*train["text"], *rest["text"]])
        print(f"{path.name}: sentence-transformers encodes {len(train):,} + {len(rest):,} texts in {encoding:.1f} s")
        for fast in (False, True):
            model, training = timed(pp.Classifier(fast=fast).fit, train["text"], train["labels"], rest["text"])
            accuracy, seconds = timed(model.score, test["text"], test["labels"])
            print(
                f"  fast={fast}: trained in {training:.1f} s ({training / encoding:.2f} times), accuracy"
                f" {accuracy:.3f}, {len(test) / seconds:,.0f} texts/s"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
