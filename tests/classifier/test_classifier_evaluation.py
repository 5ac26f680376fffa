import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics

from peerpulse.errors import PeerpulseError
from peerpulse.stats.evaluation import evaluate
from peerpulse.stats.folds import group_numbers, make_folds
from peerpulse.stats.targets import as_targets


@given(st.lists(st.tuples(st.integers(0, 2), st.none() | st.integers(0, 15), st.integers(0, 15)), min_size=10))
def test_folds_test_every_item_once_and_share_no_author_or_thread(items):
    labels, authors, threads = zip(*items, strict=True)
    groups = group_numbers({"author": authors, "thread": threads}, len(items))
    try:
        folds = make_folds(as_targets(labels).flags, groups)
    except PeerpulseError:
        assume(False)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(items)))
    assert not any(set(kind[fold.train]) & set(kind[fold.test]) for fold in folds for kind in groups)


def test_a_rare_code_is_spread_over_the_folds():
    flags = as_targets(["rare"] * 5 + ["usual"] * 95).flags
    assert [flags[fold.test].sum(axis=0).tolist() for fold in make_folds(flags, group_numbers(None, 100))] == [
        [1, 19]
    ] * 5


def test_a_forum_chained_into_one_lump_still_splits():
    groups = group_numbers({"author": np.arange(200) // 2, "thread": (np.arange(200) + 1) // 2}, 200)
    folds = make_folds(as_targets([0, 1] * 100).flags, groups)
    assert len(folds) == 5
    assert min(len(fold.train) for fold in folds) >= 120


def test_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth = as_targets(random.integers(3, size=200))
    chances = (random.random((200, 3)) + truth.flags / 3).round(1)
    flags = np.eye(3, dtype=bool)[chances.argmax(axis=1)]
    found = evaluate(truth, flags, chances)
    expected = [*metrics.precision_recall_fscore_support(truth.flags, flags)[:3]]
    expected.append(metrics.roc_auc_score(truth.flags, chances, average=None))
    np.testing.assert_allclose(found.per_code["precision", "recall", "f1", "auc"].to_numpy().T, expected)
    assert found.overall["value"][1:].to_list() == pytest.approx(np.mean(expected, axis=1))
    matrix = metrics.confusion_matrix(truth.labels(), flags.argmax(axis=1))
    assert found.confusion["items"].to_list() == matrix.ravel().tolist()


def test_two_right_answers_prove_little_and_none_given_has_no_precision():
    truth = as_targets([["a"]] * 2 + [["b"]] * 50)
    flags = truth.flags & [True, False]
    a, b = evaluate(truth, flags, flags * 1.0).per_code.rows(named=True)
    assert a["f1"] == a["auc"] == 1
    assert a["f1_low"] < 0.6
    assert a["auc_low"] < 0.9
    assert (b["precision"], b["recall"]) == (None, 0)


def test_copies_from_one_author_do_not_narrow_an_interval():
    truth, flags = as_targets([0, 1] * 200), np.eye(2, dtype=bool)[[0, 1, 0, 1, 1] * 80]
    apart, together = (evaluate(truth, flags, clusters=c).overall for c in (None, np.arange(400) % 10))
    assert ((together["high"] - together["low"]) > 2 * (apart["high"] - apart["low"])).all()
