import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import peerpulse as pp
from peerpulse.experiments.design import PRESETS, Design
from peerpulse.experiments.features.context import thread_context
from peerpulse.experiments.features.terms import TfIdf
from peerpulse.experiments.protocols import Protocol
from peerpulse.experiments.resampling import smote, undersample
from peerpulse.experiments.significance import paired


def noise(count, seed=0):
    random = np.random.default_rng(seed)
    texts = [" ".join(f"w{word}" for word in random.integers(400, size=20)) for _ in range(count)]
    return pl.DataFrame({"text": texts, "label": random.choice(["rare", "common"], count, p=[0.3, 0.7])})


def test_random_labels_score_at_chance_whatever_is_fitted_or_resampled(run):
    """SMOTE before the split would score an AUC near 1 here."""
    design = {"learners": {"knn": {"search": {"n_neighbors": [1, 3]}}}, "self_training": {"rounds": 2}}
    axes = {"resample": ["undersample", "smote"], "threshold": [0, 0.6], "label_share": 0.8}
    table = run(noise(500), design, features=["tfidf"], learners=["logistic", "knn"], **axes).table
    assert table["auc"].is_between(0.42, 0.58).all()
    assert table["recall"].is_between(0.42, 0.58).all()
    assert not table["significant"].any()
    assert table["self_labelled"].min() > 0
    assert (table["items"] == 500).all()


def test_an_author_with_one_label_gives_it_away_unless_folds_are_grouped(run):
    authors = noise(150).with_columns(author=pl.format("author{}", pl.int_range(pl.len())))
    items = pl.concat(authors.with_columns(pl.col("text") + f" post{number}") for number in range(4))
    aucs = {
        kind: run(items, features=["tfidf"], learners=["logistic"], protocol={"kind": kind}).table["auc"][1]
        for kind in ("stratified", "grouped")
    }
    assert aucs["stratified"] > 0.9 > 0.62 > aucs["grouped"]


def test_features_are_learnt_once_per_fold_and_never_from_tested_texts(run, synthetic, monkeypatch):
    seen, learn = [], TfIdf.learn
    monkeypatch.setattr(TfIdf, "learn", lambda self, texts: seen.append(set(texts)) or learn(self, texts))
    run(synthetic(), features=["tfidf", "tfidf + thread"], learners=["logistic", "knn"], resample=["none", "smote"])
    assert [len(texts) for texts in seen] == [45, 45]
    assert seen[0].isdisjoint(seen[1])


@given(st.sampled_from(["grouped", "holdout", "across"]), st.integers(0, 99))
def test_no_author_or_thread_is_on_both_sides(synthetic, kind, seed):
    items = synthetic(60)
    for train, test in Protocol(kind).split(items, seed):
        assert len(train) > 0 < len(test)
        for column in ("author", "thread_id", "text", *["community"] * (kind == "across")):
            assert set(items[column].gather(train)).isdisjoint(items[column].gather(test))


def test_a_hold_out_has_its_share_or_follows_the_split_column(synthetic):
    items = synthetic(120)
    assert len(Protocol("holdout", test_share=0.3).split(items, 0)[0].test) == 36
    marked = items.with_columns(split=pl.Series(["test"] * 9 + ["validation", "train", "train"] * 37))
    assert Protocol("holdout").split(marked, 0)[0].test.tolist() == list(range(9))


def test_unlabelled_texts_of_a_tested_author_are_not_learnt_from(run, synthetic):
    items = synthetic(30, 6).with_columns(pl.col("author").replace("writer10", "writer0"))
    bench = run(items, features=["tfidf"], learners=["knn"]).bench
    assert bench.unlabelled_rows(Protocol(), np.array([0])).tolist() == [33, 34, 35]


def test_scores_are_given_for_each_community_and_each_class(run, synthetic):
    trials = {"features": ["tfidf"], "learners": ["logistic"]}
    across = run(synthetic(), protocol={"kind": "across", "train": ["north"]}, **trials)
    assert across.by_group.filter(trial=2)["value", "items", "accuracy"].rows() == [("south", 45, 1.0)]
    within = run(synthetic(), {"by": ["factuality"]}, protocol={"within": "community"}, **trials)
    assert within.by_group.filter(trial=2)["items"].to_list() == [30, 30, 30, 45, 45]
    assert within.table["trained_on"][1] < 25


def test_a_cost_moves_predictions_away_from_the_dear_error(run):
    design = {"costs": {"rare": {"common": 6}}, "learners": {"logistic": {"C": 0.1}}}
    results = run(noise(200), design, features=["tfidf"], learners=["logistic"], costs=[False, True])
    missed = results.confusion.filter(coded="rare", predicted="common")["items"]
    assert missed[2] < missed[1]
    assert results.table["mean_cost"][2] < results.table["mean_cost"][1] == 6 * missed[1] / 200


def test_the_search_takes_the_option_that_works(run, synthetic):
    design = {"learners": {"random-forest": {"n_estimators": 3, "search": {"min_samples_leaf": [40, 1, 50]}}}}
    table = run(synthetic(), design, features=["tfidf"], learners=["random-forest"]).table
    assert table["search_chose"][1] == "min_samples_leaf 1"


def test_the_ensemble_labels_and_a_network_learns_at_each_depth_and_length(run, synthetic):
    pytest.importorskip("torch")
    learners = {"learn++": {"networks": 2}, "bilstm": {"units": 12, "epochs": 10, "rate": 0.03, "dropout": 0.0}}
    design = {"learners": learners, "protocol": {"kind": "holdout", "test_share": 0.5}, "self_training": {"rounds": 2}}
    taught = {"threshold": 0.9, "final": "bilstm", "vary": {"depth": [1, 2], "length": [8]}}
    table = run(synthetic(60, 45), design, features=["minilm-words"], learners=["learn++"], **taught).table[1:]
    assert table["learner", "settings"].row(1) == ("learn++ → bilstm", "threshold 0.9, depth 2, length 8")
    assert table["self_labelled"].min() > 20
    assert table["accuracy"].min() > 0.8


def test_a_real_gain_is_significant_and_none_is_not(run, synthetic):
    results = run(synthetic(), features=["tfidf + thread"], learners=["logistic"], against="tfidf")
    assert results.table["features", "baseline", "significant"].rows() == [
        ("", None, None),
        ("tfidf", 1, True),
        ("tfidf + thread", 2, False),
    ]
    right = [round(90 * accuracy) for accuracy in results.table["accuracy"][:2]]
    expected = stats.chisquare([*right, *(90 - n for n in right)], np.repeat([sum(right), 180 - sum(right)], 2) / 2, 2)
    assert results.table["q_chi_square"][1] == pytest.approx(2 * expected.pvalue, rel=1e-6, abs=0)


def test_the_paired_test_keeps_its_level_when_an_authors_items_are_alike():
    random, authors = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    draws = ((random.random((2, 60)) < [[0.3], [0.5]])[:, authors] for _ in range(400))
    p_values = [paired(labels, np.zeros(300, bool), guesses, authors)[1] for labels, guesses in draws]
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.09


@given(st.lists(st.integers(0, 2), min_size=2, max_size=30), st.integers(0, 9))
def test_resampling_evens_out_labels_with_points_of_the_same_label(labels, seed):
    labels = np.array(labels)
    inputs, counts = labels[:, None] + np.random.default_rng(seed).random((len(labels), 2)) * 0.9, np.bincount(labels)
    points, origins = smote(inputs, labels, seed)
    assert (points.astype(int) == labels[origins, None]).all()
    assert set(np.bincount(labels[origins])) - {0} == {counts.max()}
    assert set(np.bincount(labels[undersample(labels, seed)])) - {0} == {counts[counts > 0].min()}


def test_replies_are_counted_by_parent_or_else_by_order():
    columns = {
        "id": list("abcdef"),
        "thread_id": ["t", "t", "t", "u", "u", None],
        "parent_id": [None, "a", "b", None, None, None],
    }
    found = thread_context(pl.LazyFrame(columns)).collect()
    assert found["post_position", "replies"].rows() == [(0, 1), (1, 1), (2, 0), (0, 1), (1, 0), (None, None)]


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_includes_the_baseline_and_the_default_classifier(name):
    assert {"majority", "default"} < {entry.trial.learner_names for entry in Design.read(name).entries()}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"protocol.fold": 3}, "'fold' is not a setting of protocol"),
        ({"protocol.folds": "ten"}, "folds is 'ten', but must be a whole number"),
        ({"runs.1.learners": ["svm"]}, "no learner 'svm'. Choose from: majority"),
        ({"runs.1.learners": ["cnn"]}, "a vector per word, which 'tfidf' lacks"),
        ({"runs.1.resample": "smote"}, "default cannot read"),
        ({"runs.1.final": "knn"}, "Give the run a threshold"),
        ({"runs.9.name": "x"}, "no setting 'runs.9.name'"),
        ({"features.tfidf.ngram": 1}, "no option 'ngram'. It has: min_texts, ngrams"),
        ({"learners.cnn.epochs": -1}, "cannot have epochs = -1"),
        ({"learners.vote.members": ["vote"]}, "has a vote among its members"),
        ({"costs.a": 2}, "costs.positive.negative = 2"),
        ({"runs.1.label_share": [n / 1000 for n in range(1, 999)]}, "over 2,000 trials"),
    ],
)
def test_a_mistake_in_a_design_is_named_before_any_work(changes, message):
    with pytest.raises(pp.PeerpulseError, match=f"^quick: .*{message}"):
        Design.read("quick", changes)
