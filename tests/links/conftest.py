import itertools

import pytest
from loopback import FakeNetwork, confine, serving

import peerpulse as pp


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Every host name leads to this server."""
    with serving() as running:
        confine(monkeypatch, running)
        monkeypatch.setattr("peerpulse.http.client.Network", lambda: FakeNetwork(running, {"dead.test": None}))
        yield running


@pytest.fixture
def linking(tmp_path, posts_file):
    """Add a post for each text to a study. Ids count from 0, and each post has its own author unless given one."""
    study, numbers = pp.Study(tmp_path / "study"), itertools.count()

    def add(*texts, authors=None):
        ids = [str(next(numbers)) for _ in texts]
        authors = authors or [f"member{n}" for n in ids]
        study.import_files(
            posts_file(f"{ids[0]}.csv", id=ids, author=authors, text=[f"See {text} now" for text in texts])
        )
        return study

    return add
