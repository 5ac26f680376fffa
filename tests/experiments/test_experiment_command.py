import polars as pl
import pytest

import peerpulse as pp
from peerpulse.api.experiments import experiment
from peerpulse.experiments import running
from peerpulse.pipeline.training_files import LabelledFile

DESIGN = {"protocol": {"folds": 2}, "runs": [{"features": ["tfidf"], "learners": ["logistic", "naive-bayes"]}]}
TOML = """
protocol.folds = 2
[features.glove]
kind = "word-vectors"
[[runs]]
features = ["position + thread", "glove"]
learners = ["logistic"]
"""


@pytest.fixture
def table(synthetic, tmp_path):
    synthetic(60, 30).drop("post_position", "replies").rename({"post_id": "id"}).write_csv(tmp_path / "labels.csv")
    return tmp_path / "labels.csv"


def test_a_study_is_classified_by_a_saved_trial_that_reads_its_threads(table, command, tmp_path, synthetic):
    study, design = pp.Study(tmp_path / "study"), tmp_path / "mine.toml"
    design.write_text(TOML)
    study.import_files(table)
    study.labels_from_column("label")
    said = command("experiment", "--study", study.path, "--design", design, "--save", "best", "--set", "seed=1")
    assert "glove: It needs a file of pretrained vectors. Give one with --set features.glove.file=PATH" in said
    out = study.path / "experiments" / "label-mine"
    assert pl.read_csv(out / "results.csv")["learner", "accuracy"].row(1) == ("logistic", 1.0)
    assert pl.read_csv(out / "not_run.csv")["features"].to_list() == ["glove"]
    assert "text" not in pl.read_csv(out / "shared_errors.csv")

    study.classify(model=out / "model")
    assert study.table("predictions")["labels"].list.first().to_list() == synthetic(90)["label"].to_list()
    assert "label-mine: 2 of 3 trials on 60 labels" in [state.summary for state in study.status()]
    with pytest.raises(pp.PeerpulseError, match="saved by an experiment"):
        pp.Classifier.load(out / "model")


def test_a_stopped_grid_resumes_and_changed_labels_start_it_again(table, tmp_path, monkeypatch):
    ran, run_trial = [], running.run_trial

    def counted(bench, trial):
        ran.append(trial.learner_names)
        if len(ran) == 3:
            raise KeyboardInterrupt
        return run_trial(bench, trial)

    monkeypatch.setattr(running, "run_trial", counted)
    with pytest.raises(KeyboardInterrupt):
        experiment(table, DESIGN, out=tmp_path / "out")
    assert len(experiment(table, DESIGN, out=tmp_path / "out").table) == 3
    assert ran == ["majority", "logistic", "naive-bayes", "naive-bayes"]
    table.write_text(table.read_text().replace("neutral", "plain"))
    experiment(table, DESIGN, out=tmp_path / "out")
    assert len(ran) == 7


def test_the_page_draws_and_shows_no_post_or_rare_word(table, tmp_path, page):
    rows, first = pl.read_csv(table), pl.int_range(pl.len()) == 0
    secret = (
        pl.when(pl.col("label") == "negative", pl.int_range(pl.len()) < 12)
        .then(pl.lit(" zebra zebra"))
        .otherwise(pl.lit(""))
    )
    wrong = pl.when(first).then(pl.lit("neutral")).otherwise("label").str.replace("neutral", "<b>plain</b>")
    rows.with_columns(pl.col("text") + secret, label=wrong).write_csv(table)
    results = experiment(table, DESIGN | {"by": ["community"]}, out=tmp_path, changes={"features.tfidf.min_texts": 1})
    assert results.shared_errors.filter(models=2)["item"].to_list() == [1]
    assert "never" in results.top_features.filter(trial=2, code="negative")["feature"]

    page.goto((tmp_path / "results.html").as_uri())
    shown = page.locator("main").inner_text()
    assert all(words in shown for words in ("<b>plain</b>", "By community", "wrong in all 2 leading models"))
    for chart in page.locator(".chart").all():
        chart.scroll_into_view_if_needed()
        chart.locator("svg").first.wait_for()
    html = page.locator("main").inner_html()
    assert not any(private in html for private in ("zebra", "writer1", rows["text"][0]))


def test_one_code_of_several_is_learnt_as_yes_or_no(table, tmp_path):
    table.write_text(table.read_text().replace(",negative,", ",negative|urgent,"))
    with pytest.warns(pp.PeerpulseWarning, match="no label"):
        with pytest.raises(pp.PeerpulseError, match="Give --code one of: negative, neutral, positive, urgent"):
            experiment(table, DESIGN, out=tmp_path)
        results = experiment(table, DESIGN, out=tmp_path, code="urgent")
    assert results.per_label.filter(trial=2)["code", "items"].rows() == [("not urgent", 40), ("urgent", 20)]


def test_sentences_are_numbered_within_their_posts(synthetic, tmp_path):
    rows = synthetic().select("text", "label", "thread_id", id="post_id", post_id=pl.col("thread_id") + "p")
    rows.write_csv(tmp_path / "sentences.csv")
    changes = {"runs.1.features": ["position"]}
    results = experiment(
        LabelledFile(tmp_path / "sentences.csv", unit="sentence"), DESIGN, out=tmp_path, changes=changes
    )
    assert results.bench.labelled["position", "post_position"][:3].rows() == [(0, 0), (1, 0), (2, 0)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"runs.1.features": ["factuality"], "features.factuality.column": "kind"}, "needs a column 'kind'"),
        ({"runs.1.features": ["word-vectors"], "features.word-vectors.file": "no.vec"}, "no.vec does not exist"),
        ({"protocol.kind": "across", "protocol.test": ["east"]}, "They have: north, south"),
        ({"runs.1.threshold": 0.9, "unlabelled": 0}, "needs unlabelled texts"),
        ({"runs.1.learners": ["knn"], "learners.knn.n_neighbors": 99}, "knn: Expected n_neighbors"),
        ({"runs.1.costs": True, "costs.good.bad": 2}, "'good', which is not one of the labels"),
    ],
)
def test_what_is_lacking_is_named(table, tmp_path, changes, message):
    with pytest.raises(pp.PeerpulseError, match=message):
        experiment(table, DESIGN, out=tmp_path, changes=changes)


def test_the_labels_own_column_is_never_a_feature(table, tmp_path):
    with pytest.raises(pp.PeerpulseError, match="needs a column 'factuality'"):
        experiment(table, DESIGN, out=tmp_path, changes={"label": "factuality", "runs.1.features": ["factuality"]})


def test_a_saved_trial_can_be_explained(table, tmp_path):
    experiment(table, DESIGN, out=tmp_path, save=2)
    study = pp.Study(tmp_path / "study")
    study.import_files(table)
    words = study.explain("p61", model=tmp_path / "model", samples=100)
    assert set(words["code"]) == {"negative"}
    assert words["weight"].max() > 0
