import os
import shutil
import subprocess
import sys

import polars as pl
import pytest
from hypothesis import settings

import peerpulse as pp
from peerpulse.example.forum import forum

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_keys(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PEERPULSE_KEYS", str(tmp_path_factory.mktemp("keys")))
        yield


@pytest.fixture(scope="session")
def command():
    """Run the real command line. It must succeed unless `fails` is set, and then it must fail without a traceback."""

    def run(*arguments, fails=False, env=None):
        line = [sys.executable, "-m", "peerpulse", *map(str, arguments)]
        variables = os.environ | {"COLUMNS": "200", "PYTHONUTF8": "1"} | (env or {})
        done = subprocess.run(line, capture_output=True, encoding="utf-8", env=variables, check=False)
        assert bool(done.returncode) == fails, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def example_study(tmp_path_factory):
    """The synthetic forum after the main job. Only read it; `study` is a copy to change."""
    folder = tmp_path_factory.mktemp("example")
    forum().write_csv(folder / "forum.csv")
    study = pp.Study(folder / "study")
    study.run(folder / "forum.csv", fast=True)
    return study


@pytest.fixture
def study(example_study, tmp_path):
    return pp.Study(shutil.copytree(example_study.path, tmp_path / "study"))


@pytest.fixture
def posts_file(tmp_path):
    """Write columns to a CSV file."""

    def write(name="posts.csv", **columns):
        pl.DataFrame(columns).write_csv(tmp_path / name)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Put Chromium on PATH or name it in CHROMIUM.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A browser page that fails the test on any script error."""
    errors, context = [], browser.new_context()
    opened = context.new_page()
    opened.on("pageerror", errors.append)
    yield opened
    context.close()
    assert not errors
