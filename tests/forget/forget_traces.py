"""A forum with planted words, and a search of every file of a study and its key for them."""

import io
import re
from datetime import UTC, datetime, timedelta

import polars as pl

from peerpulse.example.forum import forum

NAME, DISPLAY_NAME = "zebulon_quarrington", "Zeb Quarrington"
PHRASE = "my xylophonic marmoset juggles glucose tablets behind the wisteria every morning"
EMAIL, PHONE = "private.burrow@example.org", "+44 7700 900123"
OWN_PAGE, SHARED_PAGE = "https://news.test/axolotl", "https://news.test/insulin"
PLANTED = ["zebulon", "quarrington", "xylophonic", "marmoset", "wisteria", "burrow", "7700 900123", "axolotl"]


def planted_forum(threads=40):
    """The synthetic forum, and a member whom the others quote, repost, name and mourn."""
    start = datetime(2023, 6, 1, 9, 30, tzinfo=UTC)
    posts = [(f"z{n}", NAME, f"Day {n}: {PHRASE}. My sugar is up again.") for n in range(8)]
    posts += [
        ("z8", NAME, f"Write to {EMAIL} or ring {PHONE}. See {OWN_PAGE} and {SHARED_PAGE}"),
        ("z-rejected", NAME, "[deleted]"),
        ("quote", "member1", f"> {PHRASE}\n\nThat sounds hard, and I hope that it passes."),
        ("paste", "member2", f"You said {PHRASE.upper()} and I laughed."),
        ("repost", "member3", f"RT @{NAME}: Day 1: {PHRASE}. My sugar is up again."),
        ("mention", "member4", f"RIP @{NAME}, who passed away last night."),
        ("plain", "member5", f"Thanks {DISPLAY_NAME}, and thanks again {NAME.title()}! I read {SHARED_PAGE}"),
        ("profile", "member6", f"He is at https://forum.test/members/{NAME} these days."),
    ]
    rows = [
        {
            "id": post,
            "thread_id": "tz",
            "author": author,
            "display_name": DISPLAY_NAME if author == NAME else None,
            "time": (start + timedelta(hours=hour)).isoformat(),
            "forum": "Newly diagnosed",
            "body": body,
        }
        for hour, (post, author, body) in enumerate(posts)
    ]
    return pl.concat([forum(threads), pl.DataFrame(rows)], how="diagonal_relaxed")


def content(path):
    """A file's bytes, free pages and all, and what a Parquet file holds once it is decompressed."""
    raw = path.read_bytes()
    if not raw.startswith(b"PAR1"):
        return raw
    cells = [cell for row in pl.read_parquet(io.BytesIO(raw)).iter_rows() for cell in row]
    return raw + b"\n".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)


def traces(study, words=PLANTED):
    """The words that each file holds, by its table or else its name."""
    files = [path for path in study.path.rglob("*") if path.is_file()]
    files += study.key_file.parent.iterdir() if study.key_file else []
    pattern, found = re.compile("|".join(map(re.escape, words)).lower().encode()), {}
    for path in files:
        place = {".parquet": path.parent.name, ".key": "key"}.get(path.suffix, path.name)
        for word in pattern.findall(content(path).lower()):
            found.setdefault(place, set()).add(word.decode())
    return found
