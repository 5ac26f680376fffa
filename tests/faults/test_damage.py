"""A study whose files were changed or lost behind its back."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import polars as pl
import pytest

import peerpulse as pp
from peerpulse import files
from peerpulse.coding.codebook import Codebook
from peerpulse.study import checksums
from peerpulse.study.labels import Label, LabelStore


def flip(path, place=None):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if place is None else place] ^= 0x80
    path.write_bytes(content)
    return path


def part(study, table, number=0):
    return study.path / study.folder.catalogue.parts(table)[number].file


@pytest.fixture
def inputs(posts_file):
    def posts(name):
        ids = [f"{name}{n}" for n in range(20)]
        return posts_file(f"{name}.csv", id=ids, author=ids, text=[f"Post {n} says I feel better." for n in ids])

    return [posts(name) for name in "abc"]


@pytest.fixture
def small(inputs, tmp_path):
    study = pp.Study(tmp_path / "small")
    study.import_files(*inputs)
    study.normalise()
    study.add_codebook(Codebook("kind", {"yes": "It is", "no": "It is not"}, False, "post"))
    study.sample(size=20)
    drawn = study.table("samples")["post_id"]
    LabelStore(study.folder).record("kind", [Label(post, None, "ann", ("yes",)) for post in drawn], "test")
    return study


def test_redone_work_takes_its_old_place_and_no_other_command_hides_the_gap(small):
    before, path = small.table("normalised"), flip(part(small, "normalised"))
    with pytest.warns(pp.PeerpulseWarning, match="Run `peerpulse normalise` again"):
        small.sample(size=1)
    with pytest.raises(pp.PeerpulseError, match=path.name):
        small.table("normalised")
    with pytest.warns(pp.PeerpulseWarning, match="has been replaced"):
        small.normalise()
    assert small.table("normalised").equals(before)
    assert small.folder.damage() == []


def test_damaged_posts_stop_the_work_until_their_file_is_imported_again(small, inputs):
    before, results = small.table("posts"), small.folder.catalogue.parts("normalised")
    flip(part(small, "posts"))
    with pytest.raises(pp.PeerpulseError, match=r"Import or collect a\.csv again"):
        small.normalise()
    with pytest.warns(pp.PeerpulseWarning, match=r"a\.csv again"):
        small.import_files(inputs[1])
    with pytest.warns(pp.PeerpulseWarning, match="has been replaced"):
        small.import_files(inputs[0])
    small.normalise()
    assert small.table("posts").equals(before)
    assert small.folder.catalogue.parts("normalised") == results
    assert len(small.table("settled_labels")) == 20


@pytest.mark.parametrize("lost", [[1], [2], [0, 2]])
def test_any_parts_of_a_large_file_come_back_in_order(tmp_path, lost):
    number = pl.int_range(50_000).cast(pl.String)
    pl.select(id=number, text="Post number " + number).write_csv(tmp_path / "big.csv")
    study = pp.Study(tmp_path / "big")
    study.import_files(tmp_path / "big.csv")
    for each in lost:
        flip(part(study, "posts", each))
    with pytest.warns(pp.PeerpulseWarning, match="has been replaced"):
        (result,) = study.import_files(tmp_path / "big.csv")
    assert (result.added, result.complete) == (50_000, True)
    assert study.table("posts")["id"].equals(pl.select(number).to_series())


def test_a_part_can_be_put_back_from_a_backup_even_after_other_commands(small, inputs, tmp_path):
    before, path = small.table("posts"), part(small, "posts")
    shutil.move(path, tmp_path / "backup")
    with pytest.warns(pp.PeerpulseWarning, match=path.name):
        small.import_files(inputs[2])
    shutil.move(tmp_path / "backup", path)
    assert small.table("posts").equals(before)


def test_status_names_damage_and_the_study_can_go_on_without_it(small, command):
    path = flip(part(small, "posts", 1))
    assert path.name in command("status", "--study", small.path, fails=True)
    assert path.name in command("drop-damaged", "--study", small.path)
    small.normalise()
    assert len(small.table("normalised")) == 40
    assert len(small.table("labels")) == 20


def test_a_damaged_record_of_what_was_forgotten_never_lets_it_back_in(small, posts_file):
    small.forget(authors=["a3"])
    flip(part(small, "blocklist"))
    for _ in range(2):
        with pytest.raises(pp.PeerpulseError, match="what was forgotten"):
            small.import_files(posts_file(id=["new"], author=["a3"], text=["I am back."]))


@pytest.mark.filterwarnings("ignore::peerpulse.errors.PeerpulseWarning")
def test_forgetting_goes_ahead_when_only_results_are_damaged(small):
    path = flip(part(small, "normalised"))
    assert small.forget(authors=["a3"]).posts == 1
    assert not path.exists()
    small.normalise()
    assert len(small.table("normalised")) == 59


@pytest.mark.filterwarnings("ignore::peerpulse.errors.PeerpulseWarning")
def test_a_samples_frame_is_listed_again_only_while_the_posts_are_the_same(small, posts_file):
    before = small.prevalence()
    flip(part(small, "sample_frames"))
    assert small.prevalence().equals(before)
    small.import_files(posts_file(id=["new"], text=["One more."]))
    flip(part(small, "sample_frames"))
    with pytest.raises(pp.PeerpulseError, match="what a sample was drawn from"):
        small.prevalence()


def test_a_part_is_read_for_its_checksum_once_until_it_changes(small, monkeypatch):
    read = []
    monkeypatch.setattr(checksums, "_seen", {})
    monkeypatch.setattr(checksums, "sha256_of", lambda path: read.append(path) or files.sha256_of(path))
    for _ in range(2):
        small.table("posts")
    assert len(read) == 3
    os.utime(read[0], (0, 0))
    small.table("posts")
    assert read[3:] == read[:1]


SPOILERS = {
    "emptied": lambda path: path.write_bytes(b""),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "header": lambda path: flip(path, 3),
    "deleted": lambda path: path.unlink(),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
@pytest.mark.parametrize("name", ["catalogue.sqlite", "entries.sqlite", "key"])
def test_a_spoilt_database_is_named_and_is_not_started_afresh(small, posts_file, name, spoil):
    path, parts = small.key_file if name == "key" else small.path / name, {*small.path.glob("parts/*/*")}
    sound = path.read_bytes()
    spoil(path)
    with pytest.raises(pp.PeerpulseError, match=f"{re.escape(path.name)} is (damaged|missing|not there)"):
        small.import_files(posts_file(text=["One more."]))
    assert {*small.path.glob("parts/*/*")} == parts
    path.write_bytes(sound)
    assert len(small.table("labels")) == 20


def test_a_changed_file_name_in_the_catalogue_does_not_get_the_part_swept_away(small):
    path, catalogue = part(small, "normalised"), small.path / "catalogue.sqlite"
    flip(catalogue, catalogue.read_bytes().index(path.name.encode()))
    with pytest.raises(pp.PeerpulseError, match=r"catalogue\.sqlite is damaged"):
        small.normalise()
    assert path.is_file()


def test_a_label_that_cannot_be_decoded_names_the_file(small):
    with closing(sqlite3.connect(small.folder.entries)) as database:
        database.executescript("DROP TRIGGER labels_stand; UPDATE labels SET codes = '[\"yes' WHERE number = 3;")
    with pytest.raises(pp.PeerpulseError, match=r"entries\.sqlite is damaged"):
        small.table("labels")


def test_a_damaged_cached_file_is_named_and_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("PEERPULSE_CACHE", str(tmp_path))
    path = files.cached("model", lambda: b"weights")
    assert files.cached("model", pytest.fail) == path
    flip(path)
    with pytest.warns(pp.PeerpulseWarning, match="model is damaged"):
        assert files.cached("model", lambda: b"weights").read_bytes() == b"weights"


KILLED = """
import os, pathlib, sys
from peerpulse.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os._exit(9)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there, a draft goes when it is a day old")
def test_a_dead_writers_draft_is_cleared_and_a_live_ones_is_not(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path / "a"], check=False)
    assert len([*tmp_path.iterdir()]) == 1
    with files.replacing(tmp_path / "a") as first:
        first.write_text("whole")
        with files.replacing(tmp_path / "b") as second:
            second.write_text("whole")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_a_long_csv_file_that_stops_in_mid_line_is_doubted(tmp_path):
    (tmp_path / "cut.csv").write_text("id,text\n" + "".join(f"{n},Post number {n}\n" for n in range(50)) + "50,Post nu")
    with pytest.warns(pp.PeerpulseWarning, match="after line 52, so it may have been cut short"):
        pp.read(tmp_path / "cut.csv")
