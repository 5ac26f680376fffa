"""Synthetic files, coders and sites, under the names that the manual uses."""

import io
import json
import re
from datetime import date, timedelta
from pathlib import Path

import openpyxl
import polars as pl
from loopback import Reply
from manual import PAGES, blocks
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from peerpulse.example.forum import forum

try:
    from compression import zstd
except ImportError:
    from backports import zstd

STORY = "http://news.test/story"
_ARTICLE = "".join(
    f"<p>Part {n} of the trial followed patients for a year, and found fewer lows.</p>" for n in range(6)
)
_ARTICLE = f"<html><head><title>A trial</title></head><body><article>{_ARTICLE}</article></body></html>"
_NEWS = {
    "ann": "I am so sorry to tell you that @Sam_K77 died yesterday.",
    "bob": "Rest in peace, @Sam_K77. We will miss you.",
    "cy": "Heartbroken that @Sam_K77 has passed away.",
}


def true_code(text):
    if re.search("(?i)metformin|insulin|injection|ozempic|mounjaro", text):
        return "treatment"
    return "diet" if re.search("(?i)carb|dinner|rice|pasta", text) else "other"


def furnish(folder):
    for block in (block for page in PAGES for block in blocks(page) if block.file):
        (folder / block.file).write_text(block.text, encoding="utf-8")
    posts = _posts()
    posts.write_csv(folder / "posts.csv")
    _labels(folder, posts.filter(pl.col("body") != "[deleted]"))
    _exports(folder)
    _deaths(folder)
    (folder / "deleted.txt").write_text("p3\np4\n")


def _posts():
    posts = forum(36).filter(pl.col("body").str.contains(r"(?i)\b(the|my|i|is|and|to|a|deleted)\b")).unique("id")
    posts = posts.select("id", "thread_id", "parent_id", "forum", "author", created_utc="time", body="body")
    special = {
        "id": ["p412", "p413", "p414"],
        "author": ["sam_k", "jo_b", "member1"],
        "body": ["The pump gave me my nights back after years of lows.", f"I read {STORY} today.", "[deleted]"],
    }
    posts = posts.with_columns(pl.col("body").str.replace("https://", "http://")).sort("created_utc", "id")
    return pl.concat([posts, posts.tail(3).update(pl.DataFrame(special))])


def _labels(folder, posts):
    labelled = posts.gather_every(3).select("author", text="body")
    labelled.with_columns(label=pl.Series(map(true_code, labelled["text"]))).write_csv(folder / "labels.csv")
    moods = {"positive": "I feel much better", "negative": "I feel far worse", "neutral": "I see the nurse"}
    rows = [
        (f"{words} in week {n}", f"member{n}", mood, "fact" if n % 2 else "experience")
        for mood, words in moods.items()
        for n in range(14)
    ]
    pl.DataFrame(rows, ["text", "author", "polarity", "factuality"], orient="row").write_csv(folder / "sentences.csv")
    vectors = "better 1 0 0.1\nworse -1 0 0.1\nnurse 0 1 0.1\nweek 0 0.1 1\n"
    (folder / "glove.6B.100d.txt").write_text(vectors)


def _exports(folder):
    answers = pl.DataFrame({"date": ["03/04/2021", "05/06/2021"], "Q4 said": ["Too tired to walk", "Better now"]})
    answers.write_excel(folder / "survey.xlsx", worksheet="Answers")
    comment = {"author": "sam", "subreddit": "parenting", "created_utc": 1705800000, "link_id": "t3_a"}
    texts = ["My son is autistic", "We took the bus"]
    lines = [comment | {"id": f"c{n}", "parent_id": "t3_a", "body": text} for n, text in enumerate(texts)]
    (folder / "RC_2024-01.zst").write_bytes(zstd.compress("\n".join(map(json.dumps, lines)).encode()))
    (folder / "saved-pages").mkdir()
    (folder / "saved-pages/bread.html").write_text(_thread(1))
    _archive(folder / "crawl.warc.gz", "http://board.test/viewtopic.php?t=2", _thread(2))
    _archive(folder / "pages.warc.gz", STORY, _ARTICLE)


def _thread(number):
    posts = "".join(
        f'<div id="p{number}0{n}" class="post"><div class="postbody"><p class="author">by <strong>'
        f'<a class="username" href="./memberlist.php?u={n}">baker{n}</a></strong> Mon Mar 04, 2024 10:15 am</p>'
        f'<div class="content">Reply {n} in thread {number}: this shop has gluten-free bread.</div></div></div>'
        for n in range(3)
    )
    return f"<html><title>Bread {number}</title><body>{posts}</body></html>"


def _archive(path, address, page):
    with path.open("wb") as file:
        writer, head = WARCWriter(file), StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        body = page.encode()
        writer.write_record(
            writer.create_warc_record(address, "response", io.BytesIO(body), len(body), http_headers=head)
        )


def _deaths(folder):
    rows = [("Sam_K77", "2024-01-10", "My scan is next week."), *((a, "2024-03-04", text) for a, text in _NEWS.items())]
    pl.DataFrame(rows, ["author", "time", "Message"], orient="row").write_csv(folder / "forum.csv")
    people, died = [f"writer{n}" for n in range(8)], date(2021, 6, 15)
    for name in ("my-list.csv", "people.csv"):
        pl.DataFrame({"handle": people, "died": died}).write_csv(folder / name)
    said = {-30: "Loved the talk by @{} at the festival, part {}", 2: "Rest in peace @{}, you will be missed, part {}"}
    mentions = [
        {"author": f"reader{n}", "time": str(died + timedelta(days)), "text": text.format(who, "abc"[n])}
        for who in people
        for days, text in said.items()
        for n in range(3)
    ]
    pl.DataFrame(mentions).write_ndjson(folder / "mentions.jsonl")


def fill_in_sheets():
    """As the coders would. Bob slips now and then, so that there are ties."""
    for path in Path("sheets").glob("*.xlsx"):
        book = openpyxl.load_workbook(path)
        head, *rows = book["Coding"].iter_rows()
        text, code = ([cell.value for cell in head].index(name) for name in ("text", "code"))
        for row in (row for row in rows if row[code].value is None):
            said = row[text].value
            if path.name.startswith("state"):
                row[code].value = "deceased" if "peace" in said else "alive"
            else:
                row[code].value = "other" if "bob" in path.name and len(said) % 8 == 0 else true_code(said)
        book.save(path)


def sites():
    """The routes of a Discourse forum, a plain forum and a newspaper."""
    when = "2024-05-01T10:00:00Z"
    topic = {
        "id": 1,
        "title": "Bread",
        "highest_post_number": 1,
        "posts_count": 1,
        "created_at": when,
        "bumped_at": when,
    }
    post = {"id": 9, "topic_id": 1, "post_number": 1, "username": "sam", "created_at": when, "cooked": "<p>I bake.</p>"}
    return {
        "/robots.txt": Reply(status=404),
        "/latest.json": Reply({"topic_list": {"topics": [topic]}}),
        "/t/1.json": Reply(topic | {"post_stream": {"posts": [post], "stream": [9]}}),
        "/board/coeliac": Reply('<html><body><a href="/board/coeliac/bread">Bread</a></body></html>'),
        "/board/coeliac/bread": Reply(_thread(3)),
        "*": Reply(_ARTICLE),
    }
