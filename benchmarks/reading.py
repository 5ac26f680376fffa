"""CPU time and peak memory of importing a Reddit dump, beside `pandas.read_json` and the readers of plain tables.

The dump has the full-width records of `formats/reddit-pushshift`, a tenth of them submissions, with the texts of
`posts.csv`, new ids, and an author for every three posts. One comment in twenty is deleted and one in a hundred
mentions a member.

Usage: python benchmarks/reading.py DATA_FOLDER [POSTS] [JOB...]
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TABLES = ("posts.csv", "posts.jsonl", "posts.parquet")


def write_dump(data: Path, path: Path, posts: int) -> None:
    import polars as pl

    texts = pl.read_csv(data / "posts.csv", infer_schema=False)["body"].to_list()
    comments, submissions = (
        [json.loads(line) for line in (data / f"formats/reddit-pushshift/test_{kind}.json").read_bytes().splitlines()]
        for kind in ("comments", "submissions")
    )
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number in range(posts):
            author, text = f"member_{chance.randrange(posts // 3)}", chance.choice(texts)
            common = {"id": f"k{number:x}", "author": author, "created_utc": 1706745600 + number // 10}
            if chance.random() < 0.01:
                text += f" Thanks, u/member_{chance.randrange(posts // 3)}."
            if number % 10 == 0:
                record = chance.choice(submissions) | common | {"selftext": text}
            else:
                record = chance.choice(comments) | common | {"body": text, "link_id": f"t3_k{number // 10 * 10:x}"}
                record["parent_id"] = record["link_id"] if number % 10 == 1 else f"t1_k{number - 1:x}"
                if chance.random() < 0.05:
                    record |= {"author": "[deleted]", "body": "[removed]"}
            file.write(json.dumps(record) + "\n")


def write_table(data: Path, path: Path, posts: int) -> None:
    import polars as pl

    real = pl.read_csv(data / "posts.csv", infer_schema=False)
    many = pl.concat([real.lazy()] * (posts // real.height + 1)).head(posts).drop("id").with_row_index("id")
    {".csv": many.sink_csv, ".jsonl": many.sink_ndjson, ".parquet": many.sink_parquet}[path.suffix](path)


def measure(job: str, path: Path) -> None:
    """Runs in a process of its own. The time includes loading the libraries."""
    start = time.process_time()
    if job == "pandas":
        import pandas as pd

        posts = len(pd.read_json(path, lines=True))
    elif job in ("import", "filter"):
        import peerpulse as pp

        keywords = ["metformin", "anxiety"] if job == "filter" else []
        posts = pp.Study(path.parent / job).import_files(path, keywords=keywords)[0].added
    else:
        from peerpulse.sources.reader import read_batches

        posts = sum(batch.posts.height for batch in read_batches(path))
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    size = path.stat().st_size / 1e6
    print(f"{job}: {size:.0f} MB, {posts:,} posts, {seconds:.1f} CPU s, peak {peak:.0f} MB", flush=True)


def main(data: Path, posts: int, jobs: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs:
            path = Path(folder, job if job in TABLES else "dump.jsonl")
            if not path.exists():
                (write_table if job in TABLES else write_dump)(data, path, posts)
            variables = os.environ | {"PEERPULSE_KEYS": folder}
            subprocess.run([sys.executable, __file__, "--measure", job, path], check=True, env=variables)


if __name__ == "__main__":
    if sys.argv[1] == "--measure":
        measure(sys.argv[2], Path(sys.argv[3]))
    else:
        count = int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000
        main(Path(sys.argv[1]), count, sys.argv[3:] or ["import", "filter", "pandas", *TABLES])
