"""Finding the wording of some posts in other texts, whatever its letter case and punctuation.

A line of text is compared as its overlapping runs of a few words, or whole if it is shorter than one run.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl

from peerpulse.study.mentions import GAP

WORD, BETWEEN_WORDS = r"[^\W_]+", r"[\W_]+"
# Within one thread, far fewer shared words rule out chance.
_RUN_ANYWHERE, _RUN_IN_THREAD = 6, 3

#: The thread in which a post may be quoting another.
THREAD = pl.coalesce("thread_id", "parent_id", "id").alias("thread")


class Passages:
    """Holds 8 bytes for each word of the posts, and 16 more where their thread is among `threads`."""

    def __init__(self, batches: Iterable[pl.DataFrame], threads: pl.Series) -> None:
        hashes, near = [np.empty(0, np.uint64)], [pl.DataFrame(schema={"run": pl.UInt64, "since": pl.Int64})]
        for posts in batches:
            hashes.append(_runs(posts["text"], _RUN_ANYWHERE)["run"].unique().to_numpy())
            placed = posts.select("text", "time", thread=pl.concat_list("thread_id", "id").list.unique())
            placed = placed.explode("thread").filter(pl.col("thread").is_in(threads.implode()))
            runs = _runs(placed["text"], _RUN_IN_THREAD, placed["thread"])
            near.append(runs.select("run", since=placed["time"].dt.epoch().gather(runs["row"])))
        self._anywhere = np.concatenate(hashes)
        self._anywhere.sort()
        self._near = pl.concat(near).group_by("run").agg(pl.min("since"))

    def anywhere(self, texts: pl.Series) -> pl.DataFrame:
        """The shared stretches: `row`, `line`, the `start` and `end` in words, and the line's number of `words`."""
        runs = _runs(texts, _RUN_ANYWHERE)
        wanted = runs["run"].to_numpy()
        places = np.searchsorted(self._anywhere, wanted)
        found = self._anywhere.take(places, mode="clip") == wanted if len(self._anywhere) else places < 0
        return _stretches(runs.filter(found).with_columns(since=None), _RUN_ANYWHERE)

    def in_thread(self, texts: pl.Series, threads: pl.Series) -> pl.DataFrame:
        """As `anywhere`, for posts of the same thread, with the Unix time `since` which the thread has held each."""
        runs = _runs(texts, _RUN_IN_THREAD, threads).join(self._near, on="run", maintain_order="left")
        return _stretches(runs, _RUN_IN_THREAD)

    def out_of(self, texts: pl.Series) -> pl.Series:
        return without(texts, self.anywhere(texts).filter(length() >= _RUN_ANYWHERE))


def length() -> pl.Expr:
    return pl.col("end") - pl.col("start")


def wording(texts: pl.Series, stretches: pl.DataFrame) -> pl.Series:
    """Each stretch in small letters, with one space between its words and at each end."""
    words = pl.lit(_lines(texts, stretches)).str.extract_all(WORD).list.slice("start", length())
    return stretches.select(" " + words.list.join(" ").str.to_lowercase() + " ").to_series()


def without(texts: pl.Series, stretches: pl.DataFrame) -> pl.Series:
    if stretches.is_empty():
        return texts
    lines = _lines(texts, stretches)
    split = stretches.with_columns(pieces=lines.str.extract_all(f"{WORD}|{BETWEEN_WORDS}"))
    split = split.with_columns(lead=lines.str.contains(f"^{BETWEEN_WORDS}").cast(pl.Int64))
    changed = {row: texts[row].split("\n") for row in stretches["row"].unique()}
    by_line = split.group_by("row", "line").agg("start", "end", pl.first("pieces", "lead"))
    for row, line, starts, ends, pieces, lead in by_line.iter_rows():
        for start, end in zip(starts, ends, strict=True):
            pieces[lead + 2 * start : lead + 2 * end - 1] = [GAP] + [""] * (2 * (end - start) - 2)
        changed[row][line] = "".join(pieces)
    return texts.clone().scatter(list(changed), ["\n".join(each) for each in changed.values()])


def _lines(texts: pl.Series, stretches: pl.DataFrame) -> pl.Series:
    return texts.gather(stretches["row"]).str.split("\n").list.get(stretches["line"])


def _runs(texts: pl.Series, size: int, threads: pl.Series | None = None) -> pl.DataFrame:
    """The hashes are never stored, so it does not matter that Polars may change them between versions."""
    rows = texts.to_frame("text").with_columns(thread=0 if threads is None else threads.hash()).with_row_index("row")
    text, start, words = pl.col("text"), pl.col("start"), pl.col("words")
    lines = rows.drop_nulls("text").with_columns(text.str.split("\n")).with_columns(line=pl.int_ranges(text.list.len()))
    lines = lines.explode("text", "line").with_columns(text.str.extract_all(WORD)).filter(text.list.len() > 0)
    lines = lines.with_columns(words=text.list.len().cast(pl.Int64), start=pl.int_ranges(text.list.len()))
    each = lines.explode("text", "start").with_columns(text.str.to_lowercase().hash())
    following = [pl.when(start + i < words).then(text.shift(-i)).otherwise(0).alias(str(i)) for i in range(size)]
    each = each.select("row", "line", "start", "words", run=pl.struct("thread", *following).hash())
    return each.filter((start + size <= words) | (start == 0))


def _stretches(runs: pl.DataFrame, size: int) -> pl.DataFrame:
    unbroken = pl.struct("row", "line", pl.col("start") - pl.int_range(pl.len())).rle_id().alias("stretch")
    end = pl.min_horizontal(pl.last("start") + size, pl.first("words"))
    joined = runs.group_by(unbroken).agg(pl.first("row", "line", "start", "words"), pl.max("since"), end=end)
    return joined.sort("stretch").drop("stretch")
