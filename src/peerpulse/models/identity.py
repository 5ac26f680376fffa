"""What the built-in models are: their labels, files and fingerprints. Nothing here loads a model."""

import hashlib
from functools import cache
from pathlib import Path

from peerpulse.models import base

POLARITIES = ("positive", "negative", "neutral")
FACTUALITIES = ("fact", "opinion", "experience")
EMOTIONS = ("joy", "sadness", "anger", "fear", "surprise", "disgust", "hope", "gratitude", "none")
THEMES = ("adverse_effects", "clinicians", "support", "everyday_life", "diagnosis", "finance", "treatment")
# The heads that choose one label each. In a model's output the themes follow them.
HEADS = {"polarity": POLARITIES, "factuality": FACTUALITIES, "emotion": EMOTIONS}

WEIGHTS = Path(__file__).with_name("weights")
# Raise it when a change to the graphs alters what they compute, so that cached graphs and stored labels are redone.
_GRAPH_VERSION = 3


def weights_file(*, fast: bool, folder: Path = WEIGHTS) -> Path:
    return folder / ("student.safetensors" if fast else "encoder.safetensors")


@cache
def weights_digest(weights: Path | None) -> str:
    """A short name for the base model together with one file of trained weights."""
    content = weights.read_bytes() if weights else b""
    return hashlib.sha256(f"{base.REVISION} {_GRAPH_VERSION}".encode() + content).hexdigest()[:16]
