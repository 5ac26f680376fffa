"""ONNX graphs of the encoder and of its static student, built from plain weight arrays.

Both take `ids`, a batch of equally long token sequences, and give one vector for each. With no padding there is no
mask, and nothing that is computed for one sequence depends on another.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

Weights = Mapping[str, np.ndarray]

LAYERS, HEADS, WIDTH = 6, 12, 384
_CONTRIB = "com.microsoft"
# Seven bits: without VNNI, x86 adds pairs of 8-bit products in 16 bits, which full-range weights can overflow.
_WEIGHT_RANGE = 63


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __call__(self, kind: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        """Add a node, whose inputs are earlier outputs or constants, and return the name of its output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"v{len(self._nodes)}"], **attributes))
        return f"v{len(self._nodes) - 1}"

    def _constant(self, value: np.ndarray | np.generic) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self._constants)}"))
        return f"c{len(self._constants) - 1}"

    def serialise(self, output: str, width: int) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "peerpulse",
            [helper.make_tensor_value_info("ids", TensorProto.INT32, ["batch", "length"])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["batch", width])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()


def merge_adapter(base: Weights, adapter: Weights) -> dict[str, np.ndarray]:
    """Add each low-rank update (`NAME.up @ NAME.down`) to its matrix; the adapter's other arrays replace the base's."""
    merged = {name: adapter.get(name, weight).astype(np.float32) for name, weight in base.items()}
    for name in (name.removesuffix(".up") for name in adapter if name.endswith(".up")):
        merged[f"{name}.weight"] += adapter[f"{name}.up"].astype(float) @ adapter[f"{name}.down"].astype(float)
    return merged


def encoder_graph(weights: Weights, *, quantised: bool) -> bytes:
    """BERT with mean pooling. Between attention steps, the tokens of a batch are the rows of one matrix."""
    op = _Graph()

    def linear(rows: str, *names: str) -> list[str]:
        layers = [(weights[f"{name}.weight"].T, weights[f"{name}.bias"]) for name in names]
        products = _integer_products if quantised else _float_products
        return [op("Add", y, b) for y, (_, b) in zip(products(op, rows, [w for w, _ in layers]), layers, strict=True)]

    def add_and_normalise(a: str, b: str, name: str) -> str:
        return op(
            "LayerNormalization", op("Add", a, b), *(weights[f"{name}.{n}"] for n in ("weight", "bias")), epsilon=1e-12
        )

    places = weights["embeddings.position_embeddings.weight"] + weights["embeddings.token_type_embeddings.weight"][0]
    words = op("Gather", weights["embeddings.word_embeddings.weight"].astype(np.float16), "ids")
    x = add_and_normalise(
        op("Cast", words, to=TensorProto.FLOAT),
        op("Slice", places, np.array([0]), op("Shape", "ids", start=1)),
        "embeddings.LayerNorm",
    )
    as_sequences, as_rows = op("Shape", x), np.array([-1, WIDTH])
    x = op("Reshape", x, as_rows)
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        projections = linear(x, *(f"{layer}.attention.self.{name}" for name in ("query", "key", "value")))
        sequences = [op("Reshape", rows, as_sequences) for rows in projections]
        context = op("Reshape", op("MultiHeadAttention", *sequences, num_heads=HEADS, domain=_CONTRIB), as_rows)
        (attended,) = linear(context, f"{layer}.attention.output.dense")
        x = add_and_normalise(attended, x, f"{layer}.attention.output.LayerNorm")
        (wide,) = linear(x, f"{layer}.intermediate.dense")
        (narrow,) = linear(op("Gelu", wide, domain=_CONTRIB), f"{layer}.output.dense")
        x = add_and_normalise(narrow, x, f"{layer}.output.LayerNorm")
    # Not ReduceMean, which adds in another order for a batch of one.
    by_feature = op("Transpose", op("Reshape", x, as_sequences), perm=[0, 2, 1])
    return op.serialise(op("Flatten", op("GlobalAveragePool", by_feature)), WIDTH)


def _float_products(op: _Graph, rows: str, matrices: list[np.ndarray]) -> list[str]:
    return [op("MatMul", rows, matrix) for matrix in matrices]


def _integer_products(op: _Graph, rows: str, matrices: list[np.ndarray]) -> list[str]:
    """Multiply in int8 with a scale per token. The runtime's own scale per batch would let neighbours change a text."""
    peak = op("ReduceMax", op("Abs", rows), axes=[1])
    step, zero = np.float32(1 / 127), np.uint8(128)
    integers = op("QuantizeLinear", op("Mul", rows, op("Reciprocal", op("Max", peak, np.float32(1e-9)))), step, zero)
    products = []
    for matrix in matrices:
        scale = np.abs(matrix).max(axis=0) / np.float32(_WEIGHT_RANGE)
        rounded = np.round(matrix / scale).astype(np.int8)
        products.append(
            op("Mul", op("MatMulIntegerToFloat", integers, rounded, step, scale, zero, domain=_CONTRIB), peak)
        )
    return products


def student_graph(weights: Weights) -> bytes:
    """A fixed vector per token and one convolution, which is what sees negation; then the mean and the maximum."""
    op = _Graph()
    table = weights["tokens"].astype(np.float32) * weights["token_scale"]
    kernel, bias = (weights[f"filters.{name}"].astype(np.float32) for name in ("weight", "bias"))
    vectors = op("Transpose", op("Gather", table, "ids"), perm=[0, 2, 1])
    found = op("Relu", op("Conv", vectors, kernel, bias, pads=[kernel.shape[2] // 2] * 2))
    pooled = [op(kind, found, axes=[2], keepdims=0) for kind in ("ReduceMean", "ReduceMax")]
    return op.serialise(op("Concat", *pooled, axis=1), 2 * len(kernel))
