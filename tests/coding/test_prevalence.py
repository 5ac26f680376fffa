import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import peerpulse as pp


def corrected(predicted, truth, rows, **columns):
    sampled = {f"sample_{name}": values[rows] for name, values in columns.items()}
    return pp.prevalence(predicted, sample_predicted=predicted[rows], sample_labels=truth[rows], **columns, **sampled)


def test_intervals_cover_common_and_rare_codes_under_a_biased_classifier():
    rng, shares = np.random.default_rng(0), np.array([0.69, 0.3, 0.01])
    truth = rng.choice(3, 200_000, p=shares)
    predicted = np.where(rng.random(len(truth)) < 0.25, rng.integers(3, size=len(truth)), truth)
    result = corrected(predicted, truth, np.arange(30_000), groups=np.arange(len(truth)) % 200)
    raw, estimate, low, high = result["raw", "estimate", "low", "high"].to_numpy().reshape(200, 3, 4).transpose(2, 0, 1)
    assert raw.mean(axis=0)[2] > 0.08
    assert estimate.mean(axis=0) == pytest.approx(shares, abs=0.006)
    assert ((low <= shares) & (shares <= high)).mean(axis=0).min() >= 0.93
    assert (high - low).mean(axis=0)[0] < 3.92 * np.sqrt(0.69 * 0.31 / 150)


def test_a_code_that_the_sample_never_shows_may_still_occur():
    result = pp.prevalence(["a"] * 990 + ["b"] * 10, sample_predicted=["a"] * 100, sample_labels=["a"] * 100)
    assert result.filter(label="b")["high"].item() > 0.03


def test_many_posts_by_few_authors_widen_the_interval():
    author = np.arange(2_000) % 12
    truth, predicted = (author < 4).astype(int), np.random.default_rng(0).integers(2, size=2_000)
    alone, together = (corrected(predicted, truth, np.arange(400), **more) for more in ({}, {"authors": author}))
    assert (together["high"] - together["low"])[0] > 4 * (alone["high"] - alone["low"])[0]


def test_unequal_chances_are_weighted():
    labels, chances = ["a"] * 50 + ["b"] * 50, [0.5] * 50 + [50 / 900] * 50
    result = pp.prevalence(["a"] * 1000, sample_predicted=["a"] * 100, sample_labels=labels, sample_chances=chances)
    assert result["estimate"].to_list() == pytest.approx([0.1, 0.9])


def test_without_a_sample_shares_are_raw_and_marked():
    result = pp.prevalence(pd.Series([1.0, -1.0, 1.0, 1.0, None]))
    assert result["label", "raw", "estimate", "corrected"].rows() == [(-1, 0.25, None, False), (1, 0.75, None, False)]


def test_several_codes_to_an_item_need_not_add_up():
    predicted = pl.Series([["a", "b"], ["a"], ["a"], []] * 10)
    result = pp.prevalence(
        predicted, sample_predicted=predicted, sample_labels=[["a", "b"], ["a", "b"], ["a"], []] * 10
    )
    assert result["label", "raw", "estimate"].rows() == [("a", 0.75, 0.75), ("b", 0.25, pytest.approx(0.5))]


@settings(max_examples=20)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.integers(0, 5)), min_size=10, max_size=40))
def test_single_choice_estimates_add_up_and_lie_in_their_intervals(items):
    predicted, truth, author = np.array(items).T
    result = corrected(predicted, truth, np.arange(10), authors=author)
    assert result["estimate"].sum() == pytest.approx(1)
    assert all(0 <= low <= estimate <= high <= 1 for low, estimate, high in result["low", "estimate", "high"].rows())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_labels": ["a"]}, "together"),
        ({"sample_labels": ["a"], "sample_predicted": ["a", "b"]}, "has 2 items but `sample_labels` has 1"),
        ({"sample_labels": ["a"], "sample_predicted": ["a"], "sample_chances": [0]}, "item 0 is 0"),
        ({"sample_labels": ["a"], "sample_predicted": ["a"], "authors": ["x", "y"]}, "sample_authors"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(options, message):
    with pytest.raises(pp.PeerpulseError, match=message):
        pp.prevalence(["a", "b"], **options)
