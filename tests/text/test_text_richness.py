import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerpulse.errors import PeerpulseError
from peerpulse.text.normalise import Normaliser
from peerpulse.text.richness import richness, sum_counts, token_counts, top_tokens

TOPICS = Normaliser("topics")


def count(posts):
    frame = pl.DataFrame(posts, schema={"text": pl.String, "author": pl.String}, orient="row")
    return token_counts(frame["text"], TOPICS, frame["author"])


def test_richness_is_distinct_tokens_over_all_tokens():
    counts = token_counts(pl.Series(["The pills, the pill..", None, "2.5mg pills"]), TOPICS)
    assert richness(counts).rows() == [("before", 8, 7, 7 / 8), ("after", 4, 2, 0.5)]


@given(
    st.lists(st.tuples(st.sampled_from(["pill", "rash pills!", "", None]), st.sampled_from([*"abcdefgh", None]))),
    st.integers(0, 9),
)
def test_counts_of_parts_sum_to_the_counts_of_the_whole(posts, cut):
    parts = pl.concat([count(posts[:cut]), count(posts[cut:])])
    assert sum_counts(parts).equals(count(posts))
    assert richness(parts).equals(richness(count(posts)))


def test_top_tokens_hold_nothing_that_points_to_a_person():
    posts = [("rash @user_3fa9c2d41b7e https://example.org/me", author) for author in "abcde"]
    posts += [("zorblax", author) for author in "abcd" * 5]
    assert top_tokens(count(posts)).select("stage", "token", "count").rows() == [
        ("before", "rash", 5),
        ("after", "rash", 5),
    ]


def test_without_authors_a_token_needs_five_posts():
    top = top_tokens(token_counts(pl.Series(["rash"] * 5 + ["itch " * 9] + ["pill"] * 6), TOPICS))
    assert top.filter(stage="after").drop("stage").rows() == [(1, "pill", 6, 0.3), (2, "rash", 5, 0.25)]


def test_fifty_tokens_are_listed_for_each_stage():
    texts = pl.Series([" ".join(f"drug{number}" for number in range(70))] * 5)
    assert top_tokens(token_counts(texts, TOPICS))["rank"].to_list() == [*range(1, 51)] * 2


def test_an_empty_corpus_has_no_richness():
    assert richness(count([]))["richness"].to_list() == [None, None]
    assert top_tokens(count([])).is_empty()


def test_authors_must_match_texts():
    with pytest.raises(PeerpulseError, match="2 texts but 1 authors"):
        token_counts(pl.Series(["a", "b"]), TOPICS, pl.Series(["x"]))
