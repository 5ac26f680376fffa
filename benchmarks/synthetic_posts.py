"""Synthetic posts in any number, no two alike: python benchmarks/synthetic_posts.py DATA POSTS OUT.csv

Real tweets and forum posts are sorted into subjects. A text walks through the words of one subject, and at a third of
them jumps to another place where the same word stands, so it reads well locally and is new as a whole. Typos, links
and mentions keep the vocabulary growing. As in the papers, 63% are tweets. Some subjects start late or end early.
"""

import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
from numba import njit
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

START, DAYS = datetime(2024, 1, 1, tzinfo=UTC), 397
TWEET_SHARE, SUBJECTS, POSTS_PER_AUTHOR, POSTS_PER_THREAD = 0.63, 30, 12, 8
FORUMS = ["general", "newly diagnosed", "treatment", "carers", "food", "research"]
END = "\x00"


def real_texts(data: Path) -> tuple[pl.Series, pl.Series]:
    lines = [line for file in sorted((data / "tweets").iterdir()) for line in file.read_bytes().splitlines()]
    tweets = pl.Series([line.decode("utf-8", "ignore").split("|", 2)[-1] for line in lines])
    forum = [pl.read_csv(data / "posts.csv")["body"], pl.read_csv(data / "codebooks/ichi.csv.gz")["text"].head(1500)]
    cleaned = (
        texts.str.replace_all(r"https?://\S+|^RT ", "").str.strip_chars() for texts in (tweets, pl.concat(forum))
    )
    return tuple(texts.filter(texts.str.len_chars() > 30) for texts in cleaned)


@njit
def _walk(words, keys, places, starts, longest, seed):
    """`places` lists the positions in the order of their keys. Word 0 ends a text."""
    np.random.seed(seed)
    ordered, walked, owners = keys[places], [], []
    for text, at in enumerate(starts):
        for _ in range(longest):
            if words[at] == 0:
                break
            walked.append(words[at])
            owners.append(text)
            if np.random.random() < 1 / 3:
                first, last = np.searchsorted(ordered, keys[at]), np.searchsorted(ordered, keys[at], side="right")
                at = places[np.random.randint(first, last)]
            at += 1
    return np.array(walked), np.array(owners)


class Writer:
    def __init__(self, texts: pl.Series, longest: int) -> None:
        weights = TfidfVectorizer(stop_words="english", min_df=5, sublinear_tf=True).fit_transform(texts.to_list())
        vectors = normalize(TruncatedSVD(60, random_state=0).fit_transform(weights))
        subjects = MiniBatchKMeans(SUBJECTS, random_state=0).fit_predict(vectors)
        words = pl.DataFrame({"word": (texts + f" {END}").str.split(" "), "subject": subjects}).with_row_index("text")
        words = words.explode("word").filter(pl.col("word") != "")
        self._vocabulary, self._longest = words["word"].unique().sort(), longest
        self._words = self._vocabulary.search_sorted(words["word"]).to_numpy().astype(np.int64)
        self._keys = self._words * SUBJECTS + words["subject"].to_numpy()
        self._places = np.argsort(self._keys, kind="stable")
        self._starts = words["text"].is_first_distinct().arg_true().to_numpy().astype(np.int64)
        self._subjects = subjects

    def subjects(self, rng: np.random.Generator, count: int, day: float) -> np.ndarray:
        born, dead = np.zeros(SUBJECTS), np.full(SUBJECTS, np.inf)
        born[:3], dead[3:6] = (90, 180, 270), (120, 210, 300)
        sizes = np.bincount(self._subjects, minlength=SUBJECTS) * ((born <= day) & (day < dead))
        return rng.choice(SUBJECTS, count, p=sizes / sizes.sum())

    def write(self, rng: np.random.Generator, subjects: np.ndarray) -> pl.Series:
        order, sizes = np.argsort(self._subjects, kind="stable"), np.bincount(self._subjects, minlength=SUBJECTS)
        chosen = order[(sizes.cumsum() - sizes)[subjects] + rng.integers(sizes[subjects])]
        seed = int(rng.integers(2**31))
        words, owners = _walk(self._words, self._keys, self._places, self._starts[chosen], self._longest, seed)
        rows = pl.DataFrame({"word": self._vocabulary.gather(words), "text": owners})
        slip = pl.Series(rng.random(len(rows)) < 0.01) & rows["word"].str.contains("^[a-z]{5,}$")
        word, at = rows["word"].filter(slip), pl.Series(rng.integers(1, 5, slip.sum()))
        letter = pl.Series(list("abcdefghijklmnopqrstuvwxyz")).gather(rng.integers(26, size=len(word)))
        rows = rows.with_columns(
            rows["word"].scatter(slip.arg_true(), word.str.head(at) + letter + word.str.slice(at + 1))
        )
        return rows.group_by("text", maintain_order=True).agg(pl.col("word").str.join(" "))["word"]


class Community:
    """`posts` is the number in 13 months, which sets the posts of a day and the number of members."""

    def __init__(self, data: Path, posts: int, seed: int = 0) -> None:
        tweets, forum = real_texts(data)
        self._tweets, self._forum, self._rng = Writer(tweets, 35), Writer(forum, 2000), np.random.default_rng(seed)
        self._posts, self._made, self._seen = posts, 0, set()

    def more(self, count: int) -> Iterator[pl.DataFrame]:
        """The next posts, in order of time."""
        step = max(200, self._posts // 100)
        for size in np.diff([*range(0, count, step), count]):
            day, days = DAYS * self._made / self._posts, DAYS * size / self._posts
            rows = self._drafts(int(1.1 * size) + 50, day).unique("body", keep="first", maintain_order=True)
            rows = rows.filter(pl.Series([each not in self._seen for each in rows["body"].hash()]))
            rows = rows[np.sort(self._rng.choice(len(rows), size, replace=False))]
            self._seen.update(rows["body"].hash())
            rows = rows.sort("when").with_columns(id=(pl.int_range(size) + 10**17 + self._made).cast(pl.String))
            self._made += int(size)
            in_thread = pl.when(pl.col("forum") != "twitter")
            yield rows.select(
                "id",
                thread_id=in_thread.then(pl.first("id").over("thread")),
                parent_id=in_thread.then(pl.col("id").shift().over("thread")),
                forum="forum",
                author="author",
                created_at=pl.lit(START) + pl.duration(seconds=((day + days * pl.col("when")) * 86_400).cast(int)),
                body="body",
            )

    def _members(self, count: int) -> pl.Series:
        ranks = (self._posts // POSTS_PER_AUTHOR * self._rng.random(count) ** 3).astype(int)
        return "member_" + pl.Series(ranks).cast(pl.String)

    def _drafts(self, count: int, day: float) -> pl.DataFrame:
        rng, tweets = self._rng, int(TWEET_SHARE * count)
        thread = (count // POSTS_PER_THREAD // 2 * rng.random(count - tweets) ** 1.5).astype(int)
        subjects = self._forum.subjects(rng, thread.max() + 1, day)[thread]
        link = " https://t.co/" + pl.Series(rng.integers(10**9, 10**10, tweets)).cast(pl.String)
        mention = "@" + self._members(tweets) + " "
        texts = self._tweets.write(rng, self._tweets.subjects(rng, tweets, day))
        link, mention = (
            each.set(pl.Series(rng.random(tweets) > share), "") for each, share in ((link, 0.55), (mention, 0.2))
        )
        opened = rng.random(thread.max() + 1)[thread]
        return pl.DataFrame(
            {
                "body": pl.concat([mention + texts + link, self._forum.write(rng, subjects)]),
                "forum": pl.Series(["twitter", *FORUMS]).gather(np.append(np.zeros(tweets, int), 1 + subjects % 6)),
                "thread": np.append(np.full(tweets, -1), thread),
                "when": np.append(rng.random(tweets), opened + (1 - opened) * rng.random(len(thread)) ** 3),
                "author": self._members(count),
            }
        )

    def write(self, count: int, path: Path) -> None:
        with path.open("wb") as file:
            for number, rows in enumerate(self.more(count)):
                rows.write_csv(file, include_header=number == 0, datetime_format="%Y-%m-%dT%H:%M:%SZ")


if __name__ == "__main__":
    Community(Path(sys.argv[1]), int(sys.argv[2])).write(int(sys.argv[2]), Path(sys.argv[3]))
