"""Test every measure and every word in every contrast of a design."""

from collections.abc import Iterable
from dataclasses import astuple, fields
from functools import partial
from itertools import chain

import numpy as np
import polars as pl
from scipy import sparse

from peerpulse.comparing.design import Design
from peerpulse.comparing.measures import Measure
from peerpulse.stats.differences import Difference, Sums, mean_difference
from peerpulse.stats.discoveries import LEVEL, benjamini_hochberg
from peerpulse.stats.log_odds import log_odds
from peerpulse.text.normalise import Normaliser
from peerpulse.text.richness import MIN_AUTHORS
from peerpulse.workers import Threads

_TEXTS_AT_ONCE = 10_000
_MEASURES = (
    dict.fromkeys(["group", "against", "family", "measure", "unit"], pl.String())
    | dict.fromkeys(["posts", "against_posts", "users", "against_users"], pl.Int64())
    | dict.fromkeys(["mean", "against_mean", *(field.name for field in fields(Difference))], pl.Float64())
)


def contrast_measures(design: Design, measures: Iterable[Measure]) -> pl.DataFrame:
    """A row per contrast and measure that enough authors on both sides have a value for.

    `users` are the authors for whom the measure is not zero.
    """
    authors = [design.authors[each.rows] for each in design.contrasts]

    def tested(measure: Measure) -> list[tuple[int, tuple[object, ...]]]:
        values, rows = measure.values, list[tuple[int, tuple[object, ...]]]()
        everyone = Sums.of(values, design.authors, design.size)
        for place, contrast in enumerate(design.contrasts):
            one, others = Sums.of(values[contrast.rows], authors[place], design.size), contrast.others
            other = everyone - one if others is None else Sums.of(values[others], design.authors[others], design.size)
            if min(design.voices(one.posts), design.voices(other.posts)) < MIN_AUTHORS:
                continue
            names = (contrast.group, contrast.against, measure.family, measure.name, measure.unit)
            posts = (int(side.posts.sum()) for side in (one, other))
            users = (design.voices(abs(side.total) > 1e-9) for side in (one, other))
            rows.append((place, (*names, *posts, *users, one.mean, other.mean, *astuple(mean_difference(one, other)))))
        return rows

    rows = list(chain.from_iterable(Threads().run(partial(tested, measure) for measure in measures)))
    rows.sort(key=lambda row: row[0])
    return _with_discoveries(pl.DataFrame([row for _, row in rows], _MEASURES, orient="row"))


def contrast_words(design: Design, rows: np.ndarray, texts: pl.Series) -> pl.DataFrame:
    """A row per contrast and word that enough authors use, most typical of the group first. `texts` are of `rows`."""
    words, counts = _count_words(texts)

    def by_author(chosen: np.ndarray) -> sparse.csr_array:
        cells = design.authors[rows[chosen]], np.flatnonzero(chosen)
        return sparse.csr_array((np.ones(len(cells[0]), np.int32), cells), (design.size, len(rows))) @ counts

    frames = []
    for contrast in design.contrasts:
        inside = np.isin(rows, contrast.rows)
        one, other = (
            by_author(inside),
            by_author(~inside if contrast.others is None else np.isin(rows, contrast.others)),
        )
        tested = log_odds(one, other).select(
            pl.lit(contrast.group).alias("group"),
            pl.lit(contrast.against).alias("against"),
            words,
            pl.Series("users", design.voices_by_column(one), pl.Int64),
            pl.Series("against_users", design.voices_by_column(other), pl.Int64),
            pl.all(),
        )
        # A few people's habit is no mark of their group, and no approximation holds for so few.
        favoured = pl.when(pl.col("z") > 0).then("users").otherwise("against_users")
        tested = tested.with_columns(p=pl.when(favoured >= MIN_AUTHORS).then("p").otherwise(1.0))
        common = pl.Series(design.voices_by_column(one + other) >= MIN_AUTHORS)
        frames.append(tested.filter(common, pl.col("z").is_not_nan()).sort("z", "word", descending=[True, False]))
    return _with_discoveries(pl.concat(frames))


def _count_words(texts: pl.Series) -> tuple[pl.Series, sparse.csr_array]:
    """The lemmas of content words, and a table of texts by lemmas."""
    normaliser, numbers = Normaliser("topics"), dict[str, int]()
    pieces = []
    batches = (texts.slice(start, _TEXTS_AT_ONCE) for start in range(0, len(texts), _TEXTS_AT_ONCE))
    for tokens in Threads().run(partial(normaliser.tokens, batch) for batch in batches):
        flat = tokens.explode().drop_nulls()
        distinct = flat.unique().sort()
        known = np.array([numbers.setdefault(word, len(numbers)) for word in distinct], np.int32)
        columns = known[flat.cast(pl.Enum(distinct)).to_physical().to_numpy()]
        cells = np.repeat(np.arange(len(tokens), dtype=np.int32), tokens.list.len().to_numpy()), columns
        pieces.append(sparse.csr_array((np.ones(len(flat), np.int32), cells), (len(tokens), len(numbers))))
    for piece in pieces:
        piece.resize(piece.shape[0], len(numbers))
    return pl.Series("word", list(numbers), pl.String), sparse.vstack(pieces, format="csr")


def _with_discoveries(tests: pl.DataFrame) -> pl.DataFrame:
    adjusted = tests.with_columns(q=benjamini_hochberg(tests["p"].to_numpy())).fill_nan(None)
    return adjusted.with_columns(significant=(pl.col("q") <= LEVEL).fill_null(False))
