"""One cell of an experiment's grid."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from peerpulse.experiments.protocols import Protocol
from peerpulse.experiments.registry import Spec, title

Named = tuple[str, Spec]


@dataclass(frozen=True)
class Trial:
    """With a `threshold`, `learner` labels unlabelled texts, and `final` (or else itself) learns from the result."""

    features: tuple[Named, ...]
    learner: Named
    protocol: Protocol
    seed: int = 0
    normalise: str = "model"
    resample: str = "none"
    costs: dict[str, dict[str, float]] = field(default_factory=dict)  # by true label, then predicted
    label_share: float = 1.0
    threshold: float | None = None
    self_training: dict[str, int] = field(default_factory=dict)
    final: Named | None = None

    @cached_property
    def key(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @property
    def feature_names(self) -> str:
        return " + ".join(title(*feature) for feature in self.features)

    @property
    def learner_names(self) -> str:
        return " → ".join(title(*learner) for learner in (self.learner, self.final) if learner)


@dataclass(frozen=True)
class Entry:
    """A row of the results. `settings` says in words how it differs from others with its features and learner."""

    run: str
    trial: Trial
    settings: str
    baseline: Trial | None

    @property
    def names(self) -> dict[str, Any]:
        trial = self.trial
        return {
            "run": self.run,
            "features": trial.feature_names,
            "learner": trial.learner_names,
            "settings": self.settings,
        }
