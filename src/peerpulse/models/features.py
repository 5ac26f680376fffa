"""What the classifier sees of a text: counts of wordpieces, pairs and letter runs, and the encoder's vectors."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from peerpulse.models.depths import MEANING, PEAK, USUAL, deep_vectors
from peerpulse.models.wordpieces import VOCABULARY_SIZE, wordpieces
from peerpulse.progress import Progress
from peerpulse.text.normalise import Normaliser

Block = Any  # an array or a sparse array, with a row per text
Arrays = Mapping[str, np.ndarray]

STATIC = ("words", "pairs")  # these need no encoder
_HASH_BITS = 20
_SIZES = {"words": VOCABULARY_SIZE, "pairs": 2**_HASH_BITS, "letters": 2**_HASH_BITS}
# Every wordpiece is kept, since the student knows an unseen one by its vector.
_FEWEST_TEXTS = {"words": 0, "pairs": 2, "letters": 2}
_DEPTHS = {"meaning": MEANING, "usual": USUAL, "peak": PEAK}
# A post's title and first words say most about it: the first wordpiece counts five times, and the bonus fades.
_LEAD_BONUS, _LEAD_TOKENS = 4, 16
_MARKS = list('.,?!()/-":')
_SHARPNESS = 1.5
_TEXTS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Described:
    """Texts as raw `blocks`, before anything is fitted. A row depends on its own text alone."""

    blocks: dict[str, Block]

    def __len__(self) -> int:
        return self.blocks["words"].shape[0]

    def __getitem__(self, rows: np.ndarray | slice) -> "Described":
        return Described({name: block[rows] for name, block in self.blocks.items()})

    @classmethod
    def join(cls, parts: list["Described"]) -> "Described":
        stacks: dict[bool, Callable[[Any], Block]] = {True: sparse.vstack, False: np.vstack}
        return cls({name: stacks[name in _SIZES]([part.blocks[name] for part in parts]) for name in parts[0].blocks})


def describe(texts: pl.Series, *, static: bool = False) -> Described:
    """With `static`, only the blocks that need no encoder."""
    normalised = Normaliser("model")(texts).str.to_lowercase()
    # The tokeniser would fold case and part these marks itself. Doing so first leaves it far fewer distinct words.
    pieces = wordpieces(normalised.str.replace_many(_MARKS, [f" {mark} " for mark in _MARKS]))
    row = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(pieces.offsets))
    place, ids = np.arange(len(row)) - pieces.offsets[row], pieces.ids.astype(np.uint32)
    lead = 1 + _LEAD_BONUS * np.exp(-np.minimum(place, 1_000).astype(np.float32) / _LEAD_TOKENS)
    pairs, follows = _hashed(np.roll(ids, 1) << 16 | ids), place > 0
    blocks = {
        "words": _counts("words", len(texts), row, ids, lead),
        "pairs": _counts("pairs", len(texts), row[follows], pairs[follows]),
    }
    if static:
        return Described(blocks)
    vectors = deep_vectors(pieces)
    return Described(blocks | {"letters": _letters(normalised)} | {k: vectors[:, v] for k, v in _DEPTHS.items()})


def describe_all(texts: pl.Series, progress: Progress) -> Described:
    parts = []
    with progress.task("Encoding", len(texts)) as advance:
        for start in range(0, max(1, len(texts)), _TEXTS_AT_ONCE):
            parts.append(describe(texts.slice(start, _TEXTS_AT_ONCE)))
            advance(len(parts[-1]))
    return Described.join(parts)


def fit_scales(texts: Described) -> dict[str, np.ndarray]:
    """What is learnt without labels: the terms in use with their inverse document frequencies, and the centres."""
    scales = {f"{name}.centre": texts.blocks[name].mean(axis=0) for name in _DEPTHS}
    for name, size in _SIZES.items():
        frequency = np.bincount(texts.blocks[name].indices, minlength=size)
        kept = np.flatnonzero(frequency >= _FEWEST_TEXTS[name])
        scales[f"{name}.kept"] = kept.astype(np.int32)
        scales[f"{name}.idf"] = (1 + np.log((1 + len(texts)) / (1 + frequency[kept]))).astype(np.float32)
    return scales


def scaled(texts: Described, scales: Arrays, names: Iterable[str] | None = None) -> dict[str, Block]:
    """Blocks whose rows have length one: TF-IDF for counts, and centred vectors."""
    return {
        name: _tf_idf(texts.blocks[name], scales[f"{name}.kept"], scales[f"{name}.idf"])
        if name in _SIZES
        else unit_rows(texts.blocks[name] - scales[f"{name}.centre"])
        for name in names or texts.blocks
    }


def nearness(meaning: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The Gaussian kernel of unit vectors, scaled so that it falls by 1 from the same text to an unrelated one."""
    return np.exp(_SHARPNESS * (meaning @ landmarks.T - 1)) / float(1 - np.exp(-_SHARPNESS))


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


def _hashed(keys: np.ndarray) -> np.ndarray:
    """Knuth's multiplicative hash of 32-bit keys."""
    return keys * np.uint32(2_654_435_761) >> (32 - _HASH_BITS)


def _counts(name: str, texts: int, rows: np.ndarray, terms: np.ndarray, amounts: np.ndarray | None = None) -> Block:
    amounts = np.ones(len(rows), np.float32) if amounts is None else amounts
    counts = sparse.csr_array((amounts, (rows, terms.astype(np.int32))), shape=(texts, _SIZES[name]))
    counts.data = 1 + np.log(counts.data)
    return counts


def _letters(texts: pl.Series) -> Block:
    """Runs of four bytes within a word or at its edge. They see through misspellings."""
    padded = " " + texts + " "
    data = np.frombuffer(("".join(padded.to_list()) + "   ").encode(), np.uint8).astype(np.uint32)
    row = np.repeat(np.arange(len(texts), dtype=np.int32), padded.str.len_bytes().to_numpy())
    a, b, c, d = (data[shift : shift + len(row)] for shift in range(4))
    # A run from one text into the next has a space in its middle, so it is left out too.
    within = (b != ord(" ")) & (c != ord(" "))
    return _counts("letters", len(texts), row[within], _hashed((a << 24 | b << 16 | c << 8 | d)[within]))


def _tf_idf(counts: Block, kept: np.ndarray, idf: np.ndarray) -> Block:
    weighted = counts[:, kept]
    weighted.data *= idf[weighted.indices]
    squares = sparse.csr_array((weighted.data**2, weighted.indices, weighted.indptr), shape=weighted.shape)
    weighted.data /= np.repeat(np.sqrt(squares @ np.ones(len(kept), np.float32)), np.diff(weighted.indptr))
    return weighted
