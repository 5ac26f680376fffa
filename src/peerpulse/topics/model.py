"""The topics of a whole span, fitted on a bounded sample. Each keeps one identity, in time and across refits."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.topics.corpus import bounds, choose_vocabulary, encode, pool
from peerpulse.topics.naming import TOP_WORDS, describe, shareable_words

SAMPLE_TOKENS = 1_000_000
DOCUMENT_TOKENS = 2000  # a longer document is sampled, so that it cannot make topics by its length alone
SWEEPS = 100
CHEAP_UPDATES = 4_000_000  # about a fifth of a second: a small corpus gets more sweeps
MANY_DOCUMENTS = 10_000  # so many are short, mix slowly and hold more topics: the chain starts wider and runs longer
ETA = 0.05
MIN_AUTHORS = 5
KEY_WORDS = 3
_SEED_TOKENS, _SURPRISE = 20, 4
TABLES = ("topics", "words")


@dataclass(frozen=True)
class TopicModel:
    """Two plain frames.

    `topics`: `topic` (the stable id), `label`, `words`, `coherence` and `prior` (its weight in a document's prior).
    `words`: `topic`, `word`, `count`, and `shareable`, which is true where enough authors used the word in that topic.
    """

    topics: pl.DataFrame
    words: pl.DataFrame

    @cached_property
    def vocabulary(self) -> pl.Series:
        return self.words["word"].unique().sort()

    def counts(self, vocabulary: pl.Series) -> np.ndarray:
        """Topics x words, for a sorted vocabulary that includes the model's."""
        result = np.zeros((len(self.topics), len(vocabulary)), np.float32)
        rows = self.topics["topic"].search_sorted(self.words["topic"]).to_numpy()
        result[rows, vocabulary.search_sorted(self.words["word"]).to_numpy()] = self.words["count"].to_numpy()
        return result

    @cached_property
    def components(self) -> np.ndarray:
        """Each topic's probability of each word in `vocabulary`."""
        smoothed = self.counts(self.vocabulary) + np.float32(ETA)
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    @cached_property
    def key_words(self) -> pl.DataFrame:
        """For each `topic`, the numbers (`word`) of the three words that are both common in it and particular to it."""
        score = pl.col("count") ** 2 / pl.col("count").sum().over("word")
        keys = self.words.sort(score, "word", descending=True).group_by("topic").head(KEY_WORDS)
        return keys.select("topic", word=self.vocabulary.search_sorted(keys["word"]).cast(pl.Int32))

    def top_words(self, topics: list[int], count: int = TOP_WORDS) -> list[str]:
        """The likeliest shareable words of these topics taken together."""
        words = self.words.filter("shareable", pl.col("topic").is_in(topics)).group_by("word").agg(pl.sum("count"))
        return words.sort("count", "word", descending=[True, False])["word"].head(count).to_list()

    def save(self, folder: str | Path) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name in TABLES:
            getattr(self, name).write_parquet(Path(folder, f"{name}.parquet"))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        paths = [Path(folder, f"{name}.parquet") for name in TABLES]
        for path in paths:
            if not path.is_file():
                raise PeerpulseError(f"{path} is missing, so the topic model is incomplete. Save it again.")
        return cls(*(pl.read_parquet(path, glob=False) for path in paths))


def fit_model(
    posts: pl.DataFrame,
    *,
    seed: int = 0,
    coverage: float = 0.9,
    sweeps: int | None = None,
    min_authors: int = MIN_AUTHORS,
    previous: TopicModel | None = None,
) -> TopicModel:
    """Fit an HDP to prepared posts, or to a million tokens of them, leaving out copies.

    The topics of `previous` keep their ids and labels, and new topics take the next ids.
    """
    from peerpulse.topics.hdp import HDP

    rng = np.random.default_rng(seed)
    posts = _sample(pool(posts.filter(~pl.col("duplicate"))), rng)
    vocabulary = choose_vocabulary(posts["tokens"], coverage)
    vocabulary = (vocabulary if previous is None else pl.concat([vocabulary, previous.vocabulary]).unique()).sort()
    tokens = encode(posts, vocabulary)
    lengths = np.diff(bounds(tokens["document"]))
    tokens = tokens.filter(rng.random(len(tokens)) * np.repeat(lengths, lengths) < DOCUMENT_TOKENS)
    anchors = None if previous is None else previous.counts(vocabulary)
    initial, usual = (88, 3 * SWEEPS) if len(lengths) >= MANY_DOCUMENTS else (56, SWEEPS)
    usual = max(usual, min(5 * SWEEPS, CHEAP_UPDATES // len(tokens)))
    hdp = HDP(seed=seed, sweeps=usual if sweeps is None else sweeps, eta=ETA, initial=initial)
    hdp.fit_tokens(bounds(tokens["document"]), tokens["word"].to_numpy(), len(vocabulary), anchors)
    tokens = tokens.with_columns(topic=hdp.assignments_, author=posts["author"].gather(tokens["post"]))

    # A topic with next to no shared words is a few documents' private vocabulary. Its tokens go to the other topics.
    old = 0 if anchors is None else len(anchors)
    shared = np.bincount(shareable_words(tokens, min_authors)["topic"].to_numpy(), minlength=len(hdp.weights_))
    keep = (shared >= 3) | (hdp.weights_ >= min(0.02, hdp.weights_.max())) | (np.arange(len(shared)) < old)
    counts = hdp.counts_[keep]
    if anchors is not None:  # a topic that these posts hardly use is remembered as it was
        faded = np.flatnonzero(counts[:old].sum(axis=1) < anchors.sum(axis=1) / 2)
        counts[faded] = anchors[faded]
    tokens = tokens.with_columns(topic=np.where(keep, keep.cumsum(), 0).astype(np.int32)[hdp.assignments_])
    return build_model(tokens, counts, vocabulary, hdp.alpha_, min_authors, previous)


def surprising_words(posts: pl.DataFrame, model: TopicModel, share: float) -> list[str]:
    """The words by which prepared posts could start a topic in a new fit, if they stand for `share` of its text.

    Such a word would be in the fit often enough, and is several times commoner in these posts than the model expects.
    """
    tokens = posts.filter(~pl.col("duplicate"))["tokens"].explode().drop_nulls()
    fitted = model.words.group_by("word").agg(fitted=pl.sum("count"))
    words = tokens.alias("word").value_counts().join(fitted, on="word", how="left").fill_null(0)
    in_a_fit = pl.col("count") / len(tokens) * float(fitted["fitted"].sum())
    surprising = (share * in_a_fit >= _SEED_TOKENS) & (in_a_fit >= _SURPRISE * pl.col("fitted"))
    return words.filter(surprising)["word"].sort().to_list()


def build_model(
    tokens: pl.DataFrame,
    counts: np.ndarray,
    vocabulary: pl.Series,
    alpha: float,
    min_authors: int,
    previous: TopicModel | None = None,
) -> TopicModel:
    """Name the topics whose word `counts` are given. Ids start at 1, and a token's `topic` of 0 is none."""
    shareable = shareable_words(tokens.filter(pl.col("topic") > 0), min_authors)
    rows, columns = np.nonzero(counts >= 0.2)
    words = pl.DataFrame({"topic": rows + 1, "word": columns, "count": counts[rows, columns]})
    words = words.cast({"topic": pl.Int32, "word": pl.Int32}).join(
        shareable.select("topic", "word", shareable=True), on=["topic", "word"], how="left"
    )
    words = words.with_columns(pl.col("shareable").fill_null(False), word=vocabulary.gather(words["word"]))
    words = words.sort("topic", "count", "word", descending=[False, True, False])
    shown = words.filter("shareable").group_by("topic").agg(words=pl.col("word"))
    sizes = counts.sum(axis=1, dtype=float)
    topics = (
        pl.DataFrame({"topic": np.arange(1, len(counts) + 1, dtype=np.int32), "prior": alpha * sizes / sizes.sum()})
        .join(describe(tokens, shareable, vocabulary, min_authors), on="topic", how="left")
        .join(shown, on="topic", how="left")
        .with_columns(pl.col("words").fill_null([]))
    )
    if previous is not None:  # an old label stays for as long as its words may be shown
        topics = topics.join(previous.topics.select("topic", old="label"), on="topic", how="left")
        unshareable = pl.col("old").str.replace_all(", ", " ").str.split(" ").list.set_difference("words").list.len()
        topics = topics.with_columns(label=pl.when(unshareable == 0).then("old").otherwise("label"))
    label = pl.col("label").fill_null(pl.format("Topic {}", "topic"))
    topics = topics.select("topic", label, pl.col("words").list.head(TOP_WORDS), "coherence", "prior")
    return TopicModel(topics.sort("topic"), words)


def _sample(posts: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Whole documents in random order, up to the budget."""
    documents = posts["document"].to_numpy()
    lengths = np.bincount(documents, posts["tokens"].list.len().to_numpy()).clip(max=DOCUMENT_TOKENS)
    order = rng.permutation(len(lengths))
    rank = pl.Series(np.argsort(order)[documents], dtype=pl.UInt32)
    within = int((lengths[order].cumsum() <= SAMPLE_TOKENS).sum())
    return posts.with_columns(document=rank).filter(pl.col("document") < within).sort("document", maintain_order=True)
