import json

import pytest

from peerpulse.errors import PeerpulseError
from peerpulse.sources.columns import is_account_column


def test_columns_are_found_however_their_names_are_spelt(load):
    result = load("Post ID,Topic-ID,inReplyTo,User Name,Date Posted,MESSAGE ,forum\n2,1,1,ann,2021-03-04,Hi,diet\n")
    assert result.columns == {
        "text": "MESSAGE",
        "time": "Date Posted",
        "id": "Post ID",
        "author": "User Name",
        "thread": "Topic-ID",
        "parent": "inReplyTo",
    }
    assert result.posts.columns[9:] == ["forum"]


def test_options_override_what_would_be_found(load):
    result = load("id,text,English,who\n1,Hola,Hello,ann\n", text="english", author="who", id="")
    assert result.columns == {"text": "English", "author": "who"}
    assert result.posts.select("text", "text_2", "id_2").row(0) == ("Hello", "Hola", "1")


def test_a_column_that_repeats_is_not_the_id(load):
    assert "id" not in load("id,user_id,text\n7,1,one\n7,2,two\n8,3,three\n").columns
    columns = load("post_id,comment_id,text\n7,1,one\n7,2,two\n").columns
    assert (columns["id"], columns["thread"]) == ("comment_id", "post_id")


def test_an_unfamiliar_text_column_is_found_by_its_prose(load):
    rows = "".join(f"{i},How did you find your visit to us today?,The nurse was kind on day {i}\n" for i in range(5))
    assert load("n,Q1 asked,Q1 said\n" + rows).columns == {"text": "Q1 said"}


def test_a_count_of_comments_is_not_the_text(load):
    assert load("comments,title\n3,A question\n0,Another\n").texts == ["A question", "Another"]


def test_an_edit_or_joining_date_is_not_the_posting_time(load):
    header = "last_edited_date,member since,written,text\n"
    assert load(header + "2022-01-01,2019-01-01,2021-03-04,Hi\n").columns["time"] == "written"


def test_no_text_column_is_an_error_that_lists_the_columns(load):
    with pytest.raises(PeerpulseError, match=r"no text column found among 'id', 'score'.*--text-column"):
        load("id,score\n1,2\n")
    with pytest.raises(PeerpulseError, match=r"--time-column 'when' is not a column.*'id', 'text'"):
        load("id,text\n1,Hi\n", time="when")


@pytest.mark.parametrize("comments", [1, 2_500])
def test_comments_followed_by_submissions_are_all_read(load, comments, monkeypatch):
    monkeypatch.setattr("peerpulse.sources.source.BLOCK_CHARS", 5_000)
    records = [{"id": f"c{i}", "body": "A comment"} for i in range(comments)]
    records += [{"id": "s1", "title": "A title", "selftext": "and more"}, {"id": "s2", "title": "No selftext"}]
    result = load("\n".join(map(json.dumps, records)), rows=1_000)
    assert result.texts == ["A comment"] * comments + ["A title\n\nand more", "No selftext"]


@pytest.mark.parametrize(
    "name",
    [
        "author",
        "author_2",
        "authorFullname",
        "user.screen_name",
        "in_reply_to_user_id",
        "USERNAME",
        "E-mail",
        "emailaddress",
        "phone_number",
        "profile_url",
        "user.url",
        "name",
        "first_name",
        "mentions",
        "edited_by",
        "replyToUser",
        "account.acct",
        "member_no",
        "userid",
    ],
)
def test_columns_that_identify_people_are_flagged(name):
    assert is_account_column(name)


@pytest.mark.parametrize(
    "name", ["score", "forum", "drug_name", "user.followers_count", "author_role", "patient_age", "url", "thread_id"]
)
def test_columns_for_grouping_are_not_flagged(name):
    assert not is_account_column(name)
