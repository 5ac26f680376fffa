"""Find the longest listed phrases in a run of tokens, with a trie that is walked for all tokens at once."""

import numpy as np
import polars as pl


class Phrases:
    """`keys` are distinct phrases, their words joined by spaces."""

    def __init__(self, keys: pl.Series) -> None:
        split = keys.str.split(" ")
        flat = split.explode()
        self.words = flat.unique().sort()
        self._numbering = pl.Enum(self.words)
        numbers, lengths = self.number(flat), split.list.len().to_numpy().astype(np.int64)
        first = np.cumsum(lengths) - lengths
        # A level holds its edges, sorted, and the phrase that ends at each. An edge's place is the node it leads to.
        self._levels: list[tuple[np.ndarray, np.ndarray]] = []
        phrase, node = np.arange(len(keys)), np.zeros(len(keys), np.int64)
        while len(phrase):
            depth = len(self._levels)
            edges, node = np.unique(self._edge(node, numbers[first[phrase] + depth]), return_inverse=True)
            ending, done = np.full(len(edges), -1), lengths[phrase] == depth + 1
            ending[node[done]] = phrase[done]
            self._levels.append((edges, ending))
            phrase, node = phrase[~done], node[~done]

    def number(self, words: pl.Series) -> np.ndarray:
        """Each word's place in `words`, or -1."""
        return words.cast(self._numbering, strict=False).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()

    def find(self, numbers: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first token, last token and phrase of every match, overlapping or not. None crosses rows."""
        numbers, row = np.append(numbers, -1), np.append(row, -1)
        first = np.flatnonzero(numbers >= 0)
        node, found = np.zeros(len(first), np.int64), []
        for depth, (edges, ending) in enumerate(self._levels):
            word = numbers[first + depth]
            wanted = self._edge(node, word)
            node = np.minimum(np.searchsorted(edges, wanted), len(edges) - 1)
            alive = (edges[node] == wanted) & (word >= 0) & (row[first + depth] == row[first])
            first, node = first[alive], node[alive]
            ends = ending[node] >= 0
            found.append(np.stack([first[ends], first[ends] + depth, ending[node[ends]]]))
        first, last, phrase = np.hstack(found)
        return first, last, phrase

    def _edge(self, node: np.ndarray, word: np.ndarray) -> np.ndarray:
        return node * len(self.words) + word


def longest(first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The matches to keep, in order: from the left, the longest that overlaps none already kept."""
    order = np.lexsort((-last, first))
    kept, reached = [], -1
    for match, start, end in zip(order.tolist(), first[order].tolist(), last[order].tolist(), strict=True):
        if start > reached:
            kept.append(match)
            reached = end
    return np.array(kept, np.int64)
