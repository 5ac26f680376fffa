"""What the built-in death model is: its readings, files and fingerprint. Nothing here loads a model."""

from pathlib import Path

from peerpulse.errors import PeerpulseError
from peerpulse.models.identity import weights_digest

#: What a mention can say about its subject, in the order of the model's outputs.
READINGS = ("died", "remembered", "another", "ill", "figurative", "alive", "ordinary")

WEIGHTS = Path(__file__).with_name("weights")
READER, SCREEN = "reader.safetensors", "screen.safetensors"

#: The share of mentioned people who are assumed, before any post is read, to have died.
BASE_RATE = 0.02
THRESHOLD = 0.5


def model_digest() -> str:
    return weights_digest(WEIGHTS / READER) + weights_digest(WEIGHTS / SCREEN)


def check_base_rate(base_rate: float) -> None:
    if not 0 < base_rate < 1:
        raise PeerpulseError(f"The base rate is {base_rate}. Give a share between 0 and 1, such as {BASE_RATE}.")
