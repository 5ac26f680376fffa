"""The networks in PyTorch: a transformer with low-rank adapters, and the static student."""

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel

from peerpulse.models.identity import HEADS, THEMES

OUTPUTS = sum(map(len, HEADS.values())) + len(THEMES)


class _Adapted(nn.Module):
    """A frozen linear layer plus a trained low-rank update (Hu et al. 2021)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen.to(torch.bfloat16)
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) * frozen.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(torch.bfloat16)
        return self.frozen(x) + x @ self.down.T @ self.up.T


class Transformer(nn.Module):
    def __init__(self, repository: str, *, rank: int, outputs: int = OUTPUTS, revision: str = "main") -> None:
        super().__init__()
        # Drawing dropout masks takes a third of a step on a CPU; the training loop hides whole tokens instead.
        self.body = AutoModel.from_pretrained(
            repository,
            revision=revision,
            add_pooling_layer=False,
            attn_implementation="eager",  # the fused kernel is slow to differentiate on a CPU
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        ).requires_grad_(False)
        for name, module in list(self.body.named_modules()):
            if isinstance(module, nn.Linear):
                self.body.set_submodule(name, _Adapted(module, rank))
            elif isinstance(module, nn.LayerNorm):
                module.requires_grad_(True)
        self.heads = nn.Linear(self.body.config.hidden_size, outputs)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        tokens = self.body(input_ids=ids, attention_mask=mask).last_hidden_state
        return self.heads((tokens * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))

    def arrays(self) -> dict[str, np.ndarray]:
        trained = {name: value for name, value in self.body.named_parameters() if value.requires_grad}
        return {name: value.detach().half().numpy() for name, value in trained.items()}


class Student(nn.Module):
    """Token vectors are a learned function of the base model's, so that tokens unseen in training get useful ones."""

    def __init__(self, embeddings: Tensor, *, width: int = 64, filters: int = 128, span: int = 5) -> None:
        super().__init__()
        self.register_buffer("embeddings", nn.functional.layer_norm(embeddings, embeddings.shape[1:]))
        self.project = nn.Sequential(nn.Linear(embeddings.shape[1], 384), nn.GELU(), nn.Linear(384, width))
        self.filters = nn.Conv1d(width, filters, span, padding=span // 2)
        self.heads = nn.Linear(2 * filters, OUTPUTS)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        distinct, which = ids.unique(return_inverse=True)
        vectors = self.project(nn.functional.dropout(self.embeddings[distinct], 0.15, self.training))[which]
        # The convolution as one product: the CPU kernel would be rebuilt for every new batch shape.
        span = self.filters.kernel_size[0]
        windows = nn.functional.pad(vectors * mask[..., None], (0, 0, span // 2, span // 2)).unfold(1, span, 1)
        found = nn.functional.linear(windows.flatten(2), self.filters.weight.flatten(1), self.filters.bias)
        found = found.relu() * mask[..., None]
        return self.heads(torch.cat([found.sum(1) / mask.sum(1, keepdim=True), found.amax(1)], dim=1))

    @torch.no_grad()
    def arrays(self) -> dict[str, np.ndarray]:
        table = self.project(self.embeddings)
        scale = table.abs().amax(1, keepdim=True) / 127
        return {
            "tokens": (table / scale).round().to(torch.int8).numpy(),
            "token_scale": scale.numpy(),
            "filters.weight": self.filters.weight.half().numpy(),
            "filters.bias": self.filters.bias.half().numpy(),
        }
