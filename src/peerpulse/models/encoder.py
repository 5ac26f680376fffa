"""Texts to vectors on ONNX Runtime. A text is read whole, and its vector does not depend on the others."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
from safetensors.numpy import load_file

from peerpulse.files import cached
from peerpulse.models import base
from peerpulse.models.identity import weights_digest
from peerpulse.models.wordpieces import END, START, Wordpieces, wordpieces
from peerpulse.workers import thread_count

_CUDA = "CUDAExecutionProvider"


class Encoder:
    """One graph, and the batching that feeds it.

    >>> load_encoder().encode(pl.Series(["Slept well at last."])).shape
    (1, 384)
    """

    def __init__(self, graph: Path, *, batch_tokens: int, cuda: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        # Whole batches run side by side, which keeps cores busier than sharing out each small product does.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        if cuda:
            onnxruntime.preload_dlls()
        self._session = onnxruntime.InferenceSession(
            str(graph),
            options,
            providers=[_CUDA] * cuda + ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # the fused kernel is six times slower on a CPU
        )
        self._batch_tokens = batch_tokens
        # The session keeps the memory of as many batches as ever ran at once, and several threads may call `encode`.
        self._cores = threading.Semaphore(thread_count())
        self.width: int = self._session.get_outputs()[0].shape[1]

    def encode(self, texts: pl.Series | Wordpieces, *, window: int = 126, workers: int | None = None) -> np.ndarray:
        """Return a vector per text. One of over `window` tokens is cut into equal pieces, which are averaged."""
        pieces = wordpieces(texts) if isinstance(texts, pl.Series) else texts
        sizes = np.diff(pieces.offsets)
        counts = np.maximum(1, -(-sizes // window))
        owner, first = np.repeat(np.arange(len(sizes)), counts), np.cumsum(counts) - counts
        place = np.arange(len(owner)) - first[owner]
        starts, ends = (pieces.offsets[owner] + (place + i) * sizes[owner] // counts[owner] for i in (0, 1))
        vectors = np.empty((len(owner), self.width), np.float32)

        def run(rows: np.ndarray) -> None:
            ids = np.empty((len(rows), ends[rows[0]] - starts[rows[0]] + 2), np.int32)
            ids[:, 0], ids[:, -1] = START, END
            ids[:, 1:-1] = pieces.ids[starts[rows, None] + np.arange(ids.shape[1] - 2)]
            with self._cores:
                vectors[rows] = self._session.run(None, {"ids": ids})[0]

        with ThreadPoolExecutor(thread_count(workers)) as pool:
            list(pool.map(run, self._batches(ends - starts)))
        result = vectors[first]
        for text in np.flatnonzero(counts > 1):
            result[text] = vectors[first[text] : first[text] + counts[text]].sum(axis=0) / np.float32(counts[text])
        return result

    def _batches(self, lengths: np.ndarray) -> Iterator[np.ndarray]:
        order = np.argsort(-lengths, kind="stable")
        for same in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1) if len(order) else []:
            yield from np.array_split(
                same, min(len(same), -(-len(same) * (lengths[same[0]] + 2) // self._batch_tokens))
            )


@cache
def load_encoder(adapter: Path | None = None, *, quantised: bool | None = None) -> Encoder:
    """The base model, with an adapter merged in if one is given: int8 on a CPU, float32 where CUDA is installed."""

    def build(*, quantised: bool) -> bytes:
        from peerpulse.models.graphs import encoder_graph, merge_adapter

        weights = merge_adapter(load_file(base.base_file("model.safetensors")), load_file(adapter) if adapter else {})
        return encoder_graph(weights, quantised=quantised)

    return load_for_device(weights_digest(adapter), build, quantised=quantised)


def load_for_device(name: str, build: Callable[..., bytes], *, quantised: bool | None = None) -> Encoder:
    """Cache and load the graph that `build(quantised=...)` makes, in the precision that suits this machine."""
    cuda = _CUDA in onnxruntime.get_available_providers()
    int8 = not cuda if quantised is None else quantised
    graph = cached(f"{'int8' if int8 else 'float32'}-{name}.onnx", lambda: build(quantised=int8))
    return Encoder(graph, batch_tokens=768 if int8 else 32_768, cuda=cuda and not int8)


@cache
def load_student(weights: Path) -> Encoder:
    def build() -> bytes:
        from peerpulse.models.graphs import student_graph

        return student_graph(load_file(weights))

    return Encoder(cached(f"student-{weights_digest(weights)}.onnx", build), batch_tokens=2048)
