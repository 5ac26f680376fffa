import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, nullcontext

import polars as pl
import pytest

import peerpulse as pp
from peerpulse.example.forum import forum
from peerpulse.progress import Progress


def parts(study, table):
    return {part.file for part in study.folder.catalogue.parts(table)} if study.folder.exists else set()


def stale(study):
    return {state.step for state in study.status() if state.stale}


def test_a_rerun_rewrites_nothing(study):
    study.run(fast=True)
    before = {path: path.stat().st_mtime_ns for path in [*study.path.glob("parts/*/*"), study.path / "report.html"]}
    study.run(fast=True)
    assert {path: path.stat().st_mtime_ns for path in before} == before
    assert stale(study) == set()


def test_a_second_file_makes_results_stale_and_only_its_posts_are_analysed(study, posts_file):
    before = parts(study, "analysis")
    study.import_files(posts_file(id=["new"], text=["I feel so much better today."]))
    assert {"analyze", "report"} <= stale(study)
    study.analyze(fast=True)
    (added,) = parts(study, "analysis") - before
    assert before < parts(study, "analysis")
    assert pl.read_parquet(study.path / added)["post_id"].to_list() == ["new"]


def test_another_model_replaces_the_labels_and_leaves_the_posts(tmp_path, posts_file):
    study = pp.Study(tmp_path / "study")
    study.import_files(posts_file(text=["I feel awful.", "The scan was clear."]))
    study.analyze(fast=True)
    posts, labels = parts(study, "posts"), parts(study, "analysis")
    study.analyze()
    assert parts(study, "posts") == posts
    assert parts(study, "analysis").isdisjoint(labels)
    assert len(pl.read_parquet(study.path / "parts/analysis")) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("interruption", ["SIGINT", "SIGKILL"])
def test_an_interrupted_import_keeps_its_finished_parts_and_resumes(tmp_path, interruption):
    count = 200_000
    number = pl.int_range(count).cast(pl.String)
    pl.select(id=number, text="Post number " + number + " for @pal" + number).write_csv(tmp_path / "big.csv")
    study = pp.Study(tmp_path / "study")
    line = [sys.executable, "-m", "peerpulse", "import", tmp_path / "big.csv", "--study", study.path]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        while not parts(study, "posts") and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(getattr(signal, interruption))
        assert "Traceback" not in process.communicate()[1]
    finished = parts(study, "posts")
    assert "import" in stale(study)

    study.import_files(tmp_path / "big.csv")
    assert finished < parts(study, "posts")
    assert pl.read_parquet(study.path / "parts/posts")["id"].cast(pl.Int64).sort().to_list() == list(range(count))


def test_an_interrupted_analysis_resumes_to_the_same_result(tmp_path):
    for seed in (1, 2):
        forum(8, seed).write_csv(tmp_path / f"{seed}.csv")

    class Impatient(Progress):
        def task(self, title, total):
            return nullcontext(lambda amount: signal.raise_signal(signal.SIGINT))

    stopped, straight = pp.Study(tmp_path / "stopped"), pp.Study(tmp_path / "straight")
    for study in (stopped, straight):
        study.import_files(tmp_path / "1.csv", tmp_path / "2.csv")
    with pytest.raises(KeyboardInterrupt):
        pp.Study(stopped.path, progress=Impatient()).analyze(fast=True)
    (finished,) = parts(stopped, "analysis")
    for study in (stopped, straight):
        study.analyze(fast=True)
    assert finished in parts(stopped, "analysis")
    assert stopped.table("sentences").equals(straight.table("sentences"))


def test_a_second_writer_is_told_so_while_readers_go_on(study, command):
    with study.folder.writing():
        assert "Another peerpulse command is writing" in command("analyze", "--study", study.path, fails=True)
        assert "sentences" in command("status", "--study", study.path)


def test_a_lost_part_is_named_and_redone(study):
    before = study.table("sentences")
    (file,) = parts(study, "sentences")
    (study.path / file).unlink()
    with pytest.raises(pp.PeerpulseError, match="missing or damaged"):
        study.table("sentences")
    with pytest.warns(pp.PeerpulseWarning, match="missing or damaged"):
        study.analyze(fast=True)
    assert study.table("sentences").equals(before)


def test_a_study_of_a_later_format_is_refused(study):
    with closing(sqlite3.connect(study.path / "catalogue.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(pp.PeerpulseError, match="Upgrade peerpulse"):
        study.status()
