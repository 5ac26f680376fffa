"""What becomes of ids, texts, authors and quotes, whatever the format."""

import json
import subprocess
import sys
from hashlib import blake2b

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerpulse.errors import PeerpulseWarning
from peerpulse.sources import limits
from peerpulse.sources.reader import read
from peerpulse.sources.table import Note

LONG = "1294030472427835393"


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_a_file_with_nothing_but_text_has_every_fixed_column(load):
    assert load("text\nFeeling better\n").posts.schema == {
        **dict.fromkeys(["id", "thread_id", "parent_id", "author"], pl.String),
        "time": pl.Datetime("us", "UTC"),
        "text": pl.String,
        "quoted": pl.String,
        "links": pl.List(pl.String),
        "is_repost": pl.Boolean,
    }


def test_long_ids_beside_blanks_survive_digit_for_digit(load):
    table = load(f"id,reply_to,text\n007,{LONG},one\n1e5432,,two\n")
    assert table.ids == ["007", "1e5432"]
    assert table.posts["parent_id"].to_list() == [LONG, None]
    huge = 2**70 + 1
    lines = load(jsonl({"id": huge, "reply_to": int(LONG), "text": "a"}, {"id": 2, "reply_to": None, "text": "b"}))
    assert lines.posts.select("id", "parent_id").rows() == [(str(huge), LONG), ("2", None)]


def test_damaged_ids_are_reported_and_never_merged(load):
    result = load("id,parent_id,text\n1.2316E+18,,one\n1.2316E+18,1.2316E+18,two\n1.2316E+18,,two\n5,,three\n")
    assert result.notes == {Note.DAMAGED_ID: 3, Note.DAMAGED_LINK: 1}
    with pytest.warns(PeerpulseWarning, match="damaged"):
        posts = read(result.path)
    assert (posts["id"].n_unique(), posts["id"][-1], posts["parent_id"].count()) == (4, "5", 0)


def test_id_str_wins_over_a_rounded_id(load):
    result = load(jsonl({"id": 1294030472427835400, "id_str": LONG, "text": "hello"}))
    assert result.ids == [LONG]


def test_a_parent_that_pandas_wrote_as_a_float_finds_its_post(load):
    assert load("id,parent_id,text\n12,,one\n13,12.0,two\n").posts["parent_id"].to_list() == [None, "12"]


def test_made_ids_follow_a_fixed_recipe(load):
    digest = blake2b(b"ann\x1f20210304\x1f\x1f\x1fThanks!", digest_size=8).hexdigest()
    result = load("author,date,text\nann,2021-03-04,Thanks!\nann,2021-03-04,Thanks!\n", timezone="Asia/Tokyo")
    assert result.ids == [f"made-{digest}-1", f"made-{digest}-2"]


@given(st.lists(st.sampled_from(["Thanks!", "Me too", "Any news?"]), min_size=2, max_size=20), st.integers(1, 7))
def test_equal_texts_stay_apart_and_a_longer_export_keeps_their_ids(load, texts, rows):
    whole = load("\n".join(texts), "posts.txt", rows=rows).ids
    assert len(set(whole)) == len(texts)
    assert load("\n".join(texts[:-1]), "posts.txt").ids == whole[:-1]
    assert set(load("\n".join(texts[1:]), "posts.txt").ids) < set(whole)


def test_a_title_is_joined_with_its_body_or_stands_alone(load):
    result = load("id,title,selftext\n1,New pump,It works\n2,Only a title,\n3,Gone,[removed]\n4,Re: New pump,Good\n")
    assert result.texts == ["New pump\n\nIt works", "Only a title", "Gone", "Good"]
    assert load("id,title\n1,Just this\n").texts == ["Just this"]


def test_a_thread_title_on_every_reply_is_not_added_to_each(load):
    result = load("title,body\nNew pump,It works\nNew pump,Which one?\nNew pump,Mine too\n")
    assert result.texts == ["It works", "Which one?", "Mine too"]
    assert result.posts["title"].to_list() == ["New pump"] * 3


def test_deleted_is_neither_an_author_nor_a_text(load):
    result = load("author,body\n[deleted],Still here\nann,[removed]\n[deleted],[deleted]\n[removed],Me too\n")
    assert result.posts.select("author", "text").rows() == [(None, "Still here"), (None, "Me too")]
    assert result.reasons == [(3, "deleted or removed"), (4, "deleted or removed")]


def test_missing_and_blank_texts_are_counted_but_na_is_a_text(load):
    result = load("id,text\n1,\n2,   \n3,NA\n")
    assert result.texts == ["NA"]
    assert result.rejected.rows() == [(2, "no text", "1,"), (3, "no text", "2,   ")]


def test_an_overlong_text_is_rejected_not_cut(load):
    assert load(f"id,text\n1,fine\n2,{'a' * (limits.TEXT_CHARS + 1)}\n").reasons == [(3, "text too long")]


def test_replies_to_a_missing_post_and_to_themselves_are_kept(load):
    result = load("id,parent_id,text\n1,99,orphan\n2,2,loop\n")
    assert result.posts.select("id", "parent_id").rows() == [("1", "99"), ("2", None)]
    assert result.notes == {Note.SELF_REPLY: 1}


@pytest.mark.parametrize(
    ("text", "own", "quoted"),
    [
        ("> It hurt\n> a lot\n\nSorry to hear", "Sorry to hear", "It hurt\na lot"),
        ("&gt;It hurt\n\nSorry", "Sorry", "It hurt"),
        ('[QUOTE="ann, post: 1"][quote=bo]Why?[/quote]It hurt[/QUOTE]Sorry', "Sorry", "Why?\nIt hurt"),
        ("> only a quote", "> only a quote", None),
        ("Readings:\n>10 mmol all day\n> 7.5 at night", "Readings:\n>10 mmol all day\n> 7.5 at night", None),
        ("Ouch\n>.<", "Ouch\n>.<", None),
        ("[quote]never closed", "[quote]never closed", None),
    ],
)
def test_a_quote_is_not_the_authors_text(load, text, own, quoted):
    assert load(jsonl({"text": text})).posts.select("text", "quoted").row(0) == (own, quoted)


def test_links_and_reposts_are_marked(load):
    result = load("text,is_retweet\nRT @ann: see https://example.org/a,\nplain,False\nshared,True\n")
    assert result.posts["links"].to_list() == [["https://example.org/a"], [], []]
    assert result.posts["is_repost"].to_list() == [True, False, True]


def test_other_columns_are_strings_with_names_of_their_own(load):
    posts = load("body,Links,score,score,,^a$\nhello there,3,01,2,x,y\n").posts
    assert posts[:, 9:].to_dicts() == [{"Links_2": "3", "score": "01", "score_2": "2", "column_5": "x", "a$": "y"}]


def test_read_drops_repeats_and_warns_of_rejected_rows(load):
    path = load("id,text\n1,one\n1,one\n2,\n3,three\n").path
    with pytest.warns(PeerpulseWarning, match=r"1 row rejected \(no text: 1\); repeats of a post dropped: 1"):
        assert read(path)["id"].to_list() == ["1", "3"]


def test_batches_hold_the_rows_asked_for_and_add_up_to_the_file(load):
    content = "id,text\n" + "".join(f"{i},{'' if i == 4 else 'post'} \n" for i in range(10))
    small = load(content, rows=4)
    assert [batch.posts.height + batch.rejected.height for batch in small.batches] == [4, 4, 2]
    assert small.posts.equals(load(content).posts)


def test_options_load_without_polars():
    code = "import sys, peerpulse.sources.options; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
