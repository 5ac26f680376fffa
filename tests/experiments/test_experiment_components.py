"""Every feature and learner really trains, and gives the same answers once saved, alone and among other texts."""

import numpy as np
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline

import peerpulse as pp
from peerpulse.experiments.bench import Bench, with_normalised
from peerpulse.experiments.design import Design
from peerpulse.experiments.features.vector_files import read_vectors
from peerpulse.experiments.model import ExperimentModel
from peerpulse.experiments.registry import FEATURES, LEARNERS, build
from peerpulse.models import base, saving

GENSIM = ("word-vectors", "word2vec", "doc2vec")
NEURAL = ("cnn", "lstm", "bilstm", "fine-tuned-bert")
SMALL = {
    "word2vec": {"size": 16, "epochs": 150},
    "doc2vec": {"size": 16, "epochs": 150},
    "predicted-factuality": {"fast": True},
    "random-forest": {"n_estimators": 10},
    "learn++": {"networks": 3},
    "vote": {"members": ["linear-svm", "naive-bayes", "knn"]},
    "fine-tuned-bert": {"epochs": 2, "length": 12, "rate": 2e-4},
} | {name: {"units": 12, "epochs": 15, "rate": 0.03, "dropout": 0.1} for name in NEURAL[:3]}


@pytest.fixture
def accuracy(synthetic, tmp_path):
    """Train, save and load one combination, and score it on new items."""

    def score(feature, learner, **options):
        features, learners = ({name: SMALL.get(name, {})} for name in (feature, learner))
        run = {"features": [feature], "learners": [learner]}
        changes = {f"features.{feature}.{name}": value for name, value in options.items()}
        design = Design.read({"features": features, "learners": learners, "runs": [run]}, changes)
        model = ExperimentModel.train(Bench(synthetic(60)), design.entries()[-1].trial, {})
        saving.write_folder(saving.to_files(model), tmp_path)
        loaded, new = ExperimentModel.load(saving.read_folder(tmp_path)), synthetic(18, seed=1)
        chances = loaded.of_items(new)
        np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)
        np.testing.assert_allclose(loaded.of_items(new[[7, 2]]), chances[[7, 2]], atol=2e-3)
        return (np.array(loaded.codes)[loaded.decide(chances).argmax(axis=1)] == new["label"].to_numpy()).mean()

    return score


@pytest.mark.parametrize("feature", FEATURES)
def test_every_feature_carries_a_planted_signal(accuracy, feature, vectors_file):
    if feature in GENSIM:
        pytest.importorskip("gensim")
    options = {"file": str(vectors_file)} if feature == "word-vectors" else {}
    assert accuracy(feature, "logistic", **options) > 0.6


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_learns_a_planted_signal(accuracy, learner):
    if learner in NEURAL:
        pytest.importorskip("torch")
    score = accuracy("minilm-words" if learner in NEURAL else "tfidf", learner)
    assert score == pytest.approx(1 / 3) if learner == "majority" else score > 0.85


@pytest.mark.parametrize(
    ("feature", "learner"), [("bert", "bilstm"), ("word2vec", "cnn"), ("thread", "knn"), ("bert", "naive-bayes")]
)
def test_learners_read_other_kinds_of_vector_too(accuracy, feature, learner):
    pytest.importorskip("torch")
    assert accuracy(feature, learner) > 0.85


def test_another_encoder_is_read_from_a_folder_and_named(synthetic, run, tmp_path):
    transformers = pytest.importorskip("transformers")
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.set_seed(0)
    transformers.BertModel(transformers.BertConfig(**shape)).save_pretrained(tmp_path)
    transformers.PreTrainedTokenizerFast(tokenizer_file=str(base.base_file("tokenizer.json"))).save_pretrained(tmp_path)
    table = run(
        synthetic(), {"features": {"bert": {"model": str(tmp_path)}}}, features=["bert"], learners=["logistic"]
    ).table
    assert table["features"][1] == f"bert ({tmp_path})"
    assert table["accuracy"][1] > 0.8
    start = "word " * 300
    whole = build(FEATURES, {"kind": "bert", "model": str(tmp_path)}, 0)
    ends = whole.describe(pl.DataFrame({"normalised": [start + "happy", start + "awful"]}))
    assert not np.allclose(*ends)


def test_training_stops_early_and_keeps_the_best_epoch():
    pytest.importorskip("torch")
    random = np.random.default_rng(0)
    noise, labels = np.fromiter(random.normal(size=(60, 4, 16)), object), np.arange(60) % 2
    options = {"kind": "cnn", "patience": 3, "rate": 0.03, "dropout": 0.0}
    stopped = build(LEARNERS, options | {"epochs": 50}, 0).fit(noise, labels)
    best = int(np.argmin(stopped.losses_)) + 1
    assert len(stopped.losses_) == best + 3 < 50
    cut_short = build(LEARNERS, options | {"epochs": best}, 0).fit(noise, labels)
    np.testing.assert_allclose(stopped.predict_proba(noise), cut_short.predict_proba(noise))


def test_word2vec_and_fasttext_files_are_read_and_a_broken_one_is_named(vectors_file, tmp_path):
    models, glove = pytest.importorskip("gensim.models"), read_vectors(str(vectors_file))
    for name in ("google.bin.gz", "wiki.vec"):
        glove.save_word2vec_format(str(tmp_path / name), binary="bin" in name)
        np.testing.assert_allclose(read_vectors(str(tmp_path / name))["nausea"], glove["nausea"])
    subwords = models.FastText([["nausea", "headache"]], vector_size=4, min_count=1, bucket=50, workers=1)
    models.fasttext.save_facebook_model(subwords, str(tmp_path / "cc.bin"))
    np.testing.assert_allclose(read_vectors(str(tmp_path / "cc.bin"))["nauseous"], subwords.wv["nauseous"], atol=1e-6)
    (tmp_path / "page.txt").write_text("<html>Not found here</html>")
    with pytest.raises(pp.PeerpulseError, match=r"page\.txt is not a whole file"):
        read_vectors(str(tmp_path / "page.txt"))


def test_components_work_in_a_scikit_learn_pipeline(synthetic):
    items = with_normalised(synthetic(), "model")
    pipeline = make_pipeline(build(FEATURES, {"kind": "tfidf"}, 0), build(LEARNERS, {"kind": "linear-svm"}, 0))
    assert pipeline.fit(items[:60], items["label"][:60].to_numpy()).score(items[60:], items["label"][60:]) > 0.9


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("I felt sick.", {"past"}),
        ("She takes the pills.", {"present"}),
        ("It won't hurt.", {"future", "negation"}),
        ("Ask your doctor.", {"imperative"}),
    ],
)
def test_grammar_finds_tense_and_negation(text, found):
    counts = FEATURES["grammar"].counted(pl.DataFrame({"text": [text]})).row(0, named=True)
    assert {name for name in ("past", "present", "future", "imperative", "negation") if counts[name]} == found


def test_a_model_that_holds_another_type_is_not_loaded():
    from fractions import Fraction

    import skops.io

    packed = np.frombuffer(skops.io.dumps({"features": [], "learner": Fraction}), np.uint8)
    with pytest.raises(pp.PeerpulseError, match="does not save"):
        ExperimentModel(["a", "b"], False, False, {"components": packed}, {}).probabilities(pl.Series(["text"]))
