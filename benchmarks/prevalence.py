"""How often the 95% intervals of `prevalence` and `agreement` hold the truth, in simulated studies.

Usage: python benchmarks/prevalence.py [STUDIES]
"""

import sys
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from peerpulse.stats.agreement import agreement
from peerpulse.stats.prevalence import prevalence

POSTS = 8_000


def guess(rng, truth, recall=0.7, false_alarms=0.05):
    return (rng.random(len(truth)) < np.where(truth, recall, false_alarms)).astype(int)


def corrected(predicted, truth, rows, chances=None, **columns):
    """The rows of the result for the code 1."""
    sampled = {f"sample_{name}": values[rows] for name, values in columns.items()}
    result = prevalence(
        predicted,
        sample_predicted=predicted[rows],
        sample_labels=truth[rows].astype(int),
        sample_chances=chances,
        **columns,
        **sampled,
    )
    return result.filter(label=1, corrected=True)


def plain(rng, share, coded, **classifier):
    truth = rng.random(POSTS) < share
    return corrected(guess(rng, truth, **classifier), truth, np.arange(coded)), share


def clustered(rng, share, authors, allow=True):
    """Authors differ in how much they write, how often on the code, and how well the classifier reads them."""
    keenness = 1 / (np.arange(authors) + 5)
    author = rng.choice(authors, POSTS, p=keenness / keenness.sum())
    truth = rng.random(POSTS) < rng.beta(2 * share, 2 * (1 - share), authors)[author]
    predicted = guess(rng, truth, recall=rng.beta(3.5, 1.5, authors)[author])
    return corrected(predicted, truth, np.arange(400), **({"authors": author} if allow else {})), share


def periods(rng, count, low, high):
    """The code becomes commoner, while the classifier gets worse at it."""
    shares, period = np.linspace(low, high, count), rng.integers(count, size=POSTS)
    truth = rng.random(POSTS) < shares[period]
    predicted = guess(rng, truth, recall=np.linspace(0.9, 0.4, count)[period])
    result = corrected(predicted, truth, np.arange(400), groups=period)
    return result, shares[result["group"].to_numpy()]


def stratified(rng, by_prediction):
    """200 items from each of two strata, of which one is far smaller."""
    small = rng.random(POSTS) < 0.05
    truth = rng.random(POSTS) < np.where(small, 0.4, 0.02)
    predicted = guess(rng, truth)
    stratum = predicted == 1 if by_prediction else small
    rows = np.concatenate([np.flatnonzero(stratum == value)[:200] for value in (True, False)])
    chances = 200 / np.where(stratum[rows], stratum.sum(), (~stratum).sum())
    return corrected(predicted, truth, rows, chances), 0.05 * 0.4 + 0.95 * 0.02


def trained(rng, cross_fitted):
    """The coded items also train the classifier, which has enough features to overfit them."""
    features = rng.normal(size=(POSTS, 60))
    truth = rng.random(POSTS) < expit(3 * features[:, 0] - 4)
    model = LogisticRegression(class_weight="balanced")
    predicted = model.fit(features[:400], truth[:400]).predict(features).astype(int)
    if cross_fitted:
        predicted[:400] = cross_val_predict(model, features[:400], truth[:400], cv=5)
    grid, weights = np.polynomial.hermite_e.hermegauss(80)
    return corrected(predicted, truth, np.arange(400)), np.average(expit(3 * grid - 4), weights=weights)


def coders(rng, measure, items, share, slip):
    """Three coders each flip the true answer with one probability, and leave a fifth of the items blank."""
    answers = (rng.random(items) < share) ^ (rng.random((3, items)) < slip)
    yes = share * (1 - slip) + (1 - share) * slip
    result = agreement(np.where(rng.random((3, items)) < 0.2, np.nan, answers)).head(1).drop_nulls(measure)
    figures = result.select(estimate=measure, low=f"{measure}_low", high=f"{measure}_high")
    return figures, 1 - slip * (1 - slip) / (yes * (1 - yes))


SCENARIOS = {
    "30% code, 400 coded": partial(plain, share=0.3, coded=400),
    "2% code, 400 coded": partial(plain, share=0.02, coded=400),
    "0.5% code, 400 coded": partial(plain, share=0.005, coded=400, false_alarms=0.003),
    "5% code, 30 coded": partial(plain, share=0.05, coded=30),
    "10% code, useless classifier": partial(plain, share=0.1, coded=400, recall=0.3, false_alarms=0.3),
    "20% code, 500 unequal authors": partial(clustered, share=0.2, authors=500),
    "  the same, ignoring authors": partial(clustered, share=0.2, authors=500, allow=False),
    "20% code, 40 unequal authors": partial(clustered, share=0.2, authors=40),
    "3% code, 500 unequal authors": partial(clustered, share=0.03, authors=500),
    "3% code, 40 unequal authors": partial(clustered, share=0.03, authors=40),
    "24 periods, 10% to 40%": partial(periods, count=24, low=0.1, high=0.4),
    "12 periods, 1% to 5%": partial(periods, count=12, low=0.01, high=0.05),
    "stratified by a column": partial(stratified, by_prediction=False),
    "stratified by prediction": partial(stratified, by_prediction=True),
    "sample trains the model, cross-fitted": partial(trained, cross_fitted=True),
    "  the same, not cross-fitted": partial(trained, cross_fitted=False),
    "kappa, 30 items": partial(coders, measure="kappa", items=30, share=0.4, slip=0.05),
    "alpha, 200 items, 5% code": partial(coders, measure="alpha", items=200, share=0.05, slip=0.01),
}

if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 400
    print(f"{'':40}coverage   width    bias")
    for seed, (name, simulate) in enumerate(SCENARIOS.items()):
        rng, rows = np.random.default_rng(seed), []
        for _ in range(studies):
            result, truth = simulate(rng)
            estimate, low, high = result["estimate", "low", "high"].to_numpy().T
            rows += zip((low <= truth) & (truth <= high), high - low, estimate - truth, strict=True)
        print("{:40}{:8.3f}{:8.3f}{:+8.4f}".format(name, *np.mean(rows, axis=0)), flush=True)
