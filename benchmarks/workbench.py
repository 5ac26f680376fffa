"""The workbench's page times on 10,000 posts, recombined from the sentences of posts.csv, and on 100 copies of them.

Usage: python benchmarks/workbench.py DATA_FOLDER SCRATCH_FOLDER

The studies stay in the scratch folder for the next run. A time is the median CPU time of a whole request over HTTP,
in server and client together, after the first.
"""

import http.client
import shutil
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlencode, urlsplit

import numpy as np
import polars as pl

import peerpulse as pp
from peerpulse.coding.codebook import Codebook
from peerpulse.pipeline.units import Output, Unit, execute
from peerpulse.text.sentences import split_sentences
from peerpulse.web.server import Workbench

SIZES, REPEATS = (10_000, 1_000_000), 15
COPIED = ("posts", "sentences", "analysis", "concepts", "concept_posts", "post_topics")
PAGES = {
    "Overview": "",
    "All posts": "read",
    "A bar": "read?polarity=negative&factuality=experience",
    "A period": "read?month=2024-03-01",
    "A topic": "read?topic=3",
    "A drug": "read?drug=metformin",
    "Common word": "read?search=the",
    "Phrase": "read?search=%22blood+sugar%22",
    "Word*": "read?search=diabet*",
    "Word and three filters": "read?search=insulin&polarity=positive&column:forum=forum1&since=2024-02",
    "Two words that seldom meet": "read?search=pizza+neuropathy",
    "Common words, never adjacent": "read?search=%22and+of+and+to%22",
    "Common pairs, never in a row": "read?search=%22in+the+same+to+the%22",
    "A later page": "read?polarity=negative&after=5000",
    "A thread": "thread?post=p5000",
    "Coding": "code/desk?codebook=needs&coder=ann",
    "Topics": "topics",
}
QUOTE = "My doctor put me on metformin last spring, and after a few rough weeks my morning numbers came down."


def small_study(data: Path, folder: Path) -> pp.Study:
    study, size = pp.Study(folder / "small"), SIZES[0]
    sentences = split_sentences(pp.read(data / "posts.csv")["text"])["text"]
    rng, row = np.random.default_rng(0), pl.int_range(size)
    drawn = [pl.lit(sentences.gather(rng.integers(len(sentences), size=size))) for _ in range(3)]
    folder.mkdir(parents=True, exist_ok=True)
    pl.select(
        id=pl.format("p{}", row),
        thread_id=pl.format("t{}", row // 8),
        author=pl.format("member{}", pl.lit(pl.Series(rng.integers(size // 10, size=size)))),
        time=pl.datetime(2024, 1, 1) + pl.duration(seconds=row * (365 * 86_400 // size)),
        forum=pl.format("forum{}", row // 8 % 5),
        text=pl.concat_str(drawn, separator=" "),
    ).write_parquet(folder / "posts.parquet")
    study.run(folder / "posts.parquet", fast=True)
    study.add_codebook(Codebook("needs", {"advice": "", "comfort": ""}))
    study.sample("needs", size=1000)
    return study


def large_study(small: pp.Study) -> pp.Study:
    """Copies of the posts and their results, under other ids and authors and at other times."""

    def copy(number: int) -> Output:
        renamed = pl.selectors.by_name("id", "thread_id", "author", "post_id", require_all=False).as_expr()
        tables = {name: small.folder.scan(name).with_columns(renamed + f"-{number}").collect() for name in COPIED}
        later = pl.col("time") + pl.duration(days=number * 37 % 365, minutes=number)
        wrapped = pl.when(later.dt.year() > 2024).then(later.dt.offset_by("-1y")).otherwise(later)
        return Output(tables | {"posts": tables["posts"].with_columns(wrapped)})

    study = pp.Study(shutil.copytree(small.path, small.path.with_name("large")))
    units = [Unit(str(number), "copy", partial(copy, number)) for number in range(1, SIZES[1] // SIZES[0])]
    with study.folder.writing():
        execute(study.folder, "copies", units, study.progress, title="Copying")
    return study


def seconds(url: str, body: str | None = None) -> float:
    address = urlsplit(url)
    headers = {"Origin": f"http://{address.netloc}", "Content-Type": "application/x-www-form-urlencoded"}
    connection, times = http.client.HTTPConnection(address.netloc), []
    while len(times) <= REPEATS:
        start = time.process_time()
        connection.request("POST" if body else "GET", f"{address.path}?{address.query}", body, headers)
        response = connection.getresponse()
        response.read()
        if response.status == 503:
            time.sleep(1)
        elif response.status == 200:
            times.append(time.process_time() - start)
        else:
            raise RuntimeError(f"{url} answered {response.status}")
    return median(times[1:])


def measure(study: pp.Study) -> dict[str, float]:
    if not study.search_index_path().is_file():
        start = time.process_time()
        index = study.search_index()
        print(f"{index.posts:,} posts: indexed in {time.process_time() - start:.1f} s, {index.path.stat().st_size:,} B")
    with Workbench(study) as workbench:
        times = {name: seconds(workbench.url + page) for name, page in PAGES.items()}
        times["Checking a quote"] = seconds(workbench.url + "quote", urlencode({"quote": QUOTE}))
        times["An exact count, sent after its page"] = seconds(workbench.url + "read/count?search=the&emotion=none")
        times["An exact count of a common phrase"] = seconds(workbench.url + "read/count?search=%22blood+sugar%22")
    return times


if __name__ == "__main__":
    data, scratch = map(Path, sys.argv[1:])
    if not (scratch / "large").exists():
        large_study(small_study(data, scratch))
    small, large = (measure(pp.Study(scratch / name)) for name in ("small", "large"))
    print(f"{'Page':38}{SIZES[0]:>10,}{SIZES[1]:>12,}  Ratio")
    for name in small:
        print(f"{name:38}{small[name] * 1000:7.1f} ms{large[name] * 1000:9.1f} ms{large[name] / small[name]:7.1f}")
