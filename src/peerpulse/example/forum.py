"""Generating the example forum: eighteen months of threads, the same every time."""

import random
import re
import tomllib
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.files import replacing

_START, _MONTHS, _MEMBERS = datetime(2023, 1, 1, tzinfo=UTC), 18, 240
_SITES = ("diabetes-charity", "health-service", "diabetes-charity", "recipes", "diabetes-charity", "health-service")


def forum(threads: int = 320, seed: int = 0) -> pl.DataFrame:
    """Posts as a forum would export them, with a few deleted, repeated and foreign ones, as real exports have."""
    phrases = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text(encoding="utf-8"))
    rng, details = random.Random(seed), random.Random(seed + 1)
    members = [f"member{number}" for number in range(_MEMBERS)]
    keenness = [1 / (rank + 8) for rank in range(_MEMBERS)]
    rows: list[dict[str, Any]] = []
    for thread in range(threads):
        month = _MONTHS * rng.random() ** 0.85
        subject = rng.choice([s for s in phrases["subject"] if s.get("from", 0) <= month < s.get("until", _MONTHS)])
        time, opener = _START + timedelta(days=int(30.2 * month), minutes=rng.randrange(1440)), f"p{len(rows)}"
        gloom = (0.5 if subject["forum"] == "Newly diagnosed" else 0.3) + 0.2 * (1 - month / _MONTHS)
        for place, author in enumerate(rng.choices(members, keenness, k=rng.randint(3, 9))):
            moods = rng.choices(["plain", "bad", "good"], [0.6, gloom, 0.25], k=rng.randint(2, 4))
            sentences = list(dict.fromkeys(rng.choice(subject[mood]) for mood in moods))
            if rng.random() < 0.5:
                sentences.append(rng.choice(phrases["replying" if place else "opening"]))
            if "detail" in subject and details.random() < 0.7:
                sentences.append(_choose(subject["detail"], details))
            if len(rows) % 23 == 22:
                sentences.append(f"https://{_SITES[thread % len(_SITES)]}.example/{thread}")
            oddity = rng.choices([None, "[deleted]", rng.choice(phrases["foreign"])], [97, 2, 1])[0] if place else None
            rows.append(
                {
                    "id": f"p{len(rows)}",
                    "thread_id": f"t{thread}",
                    "parent_id": opener if place else None,
                    "author": author,
                    "time": time.isoformat(),
                    "forum": subject["forum"],
                    "title": None if place else _choose(subject["title"], rng),
                    "body": oddity or _choose(" ".join(sentences), rng),
                    "synthetic": True,
                }
            )
            time += timedelta(minutes=rng.randrange(5, 900))
    return pl.DataFrame(rows + rows[::200], infer_schema_length=None)


def write_forum(path: Path) -> Path:
    with replacing(path) as draft:
        forum().write_csv(draft)
    return path


def _choose(template: str, rng: random.Random) -> str:
    return re.sub(r"\{(.*?)\}", lambda choice: rng.choice(choice[1].split("|")), template)
