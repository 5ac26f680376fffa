from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.coding_files import read_coders
from peerpulse.report.sections.agreement import spelt
from peerpulse.stats.agreement import agreement

ANSWER = st.sampled_from(["a", "b", "c", None])


def test_blanks_do_not_count_as_disagreement():
    overall = agreement([(1, 1, 2), (1, 1, None), (None, 1, 2)]).row(0, named=True)
    assert (overall["items"], overall["raw"], overall["kappa"], overall["alpha"]) == (3, 1.0, 1.0, 1.0)


def test_one_code_throughout_is_undefined_beside_full_agreement():
    _, _, raw, kappa, alpha = spelt(agreement([["a"] * 8] * 3)).row(0)
    assert raw.startswith("100.0%")
    assert kappa == alpha == "undefined"


@settings(max_examples=15)
@given(st.lists(st.tuples(ANSWER, ANSWER, ANSWER), min_size=6, max_size=25))
def test_alpha_and_kappa_match_their_definitions(items):
    units = [given for item in items if len(given := [answer for answer in item if answer]) > 1]
    values = [answer for unit in units for answer in unit]
    pairs = [item[:2] for item in items if all(item[:2])]
    assume(len({answer for pair in pairs for answer in pair}) > 1)
    observed = sum(a != b for unit in units for a, b in permutations(unit, 2) if len(unit) == 2)
    observed += sum(a != b for unit in units for a, b in permutations(unit, 2) if len(unit) == 3) / 2
    expected = sum(a != b for a, b in permutations(values, 2)) / (len(values) - 1)
    coders = list(zip(*items, strict=True))
    assert agreement(coders)["alpha"][0] == pytest.approx(1 - observed / expected)
    assert agreement(coders[:2])["kappa"][0] == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))


def test_each_code_of_a_multiple_choice_is_judged_by_itself():
    first = [["a", "b"], ["a"], ["b"], []] * 5
    second = [["a"], ["a", "b"], [], ["b"]] * 5
    result = agreement({"ann": first, "bob": second})
    assert result["label", "raw", "kappa"].rows() == [("(all codes)", 0, 0), ("a", 1, 1), ("b", 0, -1)]


def test_perfect_agreement_on_few_items_is_not_certainty():
    few, many = (agreement([np.tile([1, 2], pairs)] * 2).row(0, named=True) for pairs in (10, 200))
    assert few["alpha_low"] < 0.8 < 0.97 < many["alpha_low"] < many["alpha_high"] == 1


def test_coders_who_share_no_item_are_told_so():
    with pytest.raises(PeerpulseError, match="No item has a label from two coders"):
        agreement([["a", None], [None, "b"]])


@pytest.mark.parametrize(("header", "columns"), [("", ["2", "3"]), ("Zed,Ann,Bob\n", ["ann", "Bob"])])
def test_any_table_of_coders_can_be_compared(tmp_path, header, columns):
    (tmp_path / "coders.csv").write_text(header + ",yes,yes\nx,no,No\ny,,no\nx,yes,no\n")
    table = read_coders(tmp_path / "coders.csv", columns, multiple=False)
    assert agreement(table).select("items", pl.col("raw") * 3).row(0) == (3, 2)
