"""The networks, and the one loop that trains them. A network takes a padded batch and which places are filled."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.torch_encoders import device, padded
from peerpulse.stats.folds import Fold


class Convolutional(nn.Module):
    def __init__(self, width: int, classes: int, units: int, depth: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv1d(units if layer else width, units, 3, padding=1) for layer in range(depth))
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(units, classes))

    def forward(self, batch: Tensor, filled: Tensor) -> Tensor:
        signal, mask = batch.transpose(1, 2), filled[:, None].float()
        for layer in self.layers:
            # Padding is zeroed after each layer, or a text's result would depend on the longest in its batch.
            signal, mask = (nn.functional.max_pool1d(x, 2, ceil_mode=True) for x in (layer(signal).relu() * mask, mask))
        return self.head(signal.amax(dim=2))


class Recurrent(nn.Module):
    def __init__(self, width: int, classes: int, units: int, depth: int, dropout: float, ways: int) -> None:
        super().__init__()
        between = dropout if depth > 1 else 0
        self.lstm = nn.LSTM(width, units, depth, batch_first=True, dropout=between, bidirectional=ways == 2)
        self.head, self.ways = nn.Sequential(nn.Dropout(dropout), nn.Linear(ways * units, classes)), ways

    def forward(self, batch: Tensor, filled: Tensor) -> Tensor:
        packed = nn.utils.rnn.pack_padded_sequence(batch, filled.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        _, (last, _) = self.lstm(packed)
        return self.head(torch.cat(list(last[-self.ways :]), dim=1))


class Tuned(nn.Module):
    """The mean of an encoder's token vectors, under a linear head."""

    def __init__(self, encoder: Any, classes: int, dropout: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(encoder.config.hidden_size, classes))

    def forward(self, batch: Tensor, filled: Tensor) -> Tensor:
        states = self.encoder(input_ids=batch, attention_mask=filled.long()).last_hidden_state
        return self.head((states * filled[..., None]).sum(1) / filled.sum(1, keepdim=True))


def logits(network: nn.Module, inputs: np.ndarray, batch: int) -> Tensor:
    network.to(device()).eval()
    with torch.inference_mode():
        return torch.cat([network(*padded(inputs[at : at + batch])).cpu() for at in range(0, len(inputs), batch)])


def train(
    network: nn.Module, inputs: np.ndarray, labels: np.ndarray, split: Fold, options: Any
) -> tuple[dict[str, np.ndarray], list[float]]:
    """The weights of the epoch with the least validation loss, and every epoch's loss.

    Training stops after `options.patience` epochs with no improvement.
    """
    targets, random = torch.from_numpy(labels), np.random.default_rng(options.seed)
    # A pretrained encoder wants a far smaller rate than the new head on top of it does.
    head = [p for name, p in network.to(device()).named_parameters() if name.startswith("head.")]
    body = [p for name, p in network.named_parameters() if not name.startswith("head.")]
    optimiser = torch.optim.AdamW([{"params": body}, {"params": head, "lr": max(options.rate, 1e-3)}], options.rate)
    best: dict[str, np.ndarray] = {}
    losses: list[float] = []
    for epoch in range(options.epochs):
        network.train()
        for rows in np.array_split(random.permutation(split.train), math.ceil(len(split.train) / options.batch)):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(*padded(inputs[rows])), targets[rows].to(device())).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
        loss = nn.functional.cross_entropy(logits(network, inputs[split.test], options.batch), targets[split.test])
        losses.append(loss.item() if loss.isfinite() else math.inf)
        if losses[-1] < min(losses[:-1], default=math.inf):
            best = {name: values.cpu().numpy().copy() for name, values in network.state_dict().items()}
        elif epoch - np.argmin(losses) >= options.patience:
            break
    if not best:
        raise PeerpulseError(f"Training diverged at a rate of {options.rate}. Lower `rate`.")
    return best, losses
