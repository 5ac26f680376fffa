import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import peerpulse as pp
from peerpulse.models.decisions import Rule
from peerpulse.models.depths import MEANING, load_deep_encoder
from peerpulse.models.encoder import load_encoder
from peerpulse.models.ridge import Ridge
from peerpulse.models.self_training import LookUpList, SelfTraining
from peerpulse.stats.evaluation import macro_f1

NEW = ["The pharmacy charged me too much money", "I ate potatoes for dinner", "I lay awake and could not sleep"]


@pytest.fixture(scope="module", params=[False, True], ids=["default", "fast"])
def model(request, made_up):
    return pp.Classifier(fast=request.param).fit(*made_up(45), unlabeled=made_up(100, seed=1)[0])


def test_codes_carry_over_to_words_never_seen(model):
    assert model.predict(NEW).tolist() == ["money", "food", "sleep"]
    assert model.self_training_["tried"]
    assert clone(model).get_params() == model.get_params()


def test_a_prediction_does_not_depend_on_the_other_texts(model):
    texts = [*NEW, "", None, "rice and pasta 🍚 " * 150]
    together = model.predict_proba(texts)
    np.testing.assert_allclose(together.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba(texts[::-1])[::-1], together, atol=1e-5)
    np.testing.assert_allclose([model.predict_proba([text])[0] for text in texts], together, atol=1e-5)
    assert model.predict([]).shape == (0,)


def test_a_saved_model_gives_equal_probabilities_in_a_new_process(model, tmp_path):
    model.save(tmp_path)
    code = "import sys, peerpulse as p; print(p.Classifier.load(sys.argv[1]).predict_proba(sys.argv[2:]).tolist())"
    printed = subprocess.run([sys.executable, "-c", code, tmp_path, *NEW], capture_output=True, check=True).stdout
    np.testing.assert_allclose(json.loads(printed), model.predict_proba(NEW), atol=1e-9)


@pytest.mark.parametrize("name", ["classifier.json", "classifier.safetensors"])
def test_a_missing_or_damaged_file_is_refused_by_name(model, tmp_path, name):
    model.save(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-9])
    with pytest.raises(pp.PeerpulseError, match=f"{name} is damaged"):
        pp.Classifier.load(tmp_path)
    (tmp_path / name).unlink()
    with pytest.raises(pp.PeerpulseError, match=f"{name} is missing"):
        pp.Classifier.load(tmp_path)


def test_an_explanation_names_the_telling_word(model):
    found = model.explain("Well, today it was the insomnia.", samples=60, words=2)
    assert found.row(0)[::2] == ("sleep", "insomnia")
    assert model.explain("Well, today it was the insomnia.", "food", samples=60)["weight"][0] < 0


def test_labels_may_be_lists(made_up):
    model = pp.Classifier().fit(*made_up(60, multiple=True))
    assert model.predict(["my bill, then bread", "nap and dream again"]) == [["food", "money"], ["sleep"]]
    assert model.score(*made_up(20, seed=3, multiple=True)) > 0.7


def test_a_code_with_one_example_is_a_warning_and_minus_one_is_a_code(made_up):
    texts, labels = made_up(21)
    numbers = [{"money": -1, "food": 0, "sleep": 1}[label] for label in labels]
    with pytest.warns(pp.PeerpulseWarning, match=r"7 \(1\)"):
        model = pp.Classifier().fit([*texts, "my dog"], [*numbers, 7])
    assert model.predict(["insurance bill", "rice salad"]).tolist() == [-1, 0]


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["a"], "2 texts but 1 labels"), (["a", "a"], "nothing to tell"), (["a", None], "Label 1"), (["a", 1], "mix")],
)
def test_bad_labels_are_explained(labels, message):
    with pytest.raises(pp.PeerpulseError, match=message):
        pp.Classifier().fit(["one", "two"], labels)


def test_random_labels_validate_at_chance_even_when_every_text_is_repeated(made_up):
    texts = list(dict.fromkeys(made_up(70)[0]))
    labels = np.random.default_rng(0).choice(["a", "b"], len(texts)).tolist()
    overall = pp.Classifier().validate(texts * 2, labels * 2).scores.overall
    assert overall.filter(measure="accuracy")["value"].item() < 0.65


def test_the_deep_encoder_is_the_same_encoder():
    texts = pl.Series(NEW)
    np.testing.assert_allclose(load_deep_encoder().encode(texts)[:, MEANING], load_encoder().encode(texts), atol=1e-5)


@pytest.mark.parametrize(("size", "taught", "terms"), [(90, 60, 40), (90, 20, 40), (600, 500, 400)])
def test_large_and_small_problems_have_the_same_solution(size, taught, terms):
    random = np.random.default_rng(0)
    counts = sparse.random_array((size, terms), density=4 / terms, rng=0).tocsr()
    blocks = {"a": random.normal(size=(size, 9)) / 3, "b": counts}
    rows, targets = random.permutation(size)[:taught], random.random((taught, 3))
    ridges = [Ridge(blocks, {"a": 1, "b": 0.5}, 1, remember=r) for r in (True, False)]
    np.testing.assert_allclose(*(ridge.scores(ridge.fit(rows, targets)) for ridge in ridges), atol=0.02)


def test_balanced_decisions_find_a_rare_code():
    random = np.random.default_rng(0)
    chances = random.dirichlet([3, 3, 0.3], 4000)
    truth = random.multinomial(1, chances).astype(bool)
    plain, balanced = (macro_f1(truth, Rule.fit(chances, False, balanced=b)(chances)) for b in (False, True))
    assert balanced > plain + 0.01


def test_only_repeated_labels_are_accepted_and_in_equal_numbers():
    first = np.array([[0.99, 0.01]] * 6 + [[0.01, 0.99]] * 2 + [[0.6, 0.4]])
    later, calls = np.vstack([[[0.01, 0.99]] * 2, first[2:]]), iter(range(99))
    found = LookUpList(rounds=2).run(lambda rows, flags: later if next(calls) else first, 2)
    assert found.rows.tolist() == [2, 3, 6, 7]
    assert found.flags.sum(axis=0).tolist() == [2, 2]


def test_pseudo_labels_are_learnt_from_only_when_the_gain_exceeds_its_error(made_up, monkeypatch):
    found = []
    for gain in (0.01, 0.03):
        monkeypatch.setattr("peerpulse.models.teacher.f1_gain", lambda *_, gain=gain: (gain, 0.02))
        found.append(pp.Classifier(threshold=0.6).fit(*made_up(30), unlabeled=made_up(100, seed=1)[0]))
    dropped, kept = found
    assert dropped.self_training_["accepted"] == 0 < kept.self_training_["accepted"]
    assert not np.allclose(dropped.predict_proba(NEW), kept.predict_proba(NEW))
    assert kept.score(*made_up(30, seed=2)) > 0.9


def test_one_learner_can_label_for_another():
    points = np.random.default_rng(0).normal(size=(200, 2)) + np.tile([[-3], [3]], (100, 1))
    labels = np.tile([-1, 1], 100)
    model = SelfTraining(LogisticRegression(), GaussianNB()).fit(points[:6], labels[:6], points[6:150])
    assert model.learner_.class_count_.sum() == 6 + len(model.pseudo_labels_.rows) > 100
    assert model.score(points[150:], labels[150:]) > 0.95
