"""The main commands on ever more posts: python benchmarks/scale.py DATA SCRATCH [POSTS...]

Each size gets a new study, and then 1% more posts. Generated files stay in SCRATCH and are used again.
"""

import os
import shutil
import sys
import time
from pathlib import Path

from measuring import Measured, measure, peerpulse

SIZES = (56_000, 560_000, 5_600_000)
PEER_SAMPLE = 3000


def prepare(data: Path, scratch: Path, posts: int) -> None:
    import polars as pl
    from synthetic_posts import Community

    import peerpulse as pp

    pp.analyze(["The first use builds the model's graph, which is not timed."], fast=True)
    if not (scratch / "classifier").exists():
        coded = pl.read_csv(data / "codebooks/ichi.csv.gz").head(1000)
        pp.Classifier(fast=True).fit(coded["text"], coded["labels"]).save(scratch / "classifier")
    if not (scratch / f"{posts}-more.csv").exists():
        community = Community(data, posts)
        community.write(posts, scratch / f"{posts}.csv")
        community.write(posts // 100, scratch / f"{posts}-more.csv")


def encoding_seconds(file: Path, posts: int) -> float:
    """What sentence-transformers would need for all the posts, from an even sample."""
    import polars as pl
    from sentence_transformers import SentenceTransformer

    sample = pl.scan_csv(file).select("body").gather_every(posts // PEER_SAMPLE).collect()["body"].to_list()
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    model.encode(sample[:100])
    start = time.perf_counter()
    model.encode(sample)
    return (time.perf_counter() - start) * posts / len(sample)


def commands(scratch: Path, file: Path, study: Path) -> dict[str, Measured]:
    lines = {
        "run": ["run", file, "--fast"],
        "classify": ["classify", "--model", scratch / "classifier", "--codebook", "questions"],
        "compare": ["compare", "--by", "forum"],
        "export": ["export", "analysis", "--out", scratch / "analysis.csv"],
        "report": ["report"],
    }
    results = {name: peerpulse(*line, "--study", study) for name, line in lines.items()}
    seconds, cpu_seconds, megabytes = zip(*(vars(each).values() for each in results.values()), strict=True)
    return results | {"all": Measured(sum(seconds), sum(cpu_seconds), max(megabytes))}


def main(data: Path, scratch: Path, sizes: list[int]) -> None:
    scratch.mkdir(exist_ok=True)
    os.environ["PEERPULSE_KEYS"] = str(scratch / "keys")
    before = None
    for posts in sizes:
        measure(sys.executable, __file__, "--prepare", data, scratch, posts)
        study = scratch / f"study-{posts}"
        shutil.rmtree(study, ignore_errors=True)
        first, again = (commands(scratch, scratch / f"{posts}{kind}.csv", study) for kind in ("", "-more"))
        print(f"\n{posts:,} posts; the report is {(study / 'report.html').stat().st_size / 1e6:.1f} MB")
        for name, each in first.items():
            growth = f"{each.seconds / before[name].seconds:5.1f} x the last size" if before else ""
            share = again[name].seconds / each.seconds
            print(f"{name:9}{each} {growth}   with 1% more: {again[name]} {share:6.1%}", flush=True)
        before = first
    peer = encoding_seconds(scratch / f"{posts}.csv", posts)
    print(f"sentence-transformers would encode them in {peer:,.0f} s: {peer / first['all'].seconds:.1f} x all five")


if __name__ == "__main__":
    if sys.argv[1] == "--prepare":  # in a process of its own, whose memory no timed command inherits
        prepare(Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
    else:
        main(Path(sys.argv[1]), Path(sys.argv[2]), [int(size) for size in sys.argv[3:]] or list(SIZES))
