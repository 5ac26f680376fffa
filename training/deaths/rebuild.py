"""Rebuild the death model's weights: `cd training && python -m deaths.rebuild OPEN_DATA_FOLDER`."""

import argparse
import random
from pathlib import Path

import fitting
import networks
import numpy as np
import polars as pl
import torch
from safetensors.numpy import save_file
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from deaths import material
from peerpulse.deaths.identity import READER, READINGS, SCREEN, WEIGHTS
from peerpulse.deaths.passages import model_text
from peerpulse.models.base import REPOSITORY, REVISION

# Confusing a death with its absence costs more than confusing two kinds of either.
_DEAD = torch.tensor([reading in ("died", "remembered") for reading in READINGS])


def loss(logits: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """Minus the log probability of the right readings, plus that of the right side of life and death."""
    same_side = _DEAD.to(right.device) == right[:, _DEAD].any(1, keepdim=True)
    logs = logits.log_softmax(1)
    return -sum(logs.masked_fill(~allowed, -1e4).logsumexp(1) for allowed in (right, same_side)).mean()


def encoded(rows: list[material.Row]) -> tuple[fitting.Tokens, np.ndarray]:
    texts = model_text(pl.Series([text for text, _ in rows])).to_list()
    return fitting.Tokens.of(texts, REPOSITORY), np.array([[each in right for each in READINGS] for _, right in rows])


def train(network: torch.nn.Module, passes: list[list[material.Row]], rate: float, batch: int) -> None:
    tokens, targets = encoded([row for rows in passes for row in rows])
    epochs = np.split(np.arange(len(targets)), np.cumsum([len(rows) for rows in passes])[:-1])
    fitting.fit(network, tokens, targets, epochs, rate=rate, batch=batch, loss=loss)


def save(network: torch.nn.Module, arrays: dict[str, np.ndarray], held_back: pl.DataFrame, path: Path) -> None:
    """Divide the head by the temperature that best fits the held-back examples (Guo et al. 2017)."""
    tokens, right = encoded([(material.masked(text), (reading,)) for text, reading, _ in held_back.rows()])
    logits = fitting.predict(network, tokens, np.arange(len(right)))
    temperature = minimize_scalar(lambda t: -log_softmax(logits / t, axis=1)[right].mean(), bounds=(0.5, 4)).x
    dead = _DEAD.numpy()
    agreed = (np.exp(log_softmax(logits / temperature, axis=1))[:, dead].sum(1) > 0.5) == right[:, dead].any(1)
    print(f"{path.name}: dead or not, {agreed.mean():.3f} of {len(right)} held back; temperature {temperature:.2f}")
    head = {f"head.{name}": (value / temperature).numpy() for name, value in network.heads.state_dict().items()}
    save_file(arrays | head, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with GoEmotions, PsyTAR, NHS comments and OffMyChest")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--only", choices=["reader", "screen"])
    parser.add_argument("--passes", type=int, default=6, help="over the examples, for the reader")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    open_data, examples = material.OpenData(options.data), material.examples()
    written, held_back = examples.filter(~pl.col("held_back")), examples.filter("held_back")

    def passes(count: int, negatives: int) -> list[list[material.Row]]:
        return [material.one_pass(written, open_data, negatives, random.Random(seed)) for seed in range(count)]

    reader = networks.Transformer(REPOSITORY, rank=8, outputs=len(READINGS), revision=REVISION)
    if options.only != "screen":
        train(reader, passes(options.passes, 500), rate=1.5e-3, batch=24)
        save(reader, reader.arrays(), held_back, options.out / READER)
    if options.only != "reader":
        screen = networks.Student(reader.body.embeddings.word_embeddings.weight.detach(), width=16, filters=96)
        screen.heads = torch.nn.Linear(screen.heads.in_features, len(READINGS))
        train(screen, passes(12, 4000), rate=4e-3, batch=64)
        arrays = screen.arrays()
        save(
            screen, arrays | {"token_scale": arrays["token_scale"].astype(np.float16)}, held_back, options.out / SCREEN
        )


if __name__ == "__main__":
    main()
