"""The base encoder read at two depths in one pass: its last layer for subject matter, and a middle one for manner.

The last layer was trained to match paraphrases, and has let go of much of the tone, person and tense that codebooks
ask about. The feed-forward units of the fourth layer still respond to those.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from peerpulse.files import cached
from peerpulse.models import base
from peerpulse.models.encoder import Encoder, load_for_device
from peerpulse.models.identity import weights_digest
from peerpulse.models.wordpieces import Wordpieces

_LAYER, _WIDTH, _UNITS = 4, 384, 1536
#: The columns of a vector: the encoder's usual output, then each unit's mean and its maximum over the tokens.
MEANING, USUAL, PEAK = slice(0, _WIDTH), slice(_WIDTH, _WIDTH + _UNITS), slice(_WIDTH + _UNITS, _WIDTH + 2 * _UNITS)
WINDOW = 254
_MOST_KNOWN = 30_000  # texts, at 14 kB each
_known: ContextVar[dict[bytes, np.ndarray] | None] = ContextVar("known", default=None)


@cache
def load_deep_encoder() -> Encoder:
    return load_for_device(f"layer{_LAYER}-{weights_digest(None)}", _graph)


def deep_vectors(pieces: Wordpieces) -> np.ndarray:
    if (known := _known.get()) is None or len(pieces.offsets) < 2:
        return load_deep_encoder().encode(pieces, window=WINDOW)
    texts = [ids.tobytes() for ids in np.split(pieces.ids, pieces.offsets[1:-1])]
    new = {text: np.frombuffer(text, pieces.ids.dtype) for text in texts if text not in known}
    offsets = np.cumsum([0, *map(len, new.values())])
    vectors = load_deep_encoder().encode(
        Wordpieces(np.concatenate([pieces.ids[:0], *new.values()]), offsets), window=WINDOW
    )
    found = dict(zip(new, vectors, strict=True))
    if len(known) < _MOST_KNOWN:
        known |= found
    return np.stack([found[text] if text in found else known[text] for text in texts])


@contextmanager
def encoding_once() -> Iterator[None]:
    """Within the block a text is encoded only once, however many folds it is trained and tested in."""
    token = _known.set({})
    try:
        yield
    finally:
        _known.reset(token)


@cache
def input_vectors() -> np.ndarray:
    """The encoder's own vector for each wordpiece, centred and of length one."""

    def make() -> bytes:
        table = load_file(base.base_file("model.safetensors"))["embeddings.word_embeddings.weight"]
        table = table - table.mean(axis=0)
        return (table / np.linalg.norm(table, axis=1, keepdims=True)).astype("<f2").tobytes()

    path = cached(f"wordpieces-{base.REVISION}.f16", make)
    return np.fromfile(path, "<f2").reshape(-1, _WIDTH).astype(np.float32)


def _graph(*, quantised: bool) -> bytes:
    import onnx

    from peerpulse.models.graphs import encoder_graph

    model = onnx.load_from_string(encoder_graph(load_file(base.base_file("model.safetensors")), quantised=quantised))
    graph = model.graph

    def op(kind: str, *inputs: str, **attributes: Any) -> str:
        graph.node.append(onnx.helper.make_node(kind, inputs, [f"deep{len(graph.node)}"], **attributes))
        return graph.node[-1].output[0]

    units = [node.output[0] for node in graph.node if node.op_type == "Gelu"][_LAYER - 1]
    sequences = op("Reshape", units, op("Concat", op("Shape", "ids"), op("Constant", value_ints=[_UNITS]), axis=0))
    pooled = [op(kind, sequences, axes=[1], keepdims=0) for kind in ("ReduceMean", "ReduceMax")]
    joined = op("Concat", graph.output.pop().name, *pooled, axis=1)
    graph.output.append(onnx.helper.make_tensor_value_info(joined, onnx.TensorProto.FLOAT, ["batch", PEAK.stop]))
    return model.SerializeToString()
