from contextlib import ExitStack

import httpx
import pytest

import peerpulse as pp
from peerpulse.web import keeping
from peerpulse.web.server import Workbench


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a slow machine a page would say that it is being prepared."""
    monkeypatch.setattr(keeping, "PATIENCE_SECONDS", 120)


@pytest.fixture
def page(page):
    page.context.set_default_timeout(120_000)
    return page


@pytest.fixture
def serve():
    """Start the workbench on a study, and return its address."""
    with ExitStack() as running:
        yield lambda study, **options: running.enter_context(Workbench(study, **options)).url


@pytest.fixture
def client(serve):
    """Start the workbench, and return a client that asks as its own pages do."""
    with ExitStack() as running:

        def connect(study, **options):
            url = httpx.URL(serve(study, **options))
            headers = {"Origin": f"http://{url.netloc.decode()}"}
            made = httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False)
            return running.enter_context(made)

        yield connect


@pytest.fixture
def imported(posts_file, tmp_path):
    """A study of these columns, with nothing analysed."""

    def make(**columns):
        study = pp.Study(tmp_path / "small")
        study.import_files(posts_file(**columns))
        return study

    return make
