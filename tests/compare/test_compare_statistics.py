import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from peerpulse.comparing.vader import Vader
from peerpulse.stats.differences import Sums, mean_difference
from peerpulse.stats.discoveries import benjamini_hochberg
from peerpulse.stats.log_odds import log_odds


def difference(values, authors, chosen):
    return mean_difference(*(Sums.of(values[side], authors[side], authors.max() + 1) for side in (chosen, ~chosen)))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_adjusted_p_values_are_scipys_and_an_untested_one_changes_nothing(p_values):
    adjusted = benjamini_hochberg(np.array([np.nan, *p_values]))
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(stats.false_discovery_control(p_values))


def test_with_one_post_each_the_result_is_a_t_test():
    values, chosen = np.random.default_rng(0).normal(size=400), np.arange(400) < 200
    values[chosen] += 0.3
    found, expected = difference(values, np.arange(400), chosen), stats.ttest_ind(values[chosen], values[~chosen])
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(), rel=0.01)
    assert found.effect == pytest.approx(expected.statistic * np.sqrt(2 / 200))


@pytest.mark.parametrize("shared", [False, True], ids=["authors in one group", "authors in both"])
def test_intervals_cover_the_truth_when_some_authors_write_much(shared):
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        authors = np.repeat(np.arange(60), rng.zipf(1.8, 60).clip(max=60))
        chosen = rng.random(len(authors)) < 0.5 if shared else authors < 20
        found = difference(rng.normal(size=60)[authors] + rng.normal(size=len(authors)) + chosen, authors, chosen)
        covered.append(found.low <= 1 <= found.high)
    assert 0.93 <= np.mean(covered) <= 0.995


def test_authors_in_both_groups_are_their_own_controls():
    rng, authors, after = np.random.default_rng(0), np.repeat(np.arange(30), 2), np.arange(60) % 2 == 1
    values = 10 * rng.normal(size=30)[authors] + 0.3 * rng.normal(size=60) + after
    assert difference(values, authors, after).p < 0.001
    assert difference(values, np.arange(60), after).p > 0.5


def test_a_small_group_that_lacks_a_rare_word_is_no_finding():
    values = (np.arange(5000) % 50 == 49).astype(float)
    assert difference(values, np.arange(5000), np.arange(5000) < 10).p > 0.5


def test_a_measure_that_never_varies_is_not_tested():
    found = difference(np.full(20, 0.1), np.arange(20), np.arange(20) < 10)
    assert np.isnan(found.p)


def test_a_word_is_distinctive_by_its_authors_not_by_one_author_repeating_it():
    one, other = np.zeros((2, 200, 3))
    one[:100, 0] = other[100:, 0] = 200
    one[:60, 1] = 1
    one[0, 2] = 60
    other[100:105, 1:] = 1
    _, spread, bunched = log_odds(sparse.csr_array(one), sparse.csr_array(other)).iter_rows(named=True)
    assert spread["log_odds"] == bunched["log_odds"] == pytest.approx(np.log(63.25 / 8.25), abs=0.02)
    assert spread["p"] < 1e-6 < 0.2 < bunched["p"]
    assert bunched["low"] < 0 < spread["low"]


_VADERS = Vader(), SentimentIntensityAnalyzer()
_VADER_WORDS = "no not never so this without doubt kind of sort least at very but or good BAD bomb the yeah right it !"


@given(st.lists(st.sampled_from(_VADER_WORDS.split()), max_size=40).map(" ".join))
def test_the_scores_are_vaders_own(text):
    assert _VADERS[0].polarity_scores(text) == _VADERS[1].polarity_scores(text)
