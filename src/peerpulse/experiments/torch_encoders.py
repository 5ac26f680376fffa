"""Transformer encoders in PyTorch: MiniLM from the files that the product already has, or any other by name."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file
from tokenizers import Tokenizer

from peerpulse.errors import PeerpulseError
from peerpulse.models import base

_MINILM = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 1536}
_TEXTS_AT_ONCE = 16


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def load_transformer(name: str) -> tuple[Any, Tokenizer]:
    """`name` is "minilm", a model on the hub, or a folder. Only safetensors are read, and no remote code is run."""
    if name == "minilm":
        encoder = transformers.BertModel(transformers.BertConfig.from_dict(_MINILM))
        weights = load_file(base.base_file("model.safetensors"))
        encoder.load_state_dict({key: weights[key] for key in encoder.state_dict()})
        return encoder, Tokenizer.from_file(str(base.base_file("tokenizer.json")))
    try:
        encoder = transformers.AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False)
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise PeerpulseError(
            f"Could not load the model {name!r} ({type(error).__name__}). Give `model` a name on the Hugging Face hub,"
            " or a folder, with safetensors weights."
        ) from error
    return encoder.float(), tokenizer.backend_tokenizer


def encodings(encoder: Any, tokenizer: Tokenizer, texts: list[str], length: int) -> list[Any]:
    """Each text's first `length` tokens, marks included. The rest is in `overflowing`."""
    # RoBERTa's positions start at 2.
    if not 3 <= length <= (most := min(512, encoder.config.max_position_embeddings)):
        raise PeerpulseError(f"This model reads 3 to {most} tokens, not {length}. Change `length`.")
    tokenizer.no_padding()
    tokenizer.enable_truncation(length)
    return tokenizer.encode_batch(texts)


def padded(rows: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Rows of ids or of vectors as one batch, and which places are filled. An empty row has one place, of zeros."""
    lengths = np.maximum(1, [len(row) for row in rows])
    batch = np.zeros((len(rows), lengths.max(), *rows[0].shape[1:]), np.float32 if rows[0].ndim > 1 else np.int64)
    for place, row in enumerate(rows):
        batch[place, : len(row)] = row
    filled = np.arange(batch.shape[1]) < lengths[:, None]
    return torch.from_numpy(batch).to(device()), torch.from_numpy(filled).to(device())


def token_vectors(encoder: Any, pieces: list[Any]) -> Iterator[tuple[int, np.ndarray]]:
    """Each encoding's position and its tokens' vectors, shortest first so that little is padding."""
    order = np.argsort([len(piece.ids) for piece in pieces], kind="stable")
    encoder.to(device()).eval()
    for start in range(0, len(order), _TEXTS_AT_ONCE):
        rows = order[start : start + _TEXTS_AT_ONCE]
        ids, filled = padded([np.array(pieces[row].ids) for row in rows])
        with torch.inference_mode():
            states = encoder(input_ids=ids, attention_mask=filled.long()).last_hidden_state.cpu().numpy()
        yield from ((row, state[: len(pieces[row].ids)]) for row, state in zip(rows, states, strict=True))
