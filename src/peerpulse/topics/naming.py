"""What is shown of a topic: its words, a phrase label and its coherence."""

import numpy as np
import polars as pl

from peerpulse.topics.corpus import count_voices

TOP_WORDS = 10
LABEL_WORDS = 4


def shareable_words(tokens: pl.DataFrame, min_authors: int) -> pl.DataFrame:
    """The (`topic`, `word`) pairs that enough different authors used, with their `count`, likeliest first."""
    pairs = tokens.group_by("topic", "word").agg(count=pl.len(), authors=count_voices(pl.col("author")))
    pairs = pairs.filter(pl.col("authors") >= min_authors).drop("authors")
    return pairs.sort("topic", "count", "word", descending=[False, True, False])


def describe(tokens: pl.DataFrame, shareable: pl.DataFrame, vocabulary: pl.Series, min_authors: int) -> pl.DataFrame:
    """`label` and `coherence` for each `topic` that has shareable words.

    `tokens` has `place`, `post`, `document`, `author`, `word` and `topic`, in reading order.
    """
    names, frequency = vocabulary.to_list(), np.bincount(tokens["word"].to_numpy(), minlength=len(vocabulary))
    phrases = _phrases(tokens, min_authors)
    top = shareable.group_by("topic", maintain_order=True).agg(pl.col("word", "count").head(3 * TOP_WORDS))
    documents = _documents_by_word(tokens, {word for words in top["word"].to_list() for word in words[:TOP_WORDS]})
    total = tokens["document"].n_unique()
    rows = [
        (
            topic,
            _label(dict(zip(words, counts, strict=True)), phrases.get(topic, []), frequency, names),
            _coherence([documents[word] for word in words[:TOP_WORDS]], total),
        )
        for topic, words, counts in top.iter_rows()
    ]
    return pl.DataFrame(rows, {"topic": pl.Int32, "label": pl.String, "coherence": pl.Float64}, orient="row")


def _phrases(tokens: pl.DataFrame, min_authors: int) -> dict[int, list[tuple[int, int, int]]]:
    """Each topic's commonest pairs of adjacent words, as (first, second, count)."""
    same = [pl.col(name) == pl.col(name).shift(-1) for name in ("post", "topic")]
    pairs = tokens.with_columns(second=pl.col("word").shift(-1))
    pairs = pairs.filter(*same, pl.col("place") + 1 == pl.col("place").shift(-1), pl.col("word") != pl.col("second"))
    pairs = pairs.group_by("topic", "word", "second").agg(count=pl.len(), authors=count_voices(pl.col("author")))
    pairs = pairs.filter(pl.col("authors") >= min_authors).sort("count", "word", "second", descending=True)
    phrases: dict[int, list[tuple[int, int, int]]] = {}
    for topic, first, second, count, _ in pairs.group_by("topic", maintain_order=True).head(20).iter_rows():
        phrases.setdefault(topic, []).append((first, second, count))
    return phrases


def _label(counts: dict[int, int], phrases: list[tuple[int, int, int]], frequency: np.ndarray, names: list[str]) -> str:
    """Words that are both common in the topic and particular to it, each inside its usual phrase if it has one."""
    parts: list[tuple[int, ...]] = []
    used: set[int] = set()
    for word in sorted(counts, key=lambda word: -counts[word] * np.sqrt(counts[word] / frequency[word])):
        if word in used:
            continue
        usual = (pair[:2] for pair in phrases if word in pair[:2] and 4 * pair[2] >= counts[word])
        parts.append(next((pair for pair in usual if used.isdisjoint(pair)), (word,)))
        used.update(parts[-1])
        if len(used) >= LABEL_WORDS or len(parts) == 3:
            break
    return ", ".join(" ".join(names[word] for word in part) for part in parts)


def _documents_by_word(tokens: pl.DataFrame, words: set[int]) -> dict[int, int]:
    """For each word, the documents that hold it as the bits of an integer."""
    holding = tokens.filter(pl.col("word").is_in(list(words))).group_by("word").agg("document")
    return {
        word: int.from_bytes(np.packbits(np.bincount(documents.to_numpy()) > 0, bitorder="little").tobytes(), "little")
        for word, documents in zip(holding["word"], holding["document"], strict=True)
    }


def _coherence(documents: list[int], total: int) -> float | None:
    """Mean normalised pointwise mutual information of pairs of words in documents (Bouma 2009), from -1 to 1."""
    if len(documents) < 2:
        return None
    shares = np.array([[(one & other).bit_count() for other in documents] for one in documents]) / total
    first, second = np.triu_indices(len(documents), 1)
    both = shares[first, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.log(both / (shares[first, first] * shares[second, second])) / -np.log(both)
    return float(np.select([both == 0, both == 1], [-1, 1], scores).mean())
