"""Texts as the base model's token ids."""

from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
import polars as pl
from tokenizers import Tokenizer

from peerpulse.files import cached
from peerpulse.models import base

VOCABULARY_SIZE = 30_522
START, END = 101, 102


@dataclass(frozen=True)
class Wordpieces:
    """The ids of many texts, end to end: text `i` is `ids[offsets[i]:offsets[i + 1]]`, with no start or end mark."""

    ids: np.ndarray
    offsets: np.ndarray


@cache
def tokenizer() -> Tokenizer:
    path = cached(f"tokenizer-{base.REVISION}.json", lambda: base.base_file("tokenizer.json").read_bytes())
    loaded = Tokenizer.from_file(str(path))
    loaded.no_padding()
    loaded.no_truncation()
    return loaded


def wordpieces(texts: pl.Series) -> Wordpieces:
    """Tokenise whole texts. No piece crosses a space, so each distinct word is tokenised only once."""
    by_text = texts.fill_null("").str.split(" ")
    words = by_text.explode().fill_null("")
    distinct = words.unique()
    pieces = [each.ids for each in tokenizer().encode_batch_fast(distinct.to_list(), add_special_tokens=False)]
    flat = np.fromiter(chain.from_iterable(pieces), np.int32)
    sizes = np.fromiter(map(len, pieces), np.int64, len(pieces))

    which = words.replace_strict(distinct, np.arange(len(distinct)), return_dtype=pl.Int64).to_numpy().astype(int)
    word_offsets = _offsets(sizes[which])
    shift = np.repeat(_offsets(sizes)[which] - word_offsets[:-1], sizes[which])
    return Wordpieces(flat[shift + np.arange(len(shift))], word_offsets[_offsets(by_text.list.len().to_numpy())])


def _offsets(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
