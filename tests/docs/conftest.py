import os
import re
import shutil
from socket import getaddrinfo as real_lookup
from types import SimpleNamespace
from unittest.mock import patch

import httpx
import polars as pl
import pytest
from furniture import furnish, sites, true_code
from loopback import FakeClock, FakeNetwork, confine, serving

import peerpulse as pp
from peerpulse.web.server import Workbench


@pytest.fixture(scope="session")
def furnished(tmp_path_factory):
    """The manual's files, and the study that it starts from: analysed, and classified by the codebook `needs`."""
    folder = tmp_path_factory.mktemp("manual")
    (files := folder / "files").mkdir()
    furnish(files)
    study = pp.Study(folder / "study")
    study.run(files / "posts.csv")
    labels = study.table("posts").gather_every(3).select("id", "text")
    labels.with_columns(code=pl.Series(map(true_code, labels["text"]))).write_csv(folder / "ann.csv")
    study.add_codebook(files / "needs.csv")
    study.read_labels(folder / "ann.csv", coder="ann", random=True)
    study.train(self_training=False)
    study.classify()
    return folder


@pytest.fixture
def site(monkeypatch):
    """The only server that an example can reach: every host name leads to it, and passes for a public one."""
    with serving() as server:
        server.routes |= sites()
        confine(monkeypatch, server, SimpleNamespace(server_port="0"))  # the workbench asks for any free port
        monkeypatch.setattr("peerpulse.http.client.Network", lambda: FakeNetwork(server))
        monkeypatch.setattr("peerpulse.http.network.is_public", lambda address: True)
        monkeypatch.setattr("peerpulse.http.client.Clock", FakeClock)

        def visit(workbench):
            with patch("socket.getaddrinfo", real_lookup):
                assert httpx.get(f"{workbench.url}code", timeout=120, trust_env=False).status_code == 200

        monkeypatch.setattr(Workbench, "open_browser", lambda workbench: None)
        monkeypatch.setattr(Workbench, "wait", visit)
        yield server


@pytest.fixture
def sit_down(furnished, site, tmp_path, monkeypatch):
    """Go to a folder with all that these examples take for granted, and return them cut to its size and its site.

    The studies `diabetes` and `autism` are there unless the examples begin by importing into them.
    """

    def prepare(examples):
        monkeypatch.chdir(shutil.copytree(furnished / "files", tmp_path / "desk"))
        for name in ("diabetes", "autism"):
            first = re.search(rf'^.*(--study {name}|Study\("{name}").*', "\n".join(examples), re.M)
            if first and not re.search(r"peerpulse (import|run \w|collect)", first[0]):
                shutil.copytree(furnished / "study", name)
        smaller = [re.sub(r"--size 1000 --overlap 200", "--size 120 --overlap 80", each) for each in examples]
        return [re.sub(r"(collect.*)https://[\w.]*example\.org", rf"\g<1>{site.url}", each) for each in smaller]

    # Copies of a study share its key, which `forget` changes.
    keys = shutil.copytree(os.environ["PEERPULSE_KEYS"], tmp_path / "keys")
    with patch.dict(os.environ, COLUMNS="200", PEERPULSE_KEYS=str(keys)):
        yield prepare
