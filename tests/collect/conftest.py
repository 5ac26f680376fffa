import polars as pl
import pytest
from loopback import FakeClock, confine, serving

import peerpulse as pp

_VARIABLES = ("X_BEARER_TOKEN", "MASTODON_TOKEN", "MASTODON_HOST", "DISCOURSE_API_KEY", "DISCOURSE_HOST")


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with serving() as running:
        confine(monkeypatch, running)
        for name in (*_VARIABLES, "DISCOURSE_API_USERNAME", "BLUESKY_HANDLE", "BLUESKY_APP_PASSWORD"):
            monkeypatch.delenv(name, raising=False)
        yield running


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    fake = FakeClock()
    monkeypatch.setattr("peerpulse.http.client.Clock", lambda: fake)
    return fake


@pytest.fixture
def new(tmp_path):
    """A study that has yet to be made."""
    return pp.Study(tmp_path / "study")


@pytest.fixture
def stored():
    """Everything in a folder as text, with its Parquet files decompressed."""

    def read(folder):
        files = [path for path in folder.rglob("*") if path.is_file()]
        tables = [str(pl.read_parquet(path).rows()) for path in files if path.suffix == ".parquet"]
        return " ".join(tables + [path.read_bytes().decode("latin-1") for path in files]).lower()

    return read
