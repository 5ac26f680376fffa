"""CPU time and peak memory of reading a million posts, made by repeating `posts.csv` with new ids.

Usage: python benchmarks/reading.py DATA_FOLDER
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

from peerpulse.sources.reader import read_batches

ROWS = 1_000_000


def measure(path: str) -> None:
    start = time.process_time()
    posts = sum(batch.posts.height for batch in read_batches(path))
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    size = Path(path).stat().st_size / 1e6
    print(f"{Path(path).name}: {size:.0f} MB, {posts:,} posts, {seconds:.1f} CPU s, peak {peak:.0f} MB", flush=True)


def main(data: Path) -> None:
    real = pl.scan_csv(data / "posts.csv", infer_schema=False).collect()
    many = pl.concat([real.lazy()] * (ROWS // real.height + 1)).head(ROWS).drop("id").with_row_index("id")
    writers = {
        "posts.csv": many.sink_csv,
        "no-ids.csv": many.select("body").sink_csv,
        "posts.jsonl": many.sink_ndjson,
        "posts.parquet": many.sink_parquet,
    }
    for name, write in writers.items():
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, name))
            subprocess.run([sys.executable, __file__, path], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if Path(sys.argv[1]).is_dir() else measure(sys.argv[1])
