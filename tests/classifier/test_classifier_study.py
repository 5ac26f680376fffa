import shutil

import polars as pl
import pytest

import peerpulse as pp
from peerpulse.coding.codebook import Codebook
from peerpulse.report.sections import model_quality
from peerpulse.report.source import Source
from peerpulse.study.labels import LabelStore


@pytest.fixture(scope="module")
def original(made_up, tmp_path_factory):
    """Ninety posts, of which sixty are labelled, the first of them wrongly."""
    folder, (texts, labels) = tmp_path_factory.mktemp("coded"), made_up(90)
    columns = {"id": [f"p{i}" for i in range(90)], "author": [f"writer{i // 2}" for i in range(90)], "text": texts}
    pl.DataFrame(columns | {"concern": ["sleep", *labels[1:60], *[None] * 30]}).write_csv(folder / "posts.csv")
    study = pp.Study(folder / "study")
    study.import_files(folder / "posts.csv")
    study.labels_from_column("concern")
    study.train(out=folder / "model")
    study.classify()
    return study


@pytest.fixture
def coded(original, tmp_path):
    return pp.Study(shutil.copytree(original.path, tmp_path / "coded"))


def test_every_post_is_classified_and_labelled_ones_are_also_held_out(original, made_up):
    predictions, held_out = original.table("predictions"), original.table("held_out")
    assert predictions.columns == ["codebook", "post_id", "position", "labels", "p_food", "p_money", "p_sleep"]
    assert predictions["labels"].list.first()[60:].to_list() == made_up(90)[1][60:]
    assert len(held_out) == 60
    assert held_out.filter(post_id="p0")["p_sleep"].item() < predictions["p_sleep"][0]


def test_train_prints_its_validation_and_does_no_work_twice(coded, command):
    before = coded.folder.catalogue.parts()
    printed = command("train", "--study", coded.path)
    assert all(part in printed for part in ("up to date", "Precision", "Confusion", "Learning curve", "p0"))
    coded.classify()
    assert coded.folder.catalogue.parts() == before
    assert coded.table("label_doubts")["post_id", "coded", "suggested"].row(0) == ("p0", ["sleep"], ["money"])


def test_a_saved_model_classifies_another_study_within_word_limits(original, posts_file, tmp_path):
    other = pp.Study(tmp_path / "other")
    other.import_files(posts_file(id=["a", "b", "c"], text=["rice", "the bill was huge", "nap " * 9]))
    other.classify(model=original.path.parent / "model", min_words=2, max_words=8)
    assert other.table("predictions")["codebook", "post_id", "labels"].rows() == [("concern", "b", ["money"])]
    assert other.explain("b", model=original.path.parent / "model", samples=40)["word"][0] == "bill"
    other.classify(model=original.path.parent / "model", min_words=50)
    assert other.table("predictions").is_empty()


def test_a_file_trains_a_second_codebook_for_sentences(coded, command, made_up, posts_file, tmp_path):
    texts, labels = made_up(30, multiple=True)
    file = posts_file("needs.csv", text=texts, label=["|".join(each) for each in labels])
    assert "Missed" in command("train", file, "--unit", "sentence", "--fast", "--out", tmp_path / "needs")
    coded.classify(model=tmp_path / "needs")
    counts = coded.table("predictions").group_by("codebook").agg(pl.col("position").count())
    assert dict(counts.rows()) == {"concern": 0, "needs": 90}
    with pytest.raises(pp.PeerpulseError, match="differ from those of the study's codebook"):
        coded.classify("concern", model=tmp_path / "needs")


def test_an_outside_model_that_saw_the_labels_is_warned_of_and_has_nothing_held_out(coded, made_up, tmp_path):
    pp.Classifier().fit(*made_up(15)).save(tmp_path / "outside")
    with pytest.warns(pp.PeerpulseWarning, match="trained on 1. of the texts"):
        coded.classify("concern", model=tmp_path / "outside")
    assert "held_out" not in coded.tables()


def test_the_report_shows_quality_hides_small_cells_and_notices_a_changed_codebook(coded):
    section = model_quality.build(Source(coded.folder, coded.selection()))
    assert section.blocks[0].numbers["Code"].to_list() == ["food", "money", "sleep", "Macro average"]
    assert section.blocks[1].numbers.filter(coded="sleep")["items"].to_list() == [0, None, None]
    LabelStore(coded.folder).save_codebook(Codebook("concern", {"food": "Meals", "money": "", "sleep": ""}))
    assert "have changed" in model_quality.build(Source(coded.folder, coded.selection())).blocks[0].text
    assert [state.stale for state in coded.status() if state.step == "train"] == ["the labels have changed"]
