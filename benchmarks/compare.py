"""Category counting beside Empath, and false discoveries on random splits.

pip install empath
python benchmarks/compare.py DATA [SPLITS]     # DATA holds posts.csv and tweets/
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from empath import Empath

import peerpulse as pp
from peerpulse.comparing import measures
from peerpulse.comparing.contrasts import contrast_measures, contrast_words
from peerpulse.comparing.design import Design
from peerpulse.text.categories import CategoryCounter


def per_second(work: Callable[[pl.Series], object], texts: pl.Series) -> float:
    """By CPU time, the best of three."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        work(texts)
        seconds.append(time.process_time() - start)
    return len(texts) / min(seconds)


def speed(name: str, texts: pl.Series) -> None:
    empath, counter = Empath(), CategoryCounter()
    ours = per_second(counter.rates, texts)
    theirs = per_second(lambda some: [empath.analyze(text, normalize=True) for text in some], texts.sample(200, seed=0))
    print(
        f"{name}: {ours:,.0f} a CPU second ({len(counter.dictionary.categories)} categories);"
        f" Empath {theirs:,.0f} ({len(empath.cats)} categories); {ours / theirs:,.0f} times"
    )


def false_discoveries(posts: pl.DataFrame, splits: int) -> None:
    """Groups are drawn at random, so every discovery is false. The last line shows what ignoring authors costs."""
    texts = posts["text"]
    scores = measures.score_posts(texts, CategoryCounter())
    found = [
        *measures.vader_measures(measures.vader_scores(texts)),
        *measures.label_measures(pp.analyze(texts, fast=True).get_column),
        *measures.counted_measures(scores.columns, scores.get_column),
    ]
    rows = np.arange(len(posts))
    people = posts.select(pl.coalesce("author", "id").rank("dense")).to_series().to_numpy()
    trials = {
        "by post, halves": (rows, 0.5, posts["author"]),
        "by post, 2% against 98%": (rows, 0.02, posts["author"]),
        "by author, halves": (people, 0.5, posts["author"]),
        "by author, 2% against 98%": (people, 0.02, posts["author"]),
        "by author, halves, authors withheld": (people, 0.5, None),
    }
    for name, (units, share, authors) in trials.items():
        tables: dict[str, list[pl.DataFrame]] = {"measures": [], "words": []}
        for seed in range(splits):
            drawn = np.random.default_rng(seed).random(units.max() + 1) < share
            design = Design(pl.DataFrame({"group": np.where(drawn[units], "b", "a")}).with_columns(author=authors))
            tables["measures"].append(contrast_measures(design, found))
            tables["words"].append(contrast_words(design, rows, texts))
        print(f"{name}, {splits} splits")
        for kind, results in tables.items():
            tests, with_any = pl.concat(results), sum(result["significant"].any() for result in results)
            print(
                f"  {kind}: {tests['significant'].sum():,} of {tests['q'].count():,} significant, in {with_any} splits;"
                f" unadjusted p < 0.05 for {(tests['p'] < 0.05).mean():.1%}"
            )


if __name__ == "__main__":
    data = Path(sys.argv[1])
    forum = pp.read(data / "posts.csv")
    speed("Tweets", pl.concat(pp.read(file)["text"] for file in sorted((data / "tweets").glob("*.txt"))))
    speed("Forum posts", forum["text"])
    false_discoveries(forum, int(sys.argv[2]) if sys.argv[2:] else 100)
