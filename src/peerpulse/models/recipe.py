"""The choices in training a classifier. Nothing here loads a model."""

from dataclasses import dataclass

from peerpulse.errors import PeerpulseError

#: Raise it when a change to the features or the saved arrays would make an older model predict differently.
FORMAT_VERSION = 1
MOST_LABELS = 50_000


@dataclass(frozen=True)
class Recipe:
    fast: bool = False
    seed: int = 0
    self_training: bool = True
    threshold: float = 0.85
    balanced: bool = True

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1:
            raise PeerpulseError(f"The threshold {self.threshold} is not a probability. Try 0.85.")
        if self.seed < 0:
            raise PeerpulseError(f"The seed {self.seed} is negative. Use 0 or more.")

    @property
    def most_unlabelled(self) -> int:
        """More would cost encoding time and add next to nothing; a random sample of this size stands for them."""
        return 10_000 if self.fast else 3_000 if self.self_training else 0
