import io
import os
import shutil
import signal
import socket
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import dask
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import peerpulse as pp
from peerpulse.example.forum import forum
from peerpulse.progress import Progress

POSTS = forum(120)


class Interfering(Progress):
    """Acts once, when the first unit of one task is done."""

    def __init__(self, title, act):
        self._title, self.act = title, act

    def task(self, title, total):
        return nullcontext(self._advance if title.startswith(self._title) else lambda amount: None)

    def _advance(self, amount):
        act, self.act = self.act, None
        if act:
            act()


@pytest.fixture
def twins(tmp_path, monkeypatch, posts_file):
    """Two studies with one key, and a folder of files that will make many parts. All paths are relative."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("peerpulse.pipeline.intake._UNIT_ROWS", 50)
    Path("export").mkdir()
    for number, rows in enumerate(POSTS.iter_slices(60)):
        rows.write_csv(f"export/{number}.csv")
    Path("export/notes.md").write_text("Not posts.")
    pp.Study("local").import_files(posts_file(id=["first"], author=["ann"], text=["Thanks @bob, call 07700 900123."]))
    shutil.copytree("local", "remote")
    return pp.Study("local"), Path("remote")


def assert_same(one, other):
    assert one.tables() == other.tables()
    for name in set(one.tables()) - {"visits"}:  # which holds the time of each
        assert_frame_equal(one.table(name, identities=True), other.table(name, identities=True), check_exact=True)
    assert {path.name for path in other.path.glob("parts/*/*")} == {
        Path(part.file).name for part in other.folder.catalogue.parts()
    }


def write_archive(path):
    links = POSTS["body"].str.extract(r"(https://\S+)").drop_nulls().unique(maintain_order=True)
    with Path(path).open("wb") as file:
        writer, head = WARCWriter(file), StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        for number, link in enumerate(links):
            text = "".join(f"<p>{body}</p>" for body in POSTS["body"].slice(6 * number, 6))
            padding = f"<!--{' ' * 70_000}-->" * (number == 0)  # a large page is read in a process of its own
            page = (
                f"<html><head><title>Page {number}</title></head><body><article>{text}</article>{padding}</body></html>"
            )
            writer.write_record(
                writer.create_warc_record(link, "response", io.BytesIO(page.encode()), http_headers=head)
            )


def test_every_step_runs_on_the_workers_and_gives_the_local_result(cluster, twins):
    local, remote = twins[0], pp.Study(twins[1], scheduler=cluster.address)
    forum(30, seed=5).with_columns("x" + pl.col("id").name.keep()).write_csv("more.csv")
    pp.Classifier(fast=True).fit(POSTS["body"][:120], POSTS["forum"][:120]).save("model")
    write_archive("pages.warc.gz")
    steps = [
        lambda study: study.import_files("export"),
        lambda study: study.import_files("more.csv"),
        lambda study: study.analyze(fast=True),
        lambda study: study.find_concepts(),
        lambda study: study.normalise(),
        lambda study: study.classify("forums", model="model"),
        lambda study: study.compare("forum", vader_posts=0),
        lambda study: study.links(warc="pages.warc.gz"),
        lambda study: study.topics(),
    ]
    for step in steps:
        before = cluster.jobs_done()
        step(local), step(remote)
        assert cluster.jobs_done() > before
    assert len(remote.table("pages")) > 5

    assert_same(local, remote)

    before = cluster.jobs_done()
    for study in (local, remote):
        study.topics(method="recipe", step="13w", pages=False)
    assert cluster.jobs_done() - before >= len(remote.table("topic_epochs"))
    assert_same(local, remote)


@pytest.mark.parametrize("during", ["Importing", "Analysing"])
def test_a_worker_that_is_killed_midway_changes_nothing(cluster, twins, during):
    progress = Interfering(during, cluster.workers[0].kill)
    local, remote = twins[0], pp.Study(twins[1], scheduler=cluster.file, progress=progress)
    for study in (local, remote):
        study.import_files("export")
        study.analyze(fast=True)
    assert progress.act is None
    assert cluster.workers[0].wait() == -signal.SIGKILL
    assert_same(local, remote)


def test_the_default_model_gives_the_same_labels(cluster, twins):
    local, remote = twins[0], pp.Study(twins[1], scheduler=cluster.address)
    before = cluster.jobs_done()
    local.analyze(), remote.analyze()
    assert cluster.jobs_done() > before
    assert_same(local, remote)


def test_errors_and_warnings_come_back_and_no_post_is_logged(cluster, twins):
    remote = pp.Study(twins[1], scheduler=cluster.address)
    with pytest.warns(pp.PeerpulseWarning, match="no language"):
        remote.import_files("export", languages=["fr"])
    Path("export/99.csv").write_text("text,date\nA private matter,03/04/2021\n")
    with pytest.raises(pp.PeerpulseError, match=r"99\.csv.*--day-first"):
        remote.import_files("export", languages=["en"])
    assert len(remote.table("posts")) > 500
    assert "private matter" not in (cluster.file.parent / "dask.log").read_text()


def test_a_worker_with_another_version_or_without_the_folder_is_named(cluster, study, monkeypatch):
    unseen = pp.Study(study.path / "absent", scheduler=cluster.address)
    with pytest.raises(pp.PeerpulseError, match=r"cannot see .*absent"):
        list(unseen.folder.workers.run([os.getpid]))
    monkeypatch.setattr("peerpulse.cluster.__version__", "0.0")
    with pytest.raises(pp.PeerpulseError, match=r"this command has peerpulse 0\.0"):
        pp.Study(study.path, scheduler=cluster.address).normalise()


def test_an_address_where_nothing_listens_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("peerpulse.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(pp.PeerpulseError, match=r"Cannot reach a Dask scheduler at tcp://127"):
            pp.Study(tmp_path, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    with pytest.raises(pp.PeerpulseError, match=r"absent.json.*No such file"):
        pp.Study(tmp_path, scheduler=tmp_path / "absent.json")


def test_a_scheduler_on_the_network_is_refused_without_tls_unless_dask_is_told_so(cluster, study, monkeypatch):
    """The test's own scheduler stands in for one on another machine."""
    monkeypatch.setattr("peerpulse.cluster.ip_address", lambda host: SimpleNamespace(is_loopback=False))
    with pytest.raises(pp.PeerpulseError, match=r"has no TLS.*docs/cluster\.md"):
        pp.Study(study.path, scheduler=cluster.file)
    with dask.config.set({"distributed.comm.require-encryption": False}):
        remote = pp.Study(study.path, scheduler=cluster.file)
    assert list(remote.folder.workers.run([os.getpid])) != [os.getpid()]


def test_only_the_certificate_opens_a_scheduler_started_as_the_manual_says(
    closed_cluster, command, posts_file, tmp_path
):
    cluster, variables = closed_cluster
    line = ["import", posts_file(text=["Slept well."]), "--study", tmp_path / "study", "--scheduler", cluster.address]
    assert "Cannot reach a Dask scheduler" in command(*line, fails=True)
    assert "1 posts added" in command(*line, env=variables)
    assert cluster.jobs_done() == 1


def test_a_connection_that_breaks_while_a_result_is_fetched_is_named(cluster, study):
    """A scheduler that dies may close this connection before the one by which the client notices."""

    def break_once(dask_scheduler):
        usual = dask_scheduler.handlers["gather"]

        def gather(comm, keys, **options):
            dask_scheduler.handlers["gather"] = usual
            comm.abort()

        dask_scheduler.handlers["gather"] = gather

    remote = pp.Study(study.path, scheduler=cluster.address)
    cluster.client.run_on_scheduler(break_once)
    with pytest.raises(pp.PeerpulseError, match=r"Lost the connection to the scheduler.*run the same command"):
        remote.normalise()
    remote.normalise()
    assert len(remote.table("normalised")) == len(remote.table("posts"))


def test_when_the_scheduler_dies_the_cause_is_named_and_a_local_run_goes_on(cluster, twins):
    """This is the module's last test, as it ends the cluster."""
    local, remote = twins[0], pp.Study(twins[1], scheduler=cluster.address)
    for study in (local, remote):
        study.import_files("export")
    remote.progress = Interfering("Analysing", cluster.scheduler.kill)
    with pytest.raises(pp.PeerpulseError, match="Lost the connection to the scheduler"):
        remote.analyze(fast=True)
    for worker in cluster.workers:
        worker.kill(), worker.wait()
    assert remote.folder.catalogue.parts("analysis")
    for study in (local, pp.Study(remote.path)):
        study.analyze(fast=True)
    assert_same(local, remote)
