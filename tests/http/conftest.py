import pytest
from loopback import confine, serving


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with serving() as running:
        confine(monkeypatch, running)
        yield running
