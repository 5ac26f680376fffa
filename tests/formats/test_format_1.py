"""A study and models of format version 1, which every later version must open. See `make_format_1.py`.

When one of these fails, the code needs a way to read the old form. The archive stays as it is.
"""

import json
import tarfile
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import peerpulse as pp
from peerpulse.example.forum import forum
from peerpulse.topics.assign import assign
from peerpulse.topics.corpus import prepare
from peerpulse.topics.epochs import choose_calendar
from peerpulse.topics.model import TopicModel
from peerpulse.web import keeping
from peerpulse.web.server import Workbench

pytestmark = pytest.mark.filterwarnings("ignore:.*(tied or in doubt|No coded sample)")

ENTERED = ("labels", "label_history", "samples", "settled_labels")
# The int8 kernels round differently on different processors.
CLOSE = 0.03


@pytest.fixture
def old(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setenv("PEERPULSE_KEYS", str(tmp_path / "keys"))
    return tmp_path


@pytest.fixture
def study(old):
    return pp.Study(old / "study")


def expected(old, table):
    return pl.read_parquet(old / "expected" / "tables" / f"{table}.parquet")


def assert_holds(study, table, rows):
    """A later version may add columns."""
    assert_frame_equal(study.table(table).select(rows.columns), rows)


def assert_entries_stand(old, study):
    for table in ENTERED:
        assert_holds(study, table, expected(old, table))
    assert study.table("topics").filter(topic=1)["label"].to_list() == ["Our own name"]
    verdicts = study.table("deaths", identities=True).select("subject", "status", "note")
    assert verdicts.rows() == [("Sam_K77", "confirmed", "Told by the family")]


def test_every_table_has_the_rows_that_it_had(old, study):
    tables = [path.stem for path in (old / "expected" / "tables").iterdir()]
    assert len(tables) == 48
    for table in tables:
        assert_holds(study, table, expected(old, table))
    assert_entries_stand(old, study)
    authors = pl.read_parquet(old / "expected" / "authors.parquet")
    assert study.table("posts", identities=True).select("id", "author").equals(authors)


def test_status_lists_every_step_and_what_people_paid_for_is_not_stale(study):
    stale = {state.step: state.stale for state in study.status()}
    assert {"analyze", "concepts", "links", "topics", "prevalence", "deaths", "compare", "experiment"} <= stale.keys()
    assert [stale[step] for step in ("import", "train", "forget")] == [None] * 3


def test_the_report_is_written_from_the_stored_results(study):
    assert "Our own name" in study.report().read_text(encoding="utf-8")


def test_old_files_are_known_and_new_posts_get_the_same_pseudonyms(old, study):
    before = study.table("posts")
    study.import_files(old / "posts.csv", old / "later.jsonl")
    assert study.table("posts").equals(before)

    pl.read_csv(old / "posts.csv", truncate_ragged_lines=True).head(-1).reverse().write_csv(old / "again.csv")
    pl.DataFrame({"id": ["n1"], "author": ["ANN"], "text": ["Back again."]}).write_csv(old / "new.csv")
    again, new = study.import_files(old / "again.csv", old / "new.csv")
    assert (again.added, again.forgotten, new.added) == (0, 1, 1)
    assert study.table("posts").filter(pl.col("id").is_in(["m2", "n1"]))["author"].n_unique() == 1


def test_every_step_runs_again_with_more_posts_and_keeps_what_people_entered(old, study):
    more = forum(3, seed=9).with_columns(("n" + pl.col("id", "thread_id", "parent_id")).name.keep())
    more.write_csv(old / "more.csv")
    study.run(old / "more.csv", fast=True)
    study.links(warc=old / "pages.warc")
    study.classify()
    study.deaths()
    study.compare("forum", fast=True)

    assert len(study.table("analysis")) == len(study.table("posts")) > len(expected(old, "posts"))
    assert set(expected(old, "topics")["topic"]) <= set(study.table("topics")["topic"])
    assert_holds(study, "pages", expected(old, "pages"))
    assert study.prevalence()["estimate"].null_count() == 0
    assert_entries_stand(old, study)


def test_an_author_can_be_forgotten(old, study):
    posts = study.table("posts", identities=True)
    theirs = posts.filter(author="member0")["id"].implode()
    gone = study.forget(authors=["member0"])
    assert gone.posts == len(theirs[0]) > 0
    assert gone.labels > 0
    for table in ("labels", "sentences", "predictions"):
        assert_holds(study, table, expected(old, table).filter(~pl.col("post_id").is_in(theirs)))
    study.run(fast=True)


def test_the_workbench_shows_it(study, monkeypatch):
    monkeypatch.setattr(keeping, "PATIENCE_SECONDS", 120)
    pages = {
        "": "posts",
        "read?search=funeral": "funeral",
        "code": "kind",
        "topics": "Our own name",
        "deaths": "family",
    }
    with Workbench(study) as bench, httpx.Client(base_url=bench.url, timeout=120, trust_env=False) as web:
        for address, words in pages.items():
            page = web.get(address)
            assert page.status_code == 200, address
            assert words in page.text, address


def test_the_studys_classifier_and_a_saved_trial_still_classify(old, study):
    study.classify(min_words=1)  # a new setting, so that the stored predictions are not just kept
    now, then = study.table("predictions"), expected(old, "predictions")
    assert_frame_equal(now.select(then.columns).drop("labels"), then.drop("labels"), abs_tol=CLOSE)

    (trial,) = (old / "study" / "experiments").glob("*/model")
    study.classify("trial", model=trial)
    assert len(study.table("predictions").filter(codebook="trial")) == len(then)


@pytest.mark.parametrize("kind", ["default", "fast"])
def test_a_saved_classifier_predicts_what_it_did(old, kind):
    answers = json.loads((old / "expected" / "classifiers.json").read_text(encoding="utf-8"))
    model = pp.Classifier.load(old / "models" / kind)
    assert model.predict(answers["texts"]).tolist() == answers[kind]["labels"]
    np.testing.assert_allclose(model.predict_proba(answers["texts"]), answers[kind]["probabilities"], atol=CLOSE)


def test_a_saved_topic_model_finds_the_topics_that_it_did(old):
    model, texts = TopicModel.load(old / "models" / "topics"), pl.read_parquet(old / "expected" / "topic_texts.parquet")
    posts = prepare(texts)
    documents = assign(posts, model, choose_calendar(posts["time"]))[0]
    assert_frame_equal(documents, pl.read_parquet(old / "expected" / "topic_documents.parquet"), abs_tol=0.01)
    refitted = pp.track_topics(texts["text"], texts["time"], previous=model).model
    assert set(model.topics["topic"]) <= set(refitted.topics["topic"])
