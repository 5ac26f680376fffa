"""Forum pages, scored and timed: python benchmarks/forum_pages.py DATA [--harvest PYTHON]

DATA holds forum_pages.jsonl.gz (url, html, posts). PYTHON is an interpreter that has `harvest-webforum` installed.
Every third site, in order of name, is held out: the reader was developed without those. Times are CPU time.
"""

import argparse
import gzip
import json
import re
import subprocess
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path
from statistics import mean
from urllib.parse import urlsplit

import peerpulse as pp
from peerpulse.sources.forums.page import read_page

HARVEST = """
import gzip, json, sys, time
from harvest import extract_data
pages = [json.loads(line) for line in gzip.open(sys.argv[1], "rt")]
extract_data(pages[0]["html"], pages[0]["url"])
start = time.process_time()
for page in pages:
    try:
        extract_data(page["html"], page["url"])
    except Exception:
        pass
print((time.process_time() - start) / len(pages))
"""


def words(text):
    return Counter(re.findall(r"\w+", (text or "").lower()))


def agrees(post, gold):
    """Some of the published texts include what they quote."""
    readings = words(post.text), words(post.text) + words(post.quoted)
    return any(2 * (each & gold).total() >= 0.8 * (each.total() + gold.total()) for each in readings)


def scored(pages, general_only):
    scores, found = [], []
    for page in pages:
        left = [post for post in read_page(page["html"], general_only=general_only).posts if words(post.text)]
        wanted = [gold for post in page["posts"] if (gold := words(post["text"]))]
        size, before = len(left) + len(wanted), len(found)
        for gold in wanted:
            if match := next((post for post in left if agrees(post, gold)), None):
                left.remove(match)
                found.append(match)
        scores.append(2 * (len(found) - before) / size)
    authors, times = mean(bool(p.author) for p in found), mean(p.time not in (None, "unknown") for p in found)
    return f"post F1 {mean(scores):.3f}, with an author {authors:.2f}, with a time {times:.2f}"


def seconds_each(function, items):
    function(items[0])
    start = time.process_time()
    for item in items:
        function(item)
    return (time.process_time() - start) / len(items)


def site(page):
    return urlsplit(page["url"]).hostname.removeprefix("www.")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--harvest")
    arguments = parser.parse_args()
    path = arguments.data / "forum_pages.jsonl.gz"
    with gzip.open(path, "rt") as lines:
        pages = [json.loads(line) for line in lines]

    held_out = sorted(set(map(site, pages)))[2::3]
    for name, held in (("development", False), ("held out", True)):
        some = [page for page in pages if (site(page) in held_out) == held]
        print(f"{name}, {len(some)} pages: {scored(some, False)}; general method alone: {scored(some, True)}")

    seconds = {"read_page": seconds_each(lambda page: read_page(page["html"], page["url"]), pages)}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        files = [Path(folder, f"{number}.html") for number in range(len(pages))]
        for file, page in zip(files, pages, strict=True):
            file.write_text(page["html"], encoding="utf-8")
        seconds["pp.read, a file at a time"] = seconds_each(pp.read, files)
    if arguments.harvest:
        output = subprocess.check_output([arguments.harvest, "-W", "ignore", "-c", HARVEST, path], text=True)
        seconds["Harvest"] = float(output.split()[-1])
    for name, each in seconds.items():
        ratio = f", {seconds['Harvest'] / each:.0f} times Harvest's speed" if arguments.harvest else ""
        print(f"{name}: {each * 1000:.0f} ms a page{ratio if name != 'Harvest' else ''}")


if __name__ == "__main__":
    main()
