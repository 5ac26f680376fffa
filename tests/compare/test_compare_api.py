import numpy as np
import pandas as pd
import polars as pl
import pytest

import peerpulse as pp
from peerpulse.comparing.comparison import compare
from peerpulse.example.forum import forum

pytestmark = pytest.mark.filterwarnings("ignore::peerpulse.PeerpulseWarning")

BEFORE, AFTER = "Lovely run, happy birthday to you!", "So sad that she died. Praying for her family."
TEXTS = [f"{text} {'garden ' * (i % 3)}" for text in (BEFORE, AFTER) for i in range(30)]
GROUPS = ["before"] * 30 + ["after"] * 30


def row(found, family, measure):
    (only,) = found.measures.filter(family=family, measure=measure).iter_rows(named=True)
    return only


def test_planted_differences_are_found_with_their_direction():
    found = compare(pd.Series(TEXTS), np.array(GROUPS), authors=list(range(30)) * 2, fast=True)
    death = row(found, "category", "death")
    assert (death["group"], death["against"], death["against_mean"]) == ("after", "before", 0)
    assert death["mean"] == pytest.approx(np.mean([100 / 9, 100 / 10, 100 / 11]))
    assert death["significant"] and death["effect_low"] > 0
    assert row(found, "vader", "negative")["difference"] == 100
    assert row(found, "polarity", "negative")["difference"] > 50
    words = dict(found.distinctive().group_by("group").agg("word").rows())
    assert "pray" in words["after"] and "happy" in words["before"]
    assert "garden" not in words["after"] + words["before"]


def test_a_difference_in_every_post_is_significant():
    found = compare([BEFORE] * 30 + [AFTER] * 30, GROUPS, models=False)
    assert row(found, "category", "death")["significant"]
    assert not row(found, "category", "swearing")["significant"]


def test_on_random_splits_almost_nothing_is_significant():
    posts = forum().head(600)
    people, alarms = posts["author"].rank("dense").to_numpy(), 0
    for seed in range(8):
        groups = np.random.default_rng(seed).integers(2, size=people.max() + 1)[people]
        found = compare(posts["body"], groups, authors=posts["author"], models=False, vader_posts=0)
        alarms += found.measures["significant"].any() + found.words["significant"].any()
    assert alarms <= 2


def test_three_groups_are_set_against_the_rest_or_a_reference():
    groups = [10] * 20 + [9] * 20 + [2] * 20

    def pairs(**more):
        tested = compare(TEXTS, groups, models=False, **more).measures
        return tested["group", "against"].unique(maintain_order=True).rows()

    assert pairs() == [("2", "the rest"), ("9", "the rest"), ("10", "the rest")]
    assert pairs(reference=9) == [("2", "9"), ("10", "9")]


def test_a_post_may_have_several_labels_or_none():
    found = compare(TEXTS, [["a", "b"]] * 10 + [["a"]] * 20 + [[]] * 30, models=False)
    sizes = found.measures.filter(measure="length")["group", "posts", "against_posts"]
    assert sizes.rows() == [("a", 30, 30), ("b", 10, 50)]


def test_what_is_left_out_or_sampled_is_said():
    texts = [*TEXTS, None, "Je ne sais pas ce que nous allons faire avec elle", BEFORE, BEFORE]
    with pytest.warns(pp.PeerpulseWarning) as caught:
        found = compare(texts, [*GROUPS, "after", "after", None, "lone"], models=False, vader_posts=20)
    for words in ("without words", "not in English", "without a group", "under 5 authors", "20 of the 60"):
        assert words in str(caught[0].message)
    assert found.groups["posts"].to_list() == [30, 30]
    assert row(found, "vader", "positive")["posts"] == 10


def test_texts_of_stop_words_alone_have_no_distinctive_words():
    found = compare(["it is"] * 6 + ["we are so"] * 6, pl.Series([True] * 6 + [False] * 6), models=False)
    assert found.words.is_empty() and found.distinctive().is_empty()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": GROUPS[1:]}, "60 texts but 59 groups"),
        ({"groups": ["all"] * 60}, "needs two groups"),
        ({"groups": [None] * 60}, "needs two groups"),
        ({"groups": GROUPS, "authors": ["x", "y"] * 30}, "at least 5 authors"),
        ({"groups": GROUPS, "reference": "during"}, "Choose from: before, after"),
        ({"groups": GROUPS, "dictionary": "absent.dic"}, "absent.dic"),
    ],
)
def test_bad_input_is_refused_with_the_fix(arguments, message):
    with pytest.raises(pp.PeerpulseError, match=message):
        compare(TEXTS, models=False, **arguments)
