"""Forgetting one member of a study on which every kind of step has run."""

import io
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import polars as pl
import pytest
from forget_traces import NAME, OWN_PAGE, PHRASE, PLANTED, SHARED_PAGE, planted_forum, traces
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import peerpulse as pp
from peerpulse.coding.codebook import Codebook
from peerpulse.pipeline.collecting_journal import Journal
from peerpulse.pipeline.units import Output, Unit, execute
from peerpulse.study.folder import StudyFolder
from peerpulse.study.labels import Label, LabelStore

pytestmark = pytest.mark.filterwarnings("ignore::peerpulse.errors.PeerpulseWarning")

EDITED = ["mention", "paste", "plain", "profile", "quote"]


def write_warc(path):
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for url, subject in ((OWN_PAGE, "axolotl keeping"), (SHARED_PAGE, "insulin storage")):
            paragraphs = "".join(
                f"<p>Part {n} of our guide to {subject} says what to do, when to do it and why it matters.</p>"
                for n in range(12)
            )
            html = f"<html><title>{subject}</title><article>{paragraphs}<p>With thanks to {NAME}.</p></article></html>"
            head = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            writer.write_record(
                writer.create_warc_record(url, "response", io.BytesIO(html.encode()), http_headers=head)
            )


def run_every_step(study, folder):
    study.analyze(fast=True)
    study.normalise()
    study.find_concepts()
    study.links(warc=folder / "pages.warc")
    study.topics()
    study.rename_topic(1, "Our own name")
    study.add_codebook(Codebook("kind", {"new": "Lately diagnosed", "old": f"As in: {PHRASE}"}, False, "post"))
    pp.Study(study.path, pp.Cohort(keywords=[NAME, "sugar"])).sample(size=5)
    study.sample(size=1000)
    labels = [
        Label(post, None, "ann", ("new" if forum == "Newly diagnosed" else "old",), note=f"Ask {NAME}" * (post == "p0"))
        for post, forum in [("p0", ""), *study.table("posts").select("id", "forum").tail(60).rows()]
    ]
    LabelStore(study.folder).record("kind", labels, "test")
    study.train(fast=True)
    study.classify()
    study.prevalence()
    study.deaths()
    study.review_death(NAME, "dismissed", note="A rumour")
    study.compare("forum", fast=True)
    pp.Study(study.path, pp.Cohort(keywords=["sugar", "marmoset"], exclude_authors=[NAME])).report()

    Journal(study.key_file or study.folder.entries, f'["bluesky", ["{NAME}"]]').record({NAME: "cursor"})
    (study.path / "cache").mkdir(exist_ok=True)
    (study.path / "cache" / "index").write_text(PHRASE)
    with study.folder.writing():
        tables = {"novelty": study.table("posts").select(post_id="id", neighbour=pl.col("text").shift())}
        unit = Unit("all", "any", partial(Output, tables, {"example": PHRASE}))
        execute(study.folder, "future step", [unit], study.progress, title="", settings={"about": PHRASE})
    with closing(sqlite3.connect(study.folder.entries)) as database:
        database.executescript(
            f"PRAGMA secure_delete = OFF; CREATE TABLE drafts AS SELECT '{PHRASE * 200}'; DROP TABLE drafts;"
        )


@pytest.fixture(scope="module", params=[False, True], ids=["pseudonyms", "identities"])
def original(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("forget")
    planted_forum().write_csv(folder / f"{NAME}-forum.csv")
    write_warc(folder / "pages.warc")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PEERPULSE_KEYS", str(folder / "keys"))
        study = pp.Study(folder / "study")
        study.import_files(folder / f"{NAME}-forum.csv", keep_identities=request.param)
        run_every_step(study, folder)
    return folder


@pytest.fixture
def study(original, tmp_path, monkeypatch):
    shutil.copytree(original, tmp_path / "copy")
    monkeypatch.setenv("PEERPULSE_KEYS", str(tmp_path / "copy" / "keys"))
    return pp.Study(tmp_path / "copy" / "study")


def planted(study):
    return [*PLANTED, study.table("posts").filter(id="z0")["author"].item()]


def test_a_planted_phrase_and_name_are_gone_from_every_file_and_stay_gone(study, tmp_path):
    words, keeps = planted(study), study.key_file is None
    places = {"posts", "normalised", "pages", "visits", "_topic_counts", "death_mentions", "novelty", "index"}
    places |= {"catalogue.sqlite", "entries.sqlite", "report.html", "rejected" if keeps else "key"}
    assert places <= traces(study, words).keys()

    gone = study.forget(authors=NAME.upper())
    assert (gone.posts, gone.reposts, gone.edited, gone.labels, gone.pages) == (10, 1, len(EDITED), 10, 1)
    assert traces(study, words) == {}

    size = len(study.table("posts"))
    planted_forum().reverse().write_csv(tmp_path / "again.csv")
    (again,) = study.import_files(tmp_path / "again.csv", keep_identities=keeps)
    assert (again.added, again.forgotten) == (0, 10)
    report = study.run(fast=True).read_text(encoding="utf-8")
    assert len(study.table("posts")) == size
    assert "forgotten (removed on request)" in report
    assert "not yet run again: " in report
    assert traces(study, words) == {}


def test_other_peoples_results_labels_and_topic_names_survive(study):
    others = ~pl.col("post_id").str.contains(r"^z\d|^repost$")
    tables = ("sentences", "normalised", "predictions", "categories", "concepts")
    before = {name: study.table(name).filter(others, ~pl.col("post_id").is_in(EDITED)) for name in tables}
    lists = {name: study.table(name).filter(others) for name in ("labels", "samples", "held_out")}
    posts, topics = study.table("posts").filter(pl.col("id").str.contains(r"^p\d")), study.table("topics")["topic"]

    study.forget(authors=[NAME])

    for name, rows in (before | lists).items():
        assert study.table(name).drop("note", strict=False).equals(rows.drop("note", strict=False)), name
    assert study.table("posts").filter(~pl.col("id").is_in(EDITED)).equals(posts)
    assert study.table("posts").filter(id="paste")["text"].item() == "You said […] and I laughed."
    assert study.table("pages")["url"].to_list() == [SHARED_PAGE]
    stale = {state.step: state.stale for state in study.status()}
    assert stale["analyze"] == "5 posts not analysed"
    assert all(stale[step] for step in ("train", "topics", "deaths", "compare", "prevalence", "future step", "report"))
    assert not stale["links"]
    assert not stale["forget"]
    assert len(study.prevalence())
    again = study.topics()
    assert set(topics) <= set(again["topic"])
    assert again.filter(topic=1)["label"].item() == "Our own name"


def test_a_preview_changes_nothing_and_counts_what_then_goes(study):
    def files():
        return {path: path.read_bytes() for path in study.path.parent.rglob("*") if path.is_file()}

    before, preview = files(), study.forget(authors=[NAME], dry_run=True)
    assert files() == before
    assert preview == study.forget(authors=[NAME])


KILLED = """
import os, sys, pkgutil, peerpulse
owner, _, name = sys.argv[2].rpartition(".")
setattr(pkgutil.resolve_name(owner), name, lambda *arguments: os._exit(9))
peerpulse.Study(sys.argv[1]).forget(authors=sys.argv[3])
"""


@pytest.mark.parametrize(
    "point",
    [
        "pipeline.forgetting.survey",
        "study.catalogue.Catalogue.replace_all",
        "pipeline.links.match_posts",
        "study.forgetting.compact",
    ],
)
def test_a_killed_act_is_finished_by_the_next_writer(study, point):
    words = planted(study)
    killed = subprocess.run([sys.executable, "-c", KILLED, study.path, f"peerpulse.{point}", NAME], check=False)
    assert killed.returncode == 9
    assert "unfinished" in {state.step: state.stale for state in study.status()}["forget"]
    with pytest.raises(pp.PeerpulseError, match="Forgetting is under way"):
        study.table("posts")
    with pytest.raises(pp.PeerpulseError, match="Forgetting is under way"), StudyFolder(study.path).writing():
        pass

    study.analyze(fast=True)

    assert traces(study, words) == {}
    assert study.table("forgotten").select("posts", "labels").rows() == [(10, 10)]
