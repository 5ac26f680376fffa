import gzip
import re
from pathlib import Path

import polars as pl
import pytest
import typer

import peerpulse as pp
from peerpulse.cli.main import app
from peerpulse.example.forum import forum

ROOT = Path(__file__).parents[2]
MANUAL = "\n".join(path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])


def test_help_imports_no_heavy_library(command):
    said = command("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"^import time:.*\| +(\w+)", said, re.MULTILINE))
    assert "typer" in imported
    assert imported.isdisjoint({"polars", "numpy", "onnxruntime", "sklearn", "scipy", "numba", "httpx", "jinja2"})


@pytest.mark.parametrize("name", typer.main.get_command(app).commands)
def test_every_command_is_in_the_manual(name):
    assert f"peerpulse {name}" in MANUAL


@pytest.mark.parametrize("name", pp.__all__)
def test_every_public_name_loads_and_is_in_the_manual(name):
    assert getattr(pp, name).__doc__
    assert f"pp.{name}" in MANUAL


def test_the_main_job_runs_from_the_command_line(command, tmp_path):
    with gzip.open(tmp_path / "posts.csv.gz", "wb") as file:
        forum(12).rename({"body": "Was gesagt wurde"}).write_csv(file, separator=";")
    study = ["--study", tmp_path / "study"]
    said = command("run", tmp_path / "posts.csv.gz", *study, "--text-column", "Was gesagt wurde", "--by", "forum")
    assert "text = Was gesagt wurde" in said
    assert "Polarity by forum" in (tmp_path / "study/report.html").read_text(encoding="utf-8")
    assert "stale" not in command("status", *study)
    command("export", "sentences", *study, "--out", tmp_path / "sentences.parquet")
    assert pl.read_parquet(tmp_path / "sentences.parquet")["polarity"].n_unique() == 3


def test_normalise_shows_richness_and_leaves_the_stored_text_alone(command, study, tmp_path):
    (tmp_path / "short.csv").write_text("hypo,hypoglycaemic episode\n")
    before = study.table("posts")
    said = command(
        "normalise", "--study", study.path, "--preset", "paper-003", "--abbreviations", tmp_path / "short.csv"
    )
    assert "richness" in said
    assert study.table("normalised")["text"].str.contains("hypoglycaemic").any()
    assert study.table("posts").equals(before)
    assert "bigrams" in study.report().read_text(encoding="utf-8").partition("</main>")[0]


def test_a_command_on_a_folder_with_no_study_says_how_to_start_one(command, tmp_path):
    assert "peerpulse run FILE" in command("report", "--study", tmp_path / "typo", fails=True)
    assert not (tmp_path / "typo").exists()
