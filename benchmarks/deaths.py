"""Death detection: hard cases, false alarms, precision, calibration and the screen.

python benchmarks/deaths.py DATA [--only hard alarms calibration screen]
"""

import argparse
import json
import re
import time
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import beta

import peerpulse as pp
from peerpulse.deaths.identity import BASE_RATE
from peerpulse.deaths.reading import BuiltinReader, read_mentions
from peerpulse.deaths.weighing import REPORT

HARD_CASES = Path(__file__).parents[1] / "training" / "deaths" / "held-out.jsonl"
START = datetime(2024, 1, 1, tzinfo=UTC)


def hard(data: Path) -> float:
    """Synthetic cases that were written apart from the training examples. Returns the share of deaths found."""
    cases = [json.loads(line) for line in HARD_CASES.read_text(encoding="utf-8").splitlines()]
    rows = [
        (
            f"case{number}",
            START + timedelta(days=post["day"], minutes=place),
            f"case{number}" if post["author"].lstrip("@") == "subject" else f"{post['author']}-{number}",
            post["text"],
        )
        for number, case in enumerate(cases)
        for place, post in enumerate(case["posts"])
    ]
    posts = pl.DataFrame(rows, ["subject", "time", "author", "text"], orient="row")
    truth = pl.DataFrame([{"subject": f"case{n}", "dead": case["deceased"]} for n, case in enumerate(cases)])
    found = pp.detect_deaths(posts).join(truth, on="subject")
    dead, living = found.filter("dead")["deceased"], found.filter(~pl.col("dead"))["deceased"]
    print(
        f"hard cases: {dead.sum() + (~living).sum()} of {len(found)} right; {dead.sum()} of {len(dead)} deaths found,"
        f" {living.sum()} of {len(living)} living flagged"
    )
    return dead.mean()


def everyday_posts(data: Path) -> dict[str, pl.DataFrame]:
    forum = pp.read(data / "posts.csv")
    # Reddit's replies rarely name anyone, so each is also addressed to the author whom it answers.
    parents = forum.select(parent_id="id", to="author")
    addressed = forum.join(parents, on="parent_id", how="left").with_columns(
        text=pl.concat_str("@" + pl.col("to"), "text", separator=" ", ignore_nulls=True)
    )
    tweets = pl.concat(
        pp.read(path).select("id", "time", "text", "is_repost", author=pl.lit(path.stem))
        for path in sorted((data / "tweets").glob("*.txt"))
    )
    return {"posts.csv, replies addressed": addressed, "tweets": tweets}


def alarms(data: Path) -> tuple[int, int]:
    """Every subject is taken to be alive, so any true death among them counts as a false alarm."""
    flagged = subjects = 0
    for name, posts in everyday_posts(data).items():
        start = time.process_time()
        found = pp.detect_deaths(posts, screen=True)
        seconds, count, mentions = time.process_time() - start, found["deceased"].sum(), found["mentions"].sum()
        print(
            f"{name}: {count} of {len(found):,} subjects flagged, {1000 * count / len(found):.2f} per 1,000;"
            f" {len(posts):,} posts and {mentions:,} mentions in {seconds:.1f} CPU s"
        )
        flagged, subjects = flagged + count, subjects + len(found)
    return flagged, subjects


def public_figures(data: Path) -> pl.DataFrame:
    rows = pl.read_csv(data / "mentions.csv.gz", infer_schema=False)
    texts = [
        re.sub(rf"(?i)[@#]?\w*{re.escape(who)}\w*", "#subject", text) for who, text in rows[["subject", "text"]].rows()
    ]
    when = pl.col("time").str.to_datetime(time_zone="UTC")
    days = (when.dt.date() - pl.col("died").str.to_date()).dt.total_days()
    return rows.select("subject", when, text=pl.Series(texts), days=days).sort("time")


def calibration(data: Path) -> None:
    """Runs of one to three real mentions, where the probability has most room to be wrong, at an even base rate."""
    days = pl.col("days")
    sides = public_figures(data).filter(days.is_null() | (days <= -3) | days.is_between(1, 7))
    sides = sides.with_columns(dead=(days > 0).fill_null(False)).sample(fraction=1, shuffle=True, seed=0)
    place = pl.int_range(pl.len()).over("subject", "dead")
    runs = sides.with_columns(place=place).filter(pl.col("place") < 48)
    run = pl.format("{}-{}", pl.col("place") // 6, (pl.col("place") % 6).replace_strict(range(6), [0, 1, 1, 2, 2, 2]))
    runs = runs.with_columns(subject=pl.format("{}-{}-{}", "subject", "dead", run))
    truth = runs.select("subject", "dead").unique()
    found = pp.detect_deaths(runs, base_rate=truth["dead"].mean()).join(truth, on="subject")
    bands("runs of mentions", found["probability"].to_numpy(), found["dead"].to_numpy(), truth["dead"].mean())
    dead = pp.detect_deaths(runs.filter("dead"))["probability"]
    living = [pp.detect_deaths(posts, screen=True)["probability"] for posts in everyday_posts(data).values()]
    said = np.concatenate([dead, *living])
    bands("runs after a death and everyday accounts", said, np.arange(len(said)) < len(dead), BASE_RATE)


def bands(what: str, said: np.ndarray, dead: np.ndarray, base_rate: float) -> None:
    """The dead are weighted to be `base_rate` of all."""
    weight = np.where(dead, base_rate / dead.mean(), (1 - base_rate) / (1 - dead.mean()))
    brier = np.average((said - dead) ** 2, weights=weight)
    print(f"calibration on {len(said):,} {what}, {base_rate:.0%} dead: Brier score {brier:.4f}")
    band = np.digitize(said, [0.2, 0.5, 0.9])
    for some in (band == each for each in np.unique(band)):
        mean, were = (np.average(values[some], weights=weight[some]) for values in (said, dead))
        print(f"  {some.sum():4}: said {mean:.2f}, were {were:.2f}")


def screen(data: Path) -> None:
    texts = public_figures(data).sample(1500, seed=0)["text"]
    reports = {}
    for screened in (False, True):
        reader = BuiltinReader(screen=screened)
        read_mentions(texts[:50], reader)
        start = time.process_time()
        reports[screened] = read_mentions(texts, reader)["death"] >= REPORT
        print(f"screen {screened}: {len(texts) / (time.process_time() - start):,.0f} mentions a CPU second")
    print(f"the screen keeps {(reports[True] & reports[False]).sum()} of {reports[False].sum()} reports")


def main() -> None:
    parts = {"hard": hard, "alarms": alarms, "calibration": calibration, "screen": screen}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    options = parser.parse_args()
    warnings.simplefilter("ignore", pp.PeerpulseWarning)
    results = {name: parts[name](options.data) for name in options.only}
    if "hard" in results and "alarms" in results:
        recall, (flagged, subjects) = results["hard"], results["alarms"]
        rates = (flagged / subjects, beta.ppf(0.95, flagged + 1, subjects - flagged))
        for base in (0.002, 0.01):
            best, least = (recall * base / (recall * base + rate * (1 - base)) for rate in rates)
            print(f"precision if {base:.1%} have died: {best:.2f}; {least:.2f} at the 95% upper bound on false alarms")


if __name__ == "__main__":
    main()
