import csv
from datetime import datetime

import openpyxl
import polars as pl
import pytest

import peerpulse as pp

LONG_ID = "1294030472427835393"
TEXTS = ["=HYPERLINK(A1) is what I typed", "{=SUM(A1:A2)}", "Fine 😀, naïvely"]


@pytest.fixture
def small(tmp_path, posts_file):
    study = pp.Study(tmp_path / "study")
    ids = {"id": [LONG_ID, "007", "3"], "parent_id": [None, LONG_ID, None]}
    study.import_files(posts_file(**ids, text=TEXTS, time=["2024-03-01T10:00:00Z"] * 3))
    return study


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "jsonl"])
def test_ids_and_times_survive_every_format(small, tmp_path, ending):
    columns = ["id", "parent_id", "time"]
    assert pp.read(small.export("posts", tmp_path / f"out.{ending}"))[columns].equals(small.table("posts")[columns])


def test_excel_gets_ids_and_formulas_as_text(small, tmp_path):
    header, *rows = openpyxl.load_workbook(small.export("posts", tmp_path / "out.xlsx")).active.iter_rows()
    column = {cell.value: [row[i] for row in rows] for i, cell in enumerate(header)}
    assert [(cell.value, cell.data_type) for cell in column["text"]] == [(text, "s") for text in TEXTS]
    assert (column["id"][0].value, column["id"][0].data_type) == (LONG_ID, "s")
    assert column["time"][0].value == datetime.fromisoformat("2024-03-01T10:00:00")


def test_csv_guards_formulas_unless_plain(small, tmp_path):
    with small.export("posts", tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["'" + TEXTS[0], *TEXTS[1:]]
    assert pl.read_csv(small.export("posts", tmp_path / "plain.csv", plain=True))["text"].to_list() == TEXTS


def test_a_text_that_excel_would_cut_is_refused_and_no_file_is_left(tmp_path, posts_file):
    study = pp.Study(tmp_path / "study")
    study.import_files(posts_file(id=["1"], text=["word " * 8000]))
    with pytest.raises(pp.PeerpulseError, match="row 2"):
        study.export("posts", tmp_path / "out" / "long.xlsx")
    assert not list((tmp_path / "out").iterdir())


def test_every_table_can_be_exported(example_study, tmp_path):
    for name in example_study.tables():
        assert example_study.export(name, tmp_path / f"{name}.csv").stat().st_size > 0


def test_an_unknown_table_or_ending_lists_the_choices(small, tmp_path):
    with pytest.raises(pp.PeerpulseError, match="posts, rejected"):
        small.export("post", tmp_path / "out.csv")
    with pytest.raises(pp.PeerpulseError, match=r"\.parquet"):
        small.export("posts", tmp_path / "out.sav")
