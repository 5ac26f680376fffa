"""Pretrained word vectors: word2vec's binary and text formats, GloVe's text, and fastText's `.vec` and `.bin`."""

import gzip
import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.extra import require

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def file_stamp(file: str) -> str:
    """These files run to gigabytes, so one is known by its size and its first megabyte."""
    path = Path(file).expanduser()
    if not path.is_file():
        raise PeerpulseError(f"{file} does not exist. Give `file` the path of word2vec, GloVe or fastText vectors.")
    with path.open("rb") as content:
        return f"{path.stat().st_size} {hashlib.sha256(content.read(2**20)).hexdigest()}"


def read_vectors(file: str) -> Any:
    """gensim's `KeyedVectors`."""
    require("Reading word vectors", "gensim")
    return _read(Path(file).expanduser().absolute(), file_stamp(file))


@lru_cache(1)
def _read(path: Path, stamp: str) -> Any:
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as content:
            first = content.readline(2**16)
        if first.startswith(_FASTTEXT_MAGIC):
            return load_facebook_vectors(str(path))
        headed = len(first.split()) == 2 and all(number.isdigit() for number in first.split())
        vectors = KeyedVectors.load_word2vec_format(str(path), binary=".bin" in path.suffixes, no_header=not headed)
    except (ValueError, EOFError, TypeError, AssertionError, NotImplementedError, gzip.BadGzipFile):
        vectors = None
    if not vectors or not vectors.vector_size:
        raise PeerpulseError(f"{path} is not a whole file of word2vec, GloVe or fastText vectors. Download it again.")
    return vectors
