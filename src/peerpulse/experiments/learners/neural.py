"""CNN, LSTM, BiLSTM and fine-tuned BERT as scikit-learn classifiers. Once fitted they hold only plain arrays."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from peerpulse.experiments.features.base import ragged
from peerpulse.experiments.learners.classic import Learner
from peerpulse.stats.folds import group_numbers, make_folds
from peerpulse.stats.targets import as_targets

_VALIDATION_FOLDS = 5


@dataclass(eq=False)
class Neural(Learner):
    """Reads the first `length` tokens. A fifth of the training groups is set aside to choose the epoch."""

    length: int = 128
    epochs: int = 30
    patience: int = 5
    batch: int = 32
    rate: float = 0.002
    dropout: float = 0.5
    seed: int = 0

    def prepared(self, inputs: np.ndarray, *, fitting: bool) -> tuple[Any, np.ndarray]:
        """A new network, and the inputs as it takes them."""
        raise NotImplementedError

    def fit(self, inputs: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None) -> Self:
        import torch

        from peerpulse.experiments.learners.networks import train

        self.classes_, numbers = np.unique(labels, return_inverse=True)
        folds = make_folds(as_targets(labels).flags, group_numbers(groups, len(labels)), _VALIDATION_FOLDS, self.seed)
        with torch.random.fork_rng():
            torch.manual_seed(self.seed)
            self.weights_, self.losses_ = train(*self.prepared(inputs, fitting=True), numbers, folds[-1], self)
        return self

    def predict_proba(self, inputs: np.ndarray) -> np.ndarray:
        import torch

        from peerpulse.experiments.learners.networks import logits

        network, rows = self.prepared(inputs, fitting=False)
        network.load_state_dict({name: torch.tensor(values) for name, values in self.weights_.items()})
        return logits(network, rows, self.batch).double().softmax(dim=1).numpy()


@dataclass(eq=False)
class Cnn(Neural):
    """`depth` layers of `units` filters of width three, each followed by pooling."""

    units: int = 64
    depth: int = 2
    reads: ClassVar[str] = "sequences"

    def prepared(self, inputs: np.ndarray, *, fitting: bool) -> tuple[Any, np.ndarray]:
        from peerpulse.experiments.learners.networks import Convolutional

        return Convolutional(inputs[0].shape[1], len(self.classes_), self.units, self.depth, self.dropout), inputs


@dataclass(eq=False)
class Lstm(Neural):
    units: int = 64
    depth: int = 1
    reads: ClassVar[str] = "sequences"
    ways: ClassVar[int] = 1

    def prepared(self, inputs: np.ndarray, *, fitting: bool) -> tuple[Any, np.ndarray]:
        from peerpulse.experiments.learners.networks import Recurrent

        shape = (inputs[0].shape[1], len(self.classes_), self.units, self.depth)
        return Recurrent(*shape, self.dropout, self.ways), inputs


class BiLstm(Lstm):
    ways: ClassVar[int] = 2


@dataclass(eq=False)
class FineTunedBert(Neural):
    """`model` is MiniLM, unless it names one on the hub or a folder. The result needs neither again."""

    batch: int = 16
    rate: float = 5e-5
    dropout: float = 0.1
    model: str = "minilm"
    reads: ClassVar[str] = "normalised"

    def prepared(self, inputs: np.ndarray, *, fitting: bool) -> tuple[Any, np.ndarray]:
        from tokenizers import Tokenizer
        from transformers import AutoConfig, AutoModel

        from peerpulse.experiments.learners.networks import Tuned
        from peerpulse.experiments.torch_encoders import encodings, load_transformer

        if fitting:
            encoder, tokenizer = load_transformer(self.model)
            self.config_, self.tokenizer_ = encoder.config.to_json_string(), tokenizer.to_str()
        else:
            encoder = AutoModel.from_config(AutoConfig.for_model(**json.loads(self.config_)), trust_remote_code=False)
            tokenizer = Tokenizer.from_str(self.tokenizer_)
        ids = ragged(np.array(each.ids) for each in encodings(encoder, tokenizer, inputs.tolist(), self.length))
        return Tuned(encoder, len(self.classes_), self.dropout), ids
