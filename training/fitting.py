"""The one training loop, for hard or soft targets with gaps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from transformers import AutoTokenizer

from peerpulse.models.identity import HEADS, THEMES

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_SIZES = [*map(len, HEADS.values()), len(THEMES)]


@dataclass(frozen=True)
class Tokens:
    ids: list[list[int]]
    padding: int
    hidden: int

    @classmethod
    def of(cls, texts: list[str], repository: str) -> "Tokens":
        tokenizer = AutoTokenizer.from_pretrained(repository)
        ids = tokenizer(texts, truncation=True, max_length=128)["input_ids"]
        return cls(ids, tokenizer.pad_token_id, tokenizer.mask_token_id)

    def batches(self, rows: np.ndarray, size: int) -> list[np.ndarray]:
        """Rows of like length together, so that little is spent on padding."""
        ordered = rows[np.argsort([len(self.ids[row]) for row in rows], kind="stable")]
        return np.array_split(ordered, -(-len(rows) // size))

    def tensors(self, rows: np.ndarray, hide: float = 0.0) -> tuple[Tensor, Tensor]:
        ids = nn.utils.rnn.pad_sequence([torch.tensor(self.ids[row]) for row in rows], True, self.padding)
        mask = ids != self.padding
        ids[:, 1:-1][(torch.rand(ids.shape) < hide)[:, 1:-1] & mask[:, 2:]] = self.hidden
        return ids.to(DEVICE), mask.to(DEVICE)


def _heads(values: Tensor) -> Iterator[Tensor]:
    return iter(values.split(_SIZES, dim=1))


def four_head_loss(logits: Tensor, targets: Tensor) -> Tensor:
    *choices, themes = _heads(logits)
    *wanted, flags = _heads(targets)
    chosen = sum(
        -weight * (want.nan_to_num() * got.log_softmax(1)).sum()
        for weight, got, want in zip((1.0, 1.0, 0.6), choices, wanted, strict=True)
    )
    each = nn.functional.binary_cross_entropy_with_logits(themes, flags.nan_to_num(), reduction="none")
    return (chosen + 0.5 * (each * ~flags.isnan()).sum()) / len(logits)


def probabilities(logits: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    *choices, themes = _heads(torch.from_numpy(logits) / temperature)
    return torch.cat([*(head.softmax(1) for head in choices), themes.sigmoid()], dim=1).numpy()


def fit(
    network: nn.Module,
    tokens: Tokens,
    targets: np.ndarray,
    epochs: Sequence[np.ndarray],
    *,
    rate: float,
    batch: int = 32,
    loss: Callable[[Tensor, Tensor], Tensor] = four_head_loss,
) -> None:
    """Train on the rows that each of `epochs` lists, with a learning rate that rises briefly and then falls to zero."""
    rng = np.random.default_rng(0)
    steps = []
    for rows in epochs:
        batches = tokens.batches(rng.permutation(rows), batch)
        steps += [batches[i] for i in rng.permutation(len(batches))]
    trained = [value for value in network.to(DEVICE).train().parameters() if value.requires_grad]
    optimiser = torch.optim.AdamW(trained, rate, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda i: min((i + 1) / 80, 1 - i / len(steps)))
    for rows in track(steps, "Training"):
        with torch.autocast(DEVICE, torch.bfloat16):
            logits = network(*tokens.tensors(rows, hide=0.04))
        loss(logits.float(), torch.from_numpy(targets[rows]).to(DEVICE)).backward()
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    network.cpu().eval()


@torch.no_grad()
def predict(network: nn.Module, tokens: Tokens, rows: np.ndarray) -> np.ndarray:
    """Logits for every row of `tokens`, NaN outside `rows`."""
    logits = np.full((len(tokens.ids), network.heads.out_features), np.nan, np.float32)
    network.to(DEVICE).eval()
    with torch.autocast(DEVICE, torch.bfloat16):
        for some in track(tokens.batches(rows, 64), "Labelling"):
            logits[some] = network(*tokens.tensors(some)).float().cpu().numpy()
    network.cpu()
    return logits
