"""From posts in online health communities to findings that a researcher can publish.

Each name is imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from peerpulse.errors import PeerpulseError, PeerpulseWarning

__version__ = "0.1.0"

if TYPE_CHECKING:
    from peerpulse.api.experiments import experiment
    from peerpulse.api.study import Study
    from peerpulse.comparing.comparison import compare
    from peerpulse.deaths.detection import detect_deaths
    from peerpulse.models.base import use_models
    from peerpulse.models.builtin import analyze
    from peerpulse.models.classifier import Classifier
    from peerpulse.sources.reader import read
    from peerpulse.stats.prevalence import prevalence
    from peerpulse.study.cohort import Cohort
    from peerpulse.text.concepts.finding import find_concepts
    from peerpulse.text.normalise import Normaliser
    from peerpulse.topics.hdp import HDP
    from peerpulse.topics.tracking import track_topics

_HOMES = {
    "Classifier": "models.classifier",
    "compare": "comparing.comparison",
    "detect_deaths": "deaths.detection",
    "prevalence": "stats.prevalence",
    "Cohort": "study.cohort",
    "HDP": "topics.hdp",
    "Normaliser": "text.normalise",
    "Study": "api.study",
    "analyze": "models.builtin",
    "experiment": "api.experiments",
    "find_concepts": "text.concepts.finding",
    "read": "sources.reader",
    "track_topics": "topics.tracking",
    "use_models": "models.base",
}
__all__ = [
    "HDP",
    "Classifier",
    "Cohort",
    "Normaliser",
    "PeerpulseError",
    "PeerpulseWarning",
    "Study",
    "analyze",
    "compare",
    "detect_deaths",
    "experiment",
    "find_concepts",
    "prevalence",
    "read",
    "track_topics",
    "use_models",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'peerpulse' has no attribute {name!r}")
    return getattr(import_module(f"peerpulse.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
