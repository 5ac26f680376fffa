"""Topic events on real corpora: python benchmarks/topics.py DATA [articles] [tweets] [threads]

DATA holds articles.jsonl.gz (time, text), tweets/ (id|time|text lines) and posts.csv (Reddit threads).
"""

import argparse
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from peerpulse.topics.assign import assign
from peerpulse.topics.corpus import prepare
from peerpulse.topics.epochs import choose_calendar
from peerpulse.topics.hdp import warm_up
from peerpulse.topics.lineages import trace
from peerpulse.topics.model import fit_model
from peerpulse.topics.tracking import track_topics

SHUFFLES = 10
#: Words that mark a subject, and the day before which every article with one of them is removed.
SUBJECTS = [
    (["cruise", "ship", "princess"], datetime(2020, 2, 19, tzinfo=UTC)),
    (["football", "league"], datetime(2020, 3, 3, tzinfo=UTC)),
    (["trump"], datetime(2020, 3, 1, tzinfo=UTC)),
    (["australia", "australian"], datetime(2020, 2, 25, tzinfo=UTC)),
    (["airline"], datetime(2020, 3, 2, tzinfo=UTC)),
    (["sander", "biden"], datetime(2020, 3, 4, tzinfo=UTC)),
    (["stock", "investor"], datetime(2020, 2, 27, tzinfo=UTC)),
    (["school"], datetime(2020, 3, 5, tzinfo=UTC)),
    # The method was tuned on the subjects above, and not on these.
    (["student", "university"], datetime(2020, 3, 1, tzinfo=UTC)),
    (["nhs"], datetime(2020, 2, 28, tzinfo=UTC)),
    (["film", "cinema"], datetime(2020, 3, 3, tzinfo=UTC)),
    (["bank"], datetime(2020, 2, 26, tzinfo=UTC)),
]


def run(name, posts, seed, **options):
    start = time.process_time()
    known = {
        "threads": posts.get_column("thread_id", default=None),
        "authors": posts.get_column("author", default=None),
    }
    result = track_topics(posts["text"], posts["time"], seed=seed, **{**known, **options})
    print(
        f"{name}: {len(posts):,} texts, {time.process_time() - start:.1f} CPU s, epochs of {result.settings['epoch']}, "
        f"{len(result.topics)} topics, {len(result.events)} events, {len(result.undated)} changes inside gaps"
    )
    return result


def show(result):
    print("  " + " | ".join(result.topics["label"]))
    for kind, when, evidence in result.events.select("kind", "time", "evidence").iter_rows():
        print(f"  {when:%Y-%m-%d} {kind}: {evidence}")


def shuffled(posts, model):
    """Events under shuffled dates. A thread moves as a whole. The model never sees dates, so it is fitted once."""
    rng, counts, posts = np.random.default_rng(0), [], prepare(posts)
    key = "thread" if posts["thread"].min() < 2**32 else "row"
    starts = posts.group_by(key, maintain_order=True).agg(start=pl.min("time"))
    for _ in range(SHUFFLES):
        moves = starts.select(key, move=pl.col("start").gather(rng.permutation(len(starts))) - pl.col("start"))
        moved = posts.join(moves, on=key).with_columns(time=pl.col("time") + pl.col("move")).drop("move").sort("time")
        calendar = choose_calendar(moved["time"])
        counts.append(len(trace(assign(moved, model, calendar)[1], model, calendar).events))
    print(f"  {sum(counts)} events in {SHUFFLES} shuffles of the dates")


def articles(data, seed):
    posts = pl.read_ndjson(data / "articles.jsonl.gz").select("text", pl.col("time").str.to_datetime(time_zone="UTC"))
    result = run("articles", posts, seed)
    show(result)
    shuffled(posts, result.model)
    for words, day in SUBJECTS:
        mentions = pl.col("text").str.contains(rf"(?i)\b({'|'.join(words)})s?\b")
        rest = run(f"without {words[0]} before {day:%d %B}", posts.filter(~mentions | (pl.col("time") >= day)), seed)
        about = rest.events.filter(pl.col("words").list.set_intersection(words).list.len() > 0)
        near = about.filter((pl.col("time") - day).abs() <= timedelta(days=3), kind="birth")
        print(
            "  found" if len(near) else "  missed", [f"{k} {t:%d %B}" for k, t in about.select("kind", "time").rows()]
        )


def tweets(data, seed):
    files = sorted((data / "tweets").iterdir())
    lines = [line for file in files for line in file.read_bytes().decode(errors="replace").split("\n") if "|" in line]
    posts = pl.DataFrame([line.split("|", 2)[1:] for line in lines], ["time", "text"], orient="row")
    posts = posts.with_columns(pl.col("time").str.to_datetime("%a %b %d %H:%M:%S %z %Y"))
    result = run("tweets", posts, seed)
    show(result)
    shuffled(posts, result.model)


def threads(data, seed):
    """Pooling by thread against single posts: how often a topic's top words meet in held-out posts (NPMI)."""
    posts = pl.read_csv(data / "posts.csv", infer_schema=False).rename({"body": "text"})
    posts = posts.with_columns(time=pl.col("created_utc").str.to_datetime(time_zone="UTC"))
    result = run("threads", posts, seed)
    show(result)
    shuffled(posts, result.model)
    held_out = pl.col("thread_id").rank("dense") % 3 == 0
    texts = [set(tokens) for tokens in prepare(posts.filter(held_out))["tokens"].to_list()]
    every = posts.filter(~held_out)
    short = every.filter(pl.col("text").str.len_chars() <= 280)
    trials = {"pooled": every, "single": every.drop("thread_id")}
    for name, rest in (trials | {"short pooled": short, "short single": short.drop("thread_id")}).items():
        topics = fit_model(prepare(rest), seed=seed).topics.filter(pl.col("words").list.len() == 10)
        scores = [npmi(words, texts) for words in topics["words"].to_list()]
        distinct = topics["words"].explode().n_unique() / (10 * len(topics))
        print(f"  {name}: {len(topics)} topics, held-out NPMI {np.mean(scores):.3f}, {distinct:.0%} distinct top words")


def npmi(words, texts):
    holds = np.array([[word in text for word in words] for text in texts], float)
    shares = (holds.T @ holds + 0.1) / len(texts)
    first, second = np.triu_indices(len(words), 1)
    both = shares[first, second]
    return np.mean(np.log(both / shares[first, first] / shares[second, second]) / -np.log(both))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["articles", "tweets", "threads"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warm_up()
    for part in arguments.parts:
        {"articles": articles, "tweets": tweets, "threads": threads}[part](arguments.data, arguments.seed)
