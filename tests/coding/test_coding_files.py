import json

import openpyxl
import pytest

import peerpulse as pp
from peerpulse.coding.codebook import Codebook


def labels(study):
    return sorted(study.table("labels")["post_id", "coder", "labels"].rows())


def test_a_codebook_is_read_as_people_lay_it_out(forum, tmp_path):
    (tmp_path / "my themes.csv").write_text(
        "Codebook v2;;\n\nTheme;Sub-theme;Description\nCare;;Staff\n;Waiting, delays;Queues\ncare;GPs;\nCost;;Money\n"
    )
    book = forum.add_codebook(tmp_path / "my themes.csv", multiple=True)
    assert (book.name, book.codes) == ("my themes", ("Care", "Care > Waiting, delays", "Care > GPs", "Cost"))
    assert book.answer(["waiting, delays", "COST; care"]) == ("Care > Waiting, delays", "Cost")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("code,definition\ndiet,a\nDiet,b\n", "row 3 repeats the code"),
        ("code,definition\ndiet,a\n,b\n", "row 3 has no code"),
        ("code,definition\ndiet,a\n", "needs 2 to"),
        ("x,y\n1,2\n", "no column is headed code"),
    ],
)
def test_a_faulty_codebook_is_refused_by_row(forum, tmp_path, content, message):
    (tmp_path / "book.csv").write_text(content)
    with pytest.raises(pp.PeerpulseError, match=f"book.csv: .*{message}"):
        forum.add_codebook(tmp_path / "book.csv")


def test_a_sheet_has_drop_downs_whole_texts_and_nothing_that_identifies(tmp_path, posts_file, fill):
    long = "A long story. " * 3_000 + "The end"
    texts = ["=1+1", "Hi Priya, ask @sam or tigerlily77 at a@b.org", long]
    study = pp.Study(tmp_path / "study")
    study.import_files(posts_file(id=["x1", "x2", "x3"], author=["tigerlily77", "sam", "kim"], text=texts))
    study.add_codebook(Codebook("needs", {"=a": "", "b": ""}))
    study.sample()
    (path,) = study.write_sheets("ann", out=tmp_path)
    book = openpyxl.load_workbook(path)
    assert book["Coding"].data_validations.dataValidation[0].formula1 == "Codebook!$A$2:$A$4"
    assert {cell.data_type for sheet in book for row in sheet for cell in row if cell.value} == {"s"}

    rows = fill(path, lambda row: "b" if row["text"].endswith("The end") else None)
    shown = [row["text"] for row in rows]
    assert {"=1+1", "Hi [name], ask [name] or [name] at [email]"} < set(shown)
    assert " ".join(shown).count("story") == 3_000
    assert not {"x1", "x2", "x3"} & {value for row in rows for value in row.values()}
    study.read_labels(path)
    assert labels(study) == [("x3", "ann", ["b"])]


def test_a_round_goes_from_sheets_through_adjudication(forum, tmp_path, fill):
    forum.sample(size=10)
    ann, bob = forum.write_sheets("ann", "bob", out=tmp_path, overlap=4)
    answers = iter(["diet", "cost", "(unsure)", "cost", "diet", "diet", None])
    fill(ann, lambda row: "Diet ")
    fill(bob, lambda row: next(answers))
    assert [(each.new, each.blank) for each in forum.read_labels(ann, bob)] == [(7, 0), (6, 1)]
    assert forum.agreement()["items", "raw"].row(0) == (3, pytest.approx(1 / 3))

    ties = forum.write_adjudication("cy", out=tmp_path)
    assert [row["coders chose"] for row in fill(ties, lambda row: "insulin")] == ["cost\ndiet"] * 2
    forum.read_labels(ties)
    outcomes = dict(forum.table("settled_labels")["outcome"].value_counts().rows())
    assert outcomes == {"agreed": 1, "adjudicated": 2, "unsure": 1, "single": 5}
    assert forum.agreement()["items"][0] == 3
    assert forum.write_adjudication("cy", out=tmp_path) is None


def test_nobodys_work_is_overwritten(forum, tmp_path, fill):
    forum.sample(size=1)
    (first,), (untouched,) = (forum.write_sheets("ann", out=tmp_path) for _ in range(2))
    assert first == untouched
    fill(first, lambda row: "diet")
    (second,) = forum.write_sheets("ann", out=tmp_path)
    assert first != second
    fill(second, lambda row: "cost")
    forum.read_labels(first, second, first)
    fill(second, lambda row: None)
    forum.read_labels(second)
    assert forum.table("label_history")["labels"].to_list() == [["diet"], ["cost"]]


def test_a_typo_stores_nothing_and_names_its_row(forum, tmp_path, fill):
    forum.sample(size=3)
    (path,) = forum.write_sheets("ann", out=tmp_path)
    answers = iter(["diet", "deit", "diet|cost"])
    fill(path, lambda row: next(answers))
    with pytest.raises(pp.PeerpulseError, match=r"row 3: 'deit' .* mean 'diet'\?\nrow 4: .*exactly one code"):
        forum.read_labels(path)
    assert not labels(forum)


def test_sentences_are_coded_in_context_with_several_codes(forum, tmp_path, fill):
    forum.add_codebook(Codebook("moves", {"a": "", "b": ""}, multiple=True, unit="sentence"))
    forum.cohort = pp.Cohort(where={"id": "p7"})
    forum.sample("moves")
    (path,) = forum.write_sheets("ann", codebook="moves", out=tmp_path)
    rows = fill(path, lambda row: ["b", "a"] if "second" in row["text"] else "(none)")
    assert "This is post 7 of many. «It has a second sentence.»" in [row["context"] for row in rows]
    forum.read_labels(path)
    assert sorted(forum.table("settled_labels")["position", "labels"].rows()) == [(0, []), (1, ["a", "b"])]


def test_tasks_go_to_label_studio_and_come_back(forum, tmp_path):
    forum.sample(size=1)
    (path,) = forum.write_sheets("team", out=tmp_path, format="label-studio")
    (task,) = json.loads(path.read_text())
    choice = {"type": "choices", "from_name": "need", "value": {"choices": ["diet"]}}
    nested = {"type": "taxonomy", "from_name": "need", "value": {"taxonomy": [["treatment", "insulin"]]}}
    annotations = [
        {"completed_by": {"id": 1, "email": "ann@example.org"}, "result": [choice]},
        {"completed_by": 2, "result": [nested]},
        {"completed_by": 3, "result": [], "was_cancelled": True},
    ]
    path.write_text(json.dumps([task | {"id": 9, "annotations": annotations}], indent=2))
    forum.read_labels(path)
    expected = [("annotator 1", ["diet"]), ("annotator 2", ["treatment > insulin"]), ("annotator 3", None)]
    assert [row[1:] for row in labels(forum)] == expected


def test_doccano_is_matched_by_text_and_never_by_its_own_ids(tmp_path, posts_file):
    study = pp.Study(tmp_path / "study")
    study.import_files(posts_file(id=["1", "2", "3"], text=["first post", "second  post", "third post"]))
    study.add_codebook(Codebook("needs", {"a": "", "b": ""}, multiple=True))
    rows = [(1, "second post", ["a", "b"]), (2, "third post", []), (3, "from elsewhere", ["a"])]
    path = tmp_path / "admin.jsonl"
    path.write_text("\n".join(json.dumps({"id": n, "text": text, "label": codes}) for n, text, codes in rows))
    with pytest.raises(pp.PeerpulseError, match="--coder"):
        study.read_labels(path)
    with pytest.warns(pp.PeerpulseWarning, match="1 row.* not stored: 3"):
        study.read_labels(path, coder="ann", blank_is_none=True)
    assert labels(study) == [("2", "ann", ["a", "b"]), ("3", "ann", [])]


def test_a_column_of_the_imported_file_becomes_a_codebook_and_its_labels(tmp_path, posts_file):
    study = pp.Study(tmp_path / "study")
    topics = ["Diet|cost", "['diet']", None, "cost"]
    study.import_files(posts_file(id=list("wxyz"), text=list("abcd"), topic=topics, split=["train"] * 3 + ["test"]))
    study.cohort = pp.Cohort(where={"split": "train"})
    with pytest.raises(pp.PeerpulseError, match="--multiple"):
        study.labels_from_column("topic")
    study.labels_from_column("topic", multiple=True)
    assert study.labels_from_column("topic").known == 2
    study.cohort = pp.Cohort()
    assert labels(study) == [("w", "column topic", ["Diet", "cost"]), ("x", "column topic", ["Diet"])]
