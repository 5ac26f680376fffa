"""Every feature and learner by name, and how a design's options become one."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.features import bert, context, doc2vec, lexicons, terms, word_vectors
from peerpulse.experiments.learners import classic, ensemble, neural

FEATURES: dict[str, Any] = {
    "tfidf": terms.TfIdf(),
    "word-vectors": word_vectors.WordVectors(),
    "word2vec": word_vectors.Word2Vec(),
    "minilm-words": word_vectors.MiniLmWords(),
    "doc2vec": doc2vec.Doc2Vec(),
    "bert": bert.Bert(),
    "concepts": word_vectors.ConceptVectors(),
    "semantic-types": terms.SemanticTypes(),
    "position": context.Position(),
    "thread": context.Thread(),
    "sentiment": lexicons.Sentiment(),
    "grammar": lexicons.Grammar(),
    "factuality": context.Factuality(),
    "predicted-factuality": context.PredictedFactuality(),
}
LEARNERS: dict[str, Any] = {
    "majority": DummyClassifier(strategy="most_frequent"),
    "naive-bayes": classic.NaiveBayes(),
    "linear-svm": classic.LinearSvm(),
    "rbf-svm": classic.RbfSvm(),
    "logistic": LogisticRegression(C=10.0, max_iter=1000),
    "knn": KNeighborsClassifier(),
    "random-forest": RandomForestClassifier(),
    "mlp": ensemble.Mlp(),
    "vote": classic.Vote(),
    "learn++": ensemble.LearnPlusPlus(),
    "cnn": neural.Cnn(),
    "lstm": neural.Lstm(),
    "bilstm": neural.BiLstm(),
    "fine-tuned-bert": neural.FineTunedBert(),
    "default": classic.DefaultClassifier(),
}
VOTERS = ["linear-svm", "naive-bayes", "random-forest"]
_SEEDS = ("seed", "random_state")

Spec = Mapping[str, Any]  # a `kind` from the registry, and its options; a vote's `members` are specs too


def build(registry: Mapping[str, Any], spec: Spec, seed: int) -> Any:
    """A new, unfitted component. `search` is the caller's to run."""
    kind, options = spec["kind"], {name: value for name, value in spec.items() if name not in ("kind", "search")}
    component = clone(registry[kind])
    defaults = component.get_params(deep=False)
    for name, value in options.items():
        if name not in defaults:
            known = ", ".join(each for each in defaults if each not in _SEEDS) or "none"
            raise PeerpulseError(f"{kind} has no option {name!r}. It has: {known}.")
        # scikit-learn checks its own estimators' values when they are fitted.
        if type(component).__module__.startswith("peerpulse.") and not _suits(name, value, defaults[name]):
            raise PeerpulseError(f"{kind} cannot have {name} = {value!r}. Give a value like {defaults[name]!r}.")
    if "members" in options:
        options["members"] = [build(registry, member, seed) for member in options["members"]]
    return component.set_params(**{name: seed for name in _SEEDS if name in defaults} | options)


def reads(spec: Spec) -> str:
    """What a learner takes: "vectors", "sequences", or a column of texts, in which case it takes no features."""
    return "text" if spec["kind"] == "majority" else getattr(LEARNERS[spec["kind"]], "reads", "vectors")


def title(name: str, spec: Spec) -> str:
    """A BERT is always named with the model that it really is."""
    model = spec.get("model", "minilm") if spec["kind"] in ("bert", "fine-tuned-bert") else None
    return f"{name} ({'MiniLM' if model == 'minilm' else model})" if model else name


def _suits(name: str, value: Any, default: Any) -> bool:
    if name == "gamma" and isinstance(value, str):
        return value in ("scale", "auto")
    if name == "gamma" or type(default) in (int, float):
        numeric = type(value) is int or (type(value) is float and type(default) is not int)
        return numeric and (0 <= value < 1 if name == "dropout" else value > 0 or (name == "seed" and value == 0))
    return type(value) is type(default)
