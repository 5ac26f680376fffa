"""What can be asked for, what it takes from other people's posts, and what may be imported afterwards."""

import json
import random
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from forget_traces import PHRASE, planted_forum, traces
from hypothesis import given
from hypothesis import strategies as st

import peerpulse as pp
from peerpulse.cli.main import app
from peerpulse.coding.codebook import Codebook
from peerpulse.study.labels import Label, LabelStore
from peerpulse.study.mentions import GAP
from peerpulse.study.passages import Passages


@pytest.fixture
def make(tmp_path, monkeypatch, posts_file):
    """Import columns into one study, whose key has a folder to itself."""
    monkeypatch.setenv("PEERPULSE_KEYS", str(tmp_path / "keys"))

    def add(keep=False, **columns):
        study = pp.Study(tmp_path / "study")
        study.import_files(posts_file(**columns), keep_identities=keep)
        return study

    return add


def texts(study):
    return dict(study.table("posts").select("id", "text").rows())


def test_the_command_shows_what_will_go_and_needs_a_yes(make, command, tmp_path):
    study = make(id=["a", "b", "c"], author=["ann", "ben", "cy"], text=["marmoset one", "wisteria two", "three"])
    (study.path / "export.csv").write_text("mine")
    (tmp_path / "ids.txt").write_text("a\n\nb\nelsewhere\n")
    line = ("forget", "--study", study.path, "--posts", tmp_path / "ids.txt")
    with pytest.MonkeyPatch.context() as patch, (tmp_path / "ids.txt").open() as not_a_terminal:
        patch.setattr("sys.stdin", not_a_terminal)
        with pytest.raises(pp.PeerpulseError, match="add --yes"), pytest.warns(pp.PeerpulseWarning):
            app(list(map(str, line)), standalone_mode=False)
    assert len(texts(study)) == 3

    said = command(*line, "--yes")
    assert "Forgot 2 post(s)" in said
    assert "such as 'elsewhere', are not in the study" in said
    assert "not looked into: export.csv" in said
    assert texts(study) == {"c": "three"}
    assert traces(study, ["marmoset", "wisteria"]) == {}
    assert study.table("forgotten").select("authors", "ids", "posts").rows() == [(0, 2, 2)]


@pytest.mark.parametrize("again", [[], ["--post", "a", "--yes"]])
@pytest.mark.filterwarnings("ignore:.*are not in the study")
def test_the_command_finishes_an_act_that_was_stopped(make, monkeypatch, again):
    def stop(*arguments):
        raise KeyboardInterrupt

    study = make(id=["a", "b"], author=["ann", "ben"], text=["marmoset", "two"])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("peerpulse.study.catalogue.Catalogue.replace_all", stop)
        study.forget(posts="a")
    assert traces(study)
    app(["forget", "--study", str(study.path), *again], standalone_mode=False)
    assert texts(study) == {"b": "two"}
    assert traces(study) == {}


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, "Say what to forget"),
        ({"authors": "anne"}, "no post by or to 'anne'"),
        ({"authors": "@"}, "is empty"),
        ({"posts": "z"}, "No post has the id 'z'"),
        ({"before": "last year"}, "is not a date"),
    ],
)
def test_a_mistake_is_refused_and_leaves_the_study_usable(make, request_, message):
    study = make(id=["a"], author=["ann"], text=["one"])
    with pytest.raises(pp.PeerpulseError, match=message):
        study.forget(**request_)
    assert texts(study) == {"a": "one"}


def test_old_posts_go_and_cannot_return_while_undated_ones_stay(make):
    times = ["2022-12-31T23:59:00Z", "2023-01-01T00:00:00Z", None]
    study = make(id=["a", "b", "c"], author=["oldtimer", "ben", "cy"], time=times, text=["marmoset", "two", "three"])
    assert study.forget(before="2023").posts == 1
    make(id=["d", "e"], author=["oldtimer", "di"], time=["2020-05-05", "2024-05-05"], text=["wisteria", "five"])
    assert texts(study) == {"b": "two", "c": "three", "e": "five"}
    assert traces(study, ["marmoset", "wisteria", "oldtimer"]) == {}


def test_topics_go_on_after_all_the_posts_of_one_are_forgotten(make):
    posts = planted_forum(60)
    birds = "heron egret bittern stork ibis spoonbill crane avocet curlew godwit plover".split()  # noqa: SIM905
    old = [
        {"id": f"b{n}", "author": f"birder{n}", "time": "2022-12-20T10:00:00+00:00", "body": " ".join(chosen)}
        for n in range(60)
        for chosen in [random.Random(n).choices(birds, k=12)]
    ]
    study = make(**pl.concat([posts, pl.DataFrame(old)], how="diagonal").to_dict())
    topics = study.topics()
    other = topics.filter(~pl.col("words").list.first().is_in(birds))["topic"][0]
    study.rename_topic(other, "Our own name")
    assert {"_topic_counts", "_topic_model"} <= traces(study, birds).keys()
    study.forget(before="2023")
    assert traces(study, birds) == {}
    assert study.topics().filter(topic=other)["label"].item() == "Our own name"
    assert len(study.table("post_topics")) == len(study.table("posts"))


def test_a_study_that_has_forgotten_everything_takes_new_posts(make):
    study = make(id=["a"], author=["ann"], text=["marmoset"])
    study.normalise()
    study.forget(authors="ann")
    assert traces(study, ["marmoset"]) == {}
    assert study.status()
    assert texts(make(id=["b"], author=["ben"], text=["two"])) == {"b": "two"}


def test_a_forgotten_post_stays_out_without_its_author_but_its_id_is_free_for_another_forum(make):
    study = make(id=["1", "2"], author=["ann", "ben"], text=["marmoset", "two"])
    study.forget(posts="1")
    make(id=["1"], author=["[deleted]"], text=["marmoset"])
    make(id=["1"], author=["ann"], text=["marmoset, edited"])
    make(id=["1"], author=["cy"], text=["another forum"])
    assert texts(study) == {"2": "two", "1": "another forum"}


@pytest.mark.parametrize("keep", [False, True])
def test_later_posts_lose_their_mentions_and_an_edited_post_is_not_imported_twice(make, keep):
    columns = {"id": ["a", "b"], "author": ["quarrington", "ben"], "text": ["one", "Thanks Quarrington, truly"]}
    study = make(keep, **columns)
    study.forget(authors="quarrington")
    make(keep, id=["b", "c"], author=["ben", "cy"], text=[columns["text"][1], "Where is u/quarrington now?"])
    assert texts(study) == {"b": f"Thanks {GAP}, truly", "c": f"Where is {GAP} now?"}
    assert traces(study, ["quarrington"]) == {}


def test_a_name_that_is_a_word_or_part_of_another_goes_only_where_it_means_the_account(make):
    text = "I hope so, @hope. Ask @hope_springs or @hope.j"
    study = make(True, id=["a", "b"], author=["Hope", "ben"], text=["one", text])
    study.forget(authors="hope")
    assert texts(study) == {"b": f"I hope so, {GAP}. Ask @hope_springs or @hope.j"}


def test_wording_that_someone_else_had_first_stays_theirs(make):
    times = [f"2023-01-0{day}T10:00:00Z" for day in (1, 2, 3)]
    study = make(id=["a", "b", "c"], thread_id=["t"] * 3, author=["ann", "ben", "cy"], time=times, text=[PHRASE] * 3)
    study.forget(authors="ben")
    assert texts(study) == {"a": PHRASE, "c": PHRASE}


def test_a_title_and_a_short_quote_go_from_the_replies(make):
    study = make(
        id=["a", "b", "c"],
        thread_id=["t", "t", "u"],
        author=["ann", "ben", "cy"],
        thread_title=["Marmoset trouble", "Marmoset trouble", "Other trouble"],
        text=["Marmoset trouble\n\nIt ate my wisteria today", "> ate my wisteria\nOh no", "> ate my lunch\nOh"],
    )
    study.forget(posts="a")
    assert study.table("posts").select("thread_title", "quoted").rows() == [
        (GAP, GAP),
        ("Other trouble", "ate my lunch"),
    ]


def test_labels_of_sentences_go_if_an_edit_renumbers_them(make):
    theirs = "My marmoset juggles tablets. It hides behind the wisteria every morning"
    study = make(
        id=["a", "b", "c"],
        thread_id=["t"] * 3,
        author=["ann", "ben", "cy"],
        text=[theirs, f"{theirs}. That is odd.", "Hello @ann. That is odd."],
    )
    study.add_codebook(Codebook("kind", {"x": "One", "y": "Two"}, False, "sentence"))
    LabelStore(study.folder).record("kind", [Label(post, 1, "di", ("x",)) for post in "bc"], "test")
    assert study.forget(authors="ann").labels == 1
    assert study.table("labels")["post_id"].to_list() == ["c"]


def test_a_post_is_found_by_its_platforms_id_and_its_address_leaves_the_key(make, tmp_path):
    def post(who, key, text, **more):
        record = {"$type": "app.bsky.feed.post", "text": text, "createdAt": "2024-01-01T10:00:00Z", **more}
        author = {"did": f"did:plc:{who * 24}", "handle": f"{who * 8}.bsky.social"}
        return {"uri": f"at://{author['did']}/app.bsky.feed.post/{key}", "cid": "c", "author": author, "record": record}

    first = post("q", "3kone", "marmoset")
    reply = post("w", "3ktwo", "Oh", reply={"root": {"uri": first["uri"]}, "parent": {"uri": first["uri"]}})
    (tmp_path / "sky.json").write_text(json.dumps({"posts": [first, reply]}))
    study = pp.Study(tmp_path / "study")
    study.import_files(tmp_path / "sky.json")
    study.forget(posts=study.table("posts", identities=True)["id"][0])
    assert list(texts(study).values()) == ["Oh"]
    assert traces(study, ["marmoset", "3kone", "q" * 8]) == {}


def test_without_the_key_a_pseudonym_is_forgotten_and_the_key_can_follow(make, tmp_path, monkeypatch):
    study = make(id=["a", "b"], author=["quarrington", "ben"], text=["marmoset", "Thanks Quarrington"])
    pseudonym = study.table("posts")["author"][0]
    with monkeypatch.context() as patch, pytest.warns(pp.PeerpulseWarning, match="key is not on this machine"):
        patch.setenv("PEERPULSE_KEYS", str(tmp_path / "none"))
        study.forget(authors=pseudonym)
    assert traces(study).keys() == {"key", "posts"}
    study.forget(authors=pseudonym)
    assert traces(study) == {}


def test_asking_twice_removes_no_results(make):
    study = make(id=["a", "b"], author=["ann", "ben"], text=["one", "two words"])
    study.forget(authors="ann")
    study.normalise()
    assert study.forget(authors="ann").posts == 0
    assert "richness" in study.tables()


def test_a_table_of_entries_that_is_added_later_is_covered(make):
    study = make(id=["a", "b"], author=["ann", "ben"], text=[PHRASE, "two"])
    with closing(sqlite3.connect(study.folder.entries)) as database, database:
        database.execute("CREATE TABLE bookmarks (post_id, note)")
        database.executemany("INSERT INTO bookmarks VALUES (?, ?)", [("a", "odd"), ("b", f"Like: {PHRASE}")])
    study.forget(posts="a")
    with closing(sqlite3.connect(study.folder.entries)) as database:
        assert database.execute("SELECT * FROM bookmarks").fetchall() == [("b", f"Like: {GAP}")]


def words(letters, least):
    return st.lists(st.text(letters, min_size=1, max_size=4), min_size=least, max_size=10)


@given(words("abé", 6), words("xyz", 0), words("xyz", 0), st.sampled_from([" ", ", ", " — ", "_"]))
def test_a_passage_goes_and_the_words_around_it_stay(passage, before, after, between):
    source = pl.DataFrame({"id": "a", "thread_id": "t", "time": None, "text": " ".join(passage)})
    found = Passages([source.cast({"time": pl.Datetime})], pl.Series(["t"]))
    around = ["(" + " ".join(before) + " ", "! " + " ".join(after) + "\nend"]
    cleaned = found.out_of(pl.Series([None, between.join(passage).upper().join(around)]))
    assert cleaned.to_list() == [None, GAP.join(around)]
