import sqlite3
import tempfile
import warnings
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import peerpulse as pp


def numbered(numbers, word="post"):
    return {"id": [str(n) for n in numbers], "text": [f"This is {word} number {n}." for n in numbers]}


@pytest.fixture
def empty(tmp_path):
    return pp.Study(tmp_path / "new")


def test_a_post_imported_twice_is_kept_once(empty, posts_file):
    first = posts_file("a.csv", **numbered([1, 2, 3, 3]))
    empty.import_files(first)
    empty.import_files(first)
    (second,) = empty.import_files(posts_file("b.csv", **numbered([2, 3, 4])))
    assert (second.added, second.repeats) == (1, 2)
    assert empty.table("posts")["id"].to_list() == ["1", "2", "3", "4"]


@settings(max_examples=10)
@given(st.lists(st.lists(st.integers(0, 12), min_size=1, max_size=8), min_size=1, max_size=3))
def test_any_overlapping_exports_add_up_to_their_union(exports):
    with tempfile.TemporaryDirectory() as folder:
        study = pp.Study(Path(folder, "study"))
        for number, export in enumerate(exports):
            pl.DataFrame(numbered(export)).write_csv(file := Path(folder, f"{number}.csv"))
            study.import_files(file)
        assert sorted(study.table("posts")["id"]) == sorted({str(n) for export in exports for n in export})


def test_two_forums_that_number_posts_alike_stay_apart(empty, posts_file):
    replies = {"parent_id": [None, "1", "1"], "thread_id": ["7", "7", "7"]}
    empty.import_files(posts_file("a.csv", **numbered([1, 2, 3], "apple"), **replies))
    empty.import_files(posts_file("b.csv", **numbered([1, 2, 3], "pear"), **replies))
    longer = {"parent_id": [None, "1", "1", "3"], "thread_id": ["7"] * 4}
    empty.import_files(posts_file("c.csv", **numbered([1, 2, 3, 4], "pear"), **longer))
    posts = empty.table("posts")
    assert posts["id"].n_unique() == len(posts) == 7
    assert posts["thread_id"].n_unique() == 2
    pairs = posts.join(posts, left_on="parent_id", right_on="id")
    assert len(pairs) == 5
    assert (pairs["text"].str.contains("pear") == pairs["text_right"].str.contains("pear")).all()


def test_an_edited_post_is_not_a_second_post(empty, posts_file):
    origin = {"id": ["1"], "author": ["ann"], "time": ["2024-01-05T10:30:00"]}
    empty.import_files(posts_file("a.csv", text=["I feel fine."], **origin))
    (result,) = empty.import_files(posts_file("b.csv", text=["I feel fine. EDIT: no I don't."], **origin))
    assert (result.added, result.repeats) == (0, 1)
    assert any("edited" in note for note in result.notes)


def test_other_reading_options_replace_the_earlier_import_and_are_remembered(empty, posts_file):
    file = posts_file(id=["1"], text=["the wrong column"], remark=["the right column"])
    empty.import_files(file)
    empty.import_files(file, text="remark")
    empty.import_files(file)
    assert empty.table("posts")["text"].to_list() == ["the right column"]
    assert len(list(empty.path.glob("parts/posts/*"))) == 1


def test_rejected_rows_are_saved_with_reasons_and_only_the_keys_holder_sees_their_content(empty, posts_file):
    empty.import_files(posts_file(author=["ann", "bob", "cyd"], text=["Fine today.", "   ", "[deleted]"]))
    rejected = empty.table("rejected")
    assert rejected["row"].to_list() == [3, 4]
    assert rejected["reason"].n_unique() == 2
    assert "bob" not in rejected.write_ndjson()
    assert "bob" in empty.table("rejected", identities=True)["record"][0]


def test_links_are_kept_in_a_table(empty, posts_file):
    empty.import_files(posts_file(id=["1", "2"], text=["See https://example.org/a, it helps.", "No link here."]))
    assert empty.table("urls").rows() == [("1", "https://example.org/a")]


def test_a_missing_file_is_named_and_leaves_no_study(command, tmp_path):
    assert "nowhere.csv" in command("run", tmp_path / "nowhere.csv", "--study", tmp_path / "s", fails=True)
    assert not (tmp_path / "s").exists()


def test_a_whole_file_replaces_a_copy_that_was_cut_inside_a_post(tmp_path):
    study, file = pp.Study(tmp_path / "study"), tmp_path / "posts.csv"
    whole = "id,text\n1,I slept well\n2,The scan was not clear\n3,Thanks all\n"
    file.write_text(whole[: whole.index(" not")])
    with warnings.catch_warnings(action="ignore"):
        study.import_files(file)
    file.write_text(whole)
    (result,) = study.import_files(file)
    assert study.table("posts")["text"].to_list() == ["I slept well", "The scan was not clear", "Thanks all"]
    assert (result.added, result.repeats) == (3, 0)


@pytest.mark.parametrize("later", ["id,text\n1,I slept well\n2,Thanks all\n", "id,text\n2,Thanks to all of you\n"])
def test_a_grown_or_different_file_of_the_same_name_replaces_nothing(tmp_path, later):
    study, file = pp.Study(tmp_path / "study"), tmp_path / "posts.csv"
    file.write_text("id,text\n1,I slept well")
    with warnings.catch_warnings(action="ignore"):
        study.import_files(file)
    (first,) = study.folder.catalogue.parts("posts")
    file.write_text(later)
    study.import_files(file)
    assert first in study.folder.catalogue.parts("posts")
    assert study.table("posts")["id"].to_list() == ["1", "2"]


def test_a_key_whose_secret_has_changed_is_refused(tmp_path, posts_file):
    study = pp.Study(tmp_path / "study")
    study.import_files(posts_file(author=["Ann"], text=["I slept well"]))
    with closing(sqlite3.connect(study.key_file)) as database, database:
        database.execute("UPDATE secret SET value = zeroblob(32)")
    with pytest.raises(pp.PeerpulseError, match=r"\.key is damaged"):
        study.import_files(posts_file("more.csv", author=["Ann"], text=["Thanks all"]))
