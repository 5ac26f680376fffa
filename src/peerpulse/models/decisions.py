"""From several models' scores to probabilities, and from probabilities to codes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax, softmax

from peerpulse.stats.targets import Targets

# Gaussian priors, as standard deviations: of a model's mean slope, of one code's slope about that, and of a bias.
_MODEL_SPREAD, _CODE_SPREAD, _BIAS_SPREAD = 5.0, 2.0, 7.0
_USUAL_SLOPE, _LEAST_SLOPE = 6.0, 0.5
_RULE_STEPS = 40


def chances(logits: np.ndarray, multiple: bool) -> np.ndarray:
    return expit(logits) if multiple else softmax(logits, axis=1)


@dataclass(frozen=True)
class Blend:
    """Stacking (Wolpert 1992): a logistic model of scores, which are indexed by model, item and code."""

    slopes: np.ndarray
    bias: np.ndarray
    multiple: bool

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return chances(np.einsum("mik,mk->ik", scores, self.slopes) + self.bias, self.multiple)

    @classmethod
    def fit(cls, scores: np.ndarray, truth: Targets) -> "Blend":
        """The scores must be held out. With few labels to say otherwise, the first model is the one believed."""
        from scipy.optimize import minimize

        scores, (models, _, codes) = scores.astype(float), scores.shape
        usual = np.zeros((models, codes))
        usual[0] = _USUAL_SLOPE

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            slopes, bias = values[:-codes].reshape(models, codes), values[-codes:]
            logits = np.einsum("mik,mk->ik", scores, slopes) + bias
            misfit = np.logaddexp(0, logits) - truth.flags * logits if truth.multiple else -log_softmax(logits, axis=1)
            errors, mean = chances(logits, truth.multiple) - truth.flags, slopes.mean(axis=1, keepdims=True)
            pull = (slopes - mean) / _CODE_SPREAD**2 + (mean - usual) / (codes * _MODEL_SPREAD**2)
            prior = ((slopes - usual) * pull).sum() + (bias**2).sum() / _BIAS_SPREAD**2
            gradients = np.einsum("mik,ik->mk", scores, errors) + pull, errors.sum(axis=0) + bias / _BIAS_SPREAD**2
            return misfit.sum(where=truth.flags | truth.multiple) + prior / 2, np.append(*gradients)

        bounds = [(_LEAST_SLOPE, None)] * codes + [(0, None)] * (usual.size - codes) + [(None, None)] * codes
        best = minimize(loss, np.append(usual, np.zeros(codes)), jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(best[:-codes].reshape(models, codes), best[-codes:], truth.multiple)


@dataclass(frozen=True)
class Rule:
    """A code's merit is its probability less its `bar`, times its `weight`.

    An item gets the code of most merit or, if `multiple`, every code that has any.
    """

    bar: np.ndarray
    weight: np.ndarray
    multiple: bool

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        merit = (probabilities - self.bar) * self.weight
        return merit > 0 if self.multiple else merit.argmax(axis=1)[:, None] == np.arange(len(self.bar))

    @classmethod
    def fit(cls, probabilities: np.ndarray, multiple: bool, *, balanced: bool) -> "Rule":
        """The likeliest codes or, if `balanced`, the rule with the best expected macro F1.

        Giving an item a code changes that code's F1 by (2p - F1) / (coded + predicted), so the bar is half the F1
        (Lipton et al. 2014). Expected counts are steadier than real ones when a code has only a few items.
        """
        codes = probabilities.shape[1]
        rule = best = cls(np.full(codes, 0.5), np.ones(codes), multiple)
        most, hits, sizes = -1.0, np.zeros(codes), np.zeros(codes)
        for step in range(_RULE_STEPS if balanced else 0):
            given = rule(probabilities)
            hit, size = (probabilities * given).sum(axis=0), (probabilities + given).sum(axis=0) + 1e-9
            if (expected := (2 * hit / size).mean()) > most:
                best, most = rule, expected
            pace = 2 / (step + 2)  # Frank-Wolfe's, without which rare codes swing between none and too many
            hits, sizes = hits + pace * (hit - hits), sizes + pace * (size - sizes)
            rule = cls(hits / sizes, 1 / sizes, multiple)
        return best
