"""Reposts and near-duplicates, by MinHash over pairs of adjacent words (Broder 1997)."""

import zlib

import numpy as np
import polars as pl

HASHES = 24
AGREEMENT = 0.55  # the share of word pairs in common that makes a copy


def stable_hash(values: pl.Series) -> pl.Series:
    """A 32-bit hash that, unlike Polars' own, is the same in every version. Nulls stay null."""
    values = values.cast(pl.String)
    distinct = values.drop_nulls().unique()
    hashes = pl.Series([zlib.crc32(value.encode()) for value in distinct.to_list()], dtype=pl.UInt32)
    table = pl.DataFrame({"value": distinct, "hash": hashes})
    return values.to_frame("value").join(table, on="value", how="left", maintain_order="left")["hash"]


def find_copies(tokens: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """For each list of tokens: whether it repeats an earlier one, and a fingerprint that its copies tend to share."""
    lengths = tokens.list.len().to_numpy().astype(np.int64)
    copies, fingerprints = np.zeros(len(tokens), bool), np.zeros(len(tokens), np.uint32)
    worded = np.flatnonzero(lengths)
    if not len(worded):
        return copies, fingerprints
    words = stable_hash(tokens.gather(worded).explode()).to_numpy()
    starts = (lengths.cumsum() - lengths)[worded]
    before = np.roll(words, 1)
    before[starts] = 0
    pairs = before * np.uint32(0x9E3779B1) + words
    signatures = np.empty((len(worded), HASHES), np.uint32)
    for column in range(HASHES):
        pairs ^= pairs >> 15
        pairs *= np.uint32(0x85EBCA6B)
        signatures[:, column] = np.minimum.reduceat(pairs, starts)
    for band in signatures.view(np.uint64).T:
        _, first, bucket = np.unique(band, return_index=True, return_inverse=True)
        later = np.flatnonzero(first[bucket] != np.arange(len(band)))
        agreement = (signatures[later] == signatures[first[bucket[later]]]).mean(axis=1)
        copies[worded[later[agreement >= AGREEMENT]]] = True
    fingerprints[worded] = signatures[:, :4].sum(axis=1, dtype=np.uint32)
    return copies, fingerprints
