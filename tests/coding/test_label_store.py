import polars as pl
import pytest

import peerpulse as pp
from peerpulse.coding.codebook import Codebook
from peerpulse.coding.settling import settle
from peerpulse.pipeline.labels import settled
from peerpulse.study.labels import Label, LabelStore

A, B, C = ["a"], ["b"], ["c"]


def outcome(answers, ruling=(), multiple=False):
    rows = [("p", None, labels, False) for labels in answers] + [("p", None, labels, True) for labels in ruling]
    schema = {"post_id": pl.String, "position": pl.Int64, "labels": pl.List(pl.String), "adjudicator": pl.Boolean}
    return settle(pl.DataFrame(rows, schema, orient="row"), multiple=multiple)["labels", "outcome"].row(0)


@pytest.mark.parametrize(
    ("answers", "ruling", "expected"),
    [
        ([A], [], (A, "single")),
        ([A, A, None], [], (A, "agreed")),
        ([A, B, A], [], (A, "majority")),
        ([A, B, C], [], (None, "tied")),
        ([A, B, None], [], (None, "tied")),
        ([A, None, None], [], (None, "unsure")),
        ([A, None], [], (None, "unsure")),
        ([A, B], [C], (C, "adjudicated")),
        ([A, B], [None], (None, "unsure")),
    ],
)
def test_a_majority_settles_ties_wait_and_doubt_stays_unlabelled(answers, ruling, expected):
    assert outcome(answers, ruling) == expected


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([A + B, A + C, B], (A + B, "majority")),
        ([[], []], ([], "agreed")),
        ([A, B, C], ([], "majority")),
        ([A + B, A], (None, "tied")),
    ],
)
def test_with_multiple_choice_each_code_is_voted_on(answers, expected):
    assert outcome(answers, multiple=True) == expected


def test_a_change_of_mind_and_an_undo_keep_what_came_before(forum):
    store = LabelStore(forum.folder)
    store.record("needs", [Label("p1", None, "Ann", ("diet",))], "browser")
    store.record("needs", [Label("p1", None, "ann", ("cost",))], "browser")
    assert settled(forum.folder, "needs")["post_id", "labels", "random"].rows() == [("p1", ["cost"], False)]
    store.record("needs", [Label("p1", None, "ann", None, withdrawn=True)], "browser")
    assert settled(forum.folder, "needs").is_empty()
    history = forum.table("label_history")["coder", "labels"].rows()
    assert history == [("Ann", ["diet"]), ("Ann", ["cost"]), ("Ann", None)]


def test_labels_are_saved_while_another_command_writes(forum):
    with pp.Study(forum.path).folder.writing():
        assert LabelStore(forum.folder).record("needs", [Label("p1", None, "ann", ("diet",))], "browser") == (1, 0)


def test_a_revised_codebook_may_not_strand_labels(forum):
    LabelStore(forum.folder).record("needs", [Label("p1", None, "ann", ("cost",))], "browser")
    with pytest.raises(pp.PeerpulseError, match="People have used 'cost'"):
        forum.add_codebook(Codebook("needs", {"diet": "", "work": ""}))
    with pytest.raises(pp.PeerpulseError, match="single choice for each post"):
        forum.add_codebook(Codebook("needs", {"cost": "", "work": ""}, unit="sentence"))
    forum.add_codebook(Codebook("needs", {"cost": "", "work": ""}))
    assert forum.codebooks()["needs"].codes == ("cost", "work")
