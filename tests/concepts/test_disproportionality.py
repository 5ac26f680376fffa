import numpy as np
import polars as pl
import pytest

from peerpulse.stats.disproportionality import disproportionality


def compare(posts):
    """Each post is an author, its drugs and its symptoms."""
    frames = [
        pl.DataFrame(
            [(post[0], number, name) for number, post in enumerate(posts) for name in post[place]],
            {"author": pl.Int64, "post": pl.Int64, kind: pl.String},
            orient="row",
        )
        for place, kind in ((1, "drug"), (2, "symptom"))
    ]
    return disproportionality(*frames, 5)


def test_a_two_by_two_table_gives_the_textbook_odds_ratio():
    cells = [(["d"], ["s"])] * 200 + [(["d"], ["t"])] * 100 + [([], ["s"])] * 100 + [([], ["t"])] * 400
    row = compare([(author, *cell) for author, cell in enumerate(cells)]).row(0, named=True)
    spread = np.exp(1.96 * np.sqrt(1 / 200 + 1 / 100 + 1 / 100 + 1 / 400))  # Woolf
    assert (row["symptom"], row["authors"], row["expected"], row["raised"]) == ("s", 200, 112.5, True)
    assert [row["low"], row["ratio"], row["high"]] == pytest.approx([8 / spread, 8, 8 * spread], rel=0.02)


def test_one_author_who_repeats_a_pair_is_not_a_signal():
    assert compare([(0, ["d"], ["s"])] * 100 + [(author, [], ["t"]) for author in range(1, 50)]).is_empty()


@pytest.mark.parametrize("planted", [False, True])
def test_people_who_mention_everything_raise_no_pair_but_a_planted_one_is_found(planted):
    random, posts = np.random.default_rng(0), []
    for author in range(3000):
        rate = random.choice([0.02, 0.3])
        drugs, symptoms = ([f"{kind}{n}" for n in range(15) if random.random() < rate] for kind in "ds")
        posts.append((author, drugs, symptoms + ["s1"] * (planted and "d0" in drugs and random.random() < 0.4)))
    pairs = compare(posts)
    assert len(pairs) == 225
    assert pairs.filter("raised")["drug", "symptom"].rows() == [("d0", "s1")] * planted
    assert planted or 0.9 < ((pairs["low"] < 1) & (pairs["high"] > 1)).mean() < 0.99


def test_with_nobody_to_compare_nothing_is_raised():
    assert compare([(author, ["d"], ["s"]) for author in range(30)])["raised"].to_list() == [False]
    assert compare([]).is_empty()
