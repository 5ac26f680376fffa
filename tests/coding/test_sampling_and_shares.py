"""From how a sample was drawn to the shares that it may correct."""

import re
import warnings
from functools import partial

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import peerpulse as pp
from peerpulse.coding.sampling import at_random
from peerpulse.pipeline.units import Output, Unit, execute
from peerpulse.progress import Progress
from peerpulse.report.sections import prevalence
from peerpulse.report.source import Source
from peerpulse.study.labels import Label, LabelStore


def truth(post):
    """The small forum, a sixth of the posts, is all about cost."""
    return "cost" if int(post[1:]) % 6 == 0 else "diet"


def code(study, posts=None, answer=truth):
    posts = pp.Study(study.path).table("samples")["post_id"] if posts is None else posts
    LabelStore(study.folder).record("needs", [Label(post, None, "ann", (answer(post),)) for post in posts], "test")


def predict(study, table, posts, answer, sureness=lambda post: 0.9):
    rows = [("needs", post, None, [answer(post)], [sureness(post), 1 - sureness(post)]) for post in posts]
    frame = pl.DataFrame(rows, ["codebook", "post_id", "position", "labels", "probabilities"], orient="row")
    with study.folder.writing():
        unit = Unit("needs", "1", partial(Output, {table: frame.cast({"position": pl.Int64})}))
        execute(study.folder, f"made-up {table}", [unit], Progress(), title="")


def cost(study, **options):
    """The rows of that code, and the cautions."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pp.PeerpulseWarning)
        rows = study.prevalence(**options).filter(label="cost").to_dicts()
    return rows, " ".join(str(each.message) for each in caught)


EVERY_POST = [f"p{n}" for n in range(120)]


@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.integers(6, 150), st.booleans())
def test_a_stratified_sample_stands_for_every_stratum(sizes, size, proportional):
    items = pl.DataFrame({"stratum": np.repeat(range(len(sizes)), sizes)}).with_row_index("id")
    chosen = at_random(items, size, np.random.default_rng(0), proportional=proportional)
    assert chosen["id"].n_unique() == len(chosen) == min(size, sum(sizes))
    stands_for = chosen.group_by("stratum").agg(pl.col("chance").pow(-1).sum()).sort("stratum")["chance"]
    assert stands_for.to_list() == pytest.approx(sizes)


def test_every_nth_follows_time_and_later_samples_repeat_nothing(forum):
    forum.sample(every=10)
    forum.sample(size=500)
    samples = forum.table("samples")
    numbers = sorted(int(post[1:]) for post in samples.filter(method="systematic", chance=0.1)["post_id"])
    assert set(np.diff(numbers)) == {10}
    assert sorted(samples["post_id"]) == sorted(EVERY_POST)


def test_an_oversampled_group_does_not_inflate_the_share(forum):
    forum.sample(size=40, by=["forum"])
    code(forum)
    assert forum.table("labels")["labels"].explode().to_list().count("cost") == 20
    (overall, large, small), _ = cost(forum, by=["forum"])
    assert (overall["estimate"], large["estimate"], small["estimate"]) == pytest.approx((1 / 6, 0, 1))


def test_strata_keep_their_weight_when_only_some_items_are_coded(forum):
    forum.sample(size=40, by=["forum"])
    drawn = forum.table("samples")
    code(forum, [*drawn.filter(stratum="small")["post_id"], *drawn.filter(stratum="large")["post_id"][:5]])
    (overall,), cautions = cost(forum)
    assert overall["estimate"] == pytest.approx(1 / 6)
    assert "15 of 40 sampled posts are not coded" in cautions


def test_a_sample_of_one_cohort_corrects_no_other_until_it_is_topped_up(forum):
    predict(forum, "predictions", EVERY_POST, lambda post: "diet")
    pp.Study(forum.path, pp.Cohort(where={"forum": "small"})).sample(size=15)
    code(forum)
    (overall, large, small), cautions = cost(forum, by=["forum"])
    assert (overall["raw"], overall["estimate"], large["estimate"], small["estimate"]) == (0, None, None, 1)
    assert "uncorrected: no coded sample was drawn from 83%" in cautions

    forum.sample(size=10, top_up=True)
    assert not cost(forum)[0][0]["corrected"]
    code(forum)
    assert cost(forum)[0][0]["estimate"] == pytest.approx(1 / 6)


def test_posts_imported_after_the_draw_widen_the_interval(forum, posts_file):
    forum.sample(size=120)
    code(forum)
    (before,), _ = cost(forum)
    forum.import_files(posts_file("more.csv", id=[f"q{n}" for n in range(10)], text=[f"new {n}" for n in range(10)]))
    assert [state.stale for state in forum.status() if state.step == "prevalence"] != [None]
    (after,), cautions = cost(forum)
    assert (after["low"], after["high"]) == pytest.approx((before["low"] * 12 / 13, (before["high"] * 12 + 1) / 13))
    assert after["estimate"] == pytest.approx(before["estimate"])
    assert "7.7% of the posts" in cautions


def test_labels_picked_on_purpose_correct_nothing(forum):
    predict(forum, "predictions", EVERY_POST, lambda post: "diet", lambda post: 0.5 + int(post[1:]) / 400)
    forum.sample(size=60, informative=True)
    assert sorted(forum.table("samples")["post_id"]) == sorted(EVERY_POST[:60])
    code(forum)
    assert not cost(forum)[0][0]["corrected"]
    # About half of this sample is coded already, but only because the model found those posts hard.
    forum.sample(size=60)
    assert not cost(forum)[0][0]["corrected"]
    code(forum)
    assert cost(forum)[0][0]["coded"] == 60


def test_items_that_trained_the_model_are_judged_by_held_out_predictions(forum):
    forum.sample(size=60)
    code(forum)
    trained = forum.table("samples")["post_id"].to_list()
    predict(forum, "predictions", EVERY_POST, lambda post: truth(post) if post in trained else "diet")
    predict(forum, "held_out", trained, lambda post: "diet")
    (overall,), _ = cost(forum)
    assert overall["recall"] == 0
    assert overall["estimate"] == pytest.approx(sum(truth(post) == "cost" for post in trained) / 60)


def test_a_code_counts_its_sub_codes(forum):
    forum.sample(size=120)
    code(forum, answer=lambda post: ["treatment", "treatment > insulin", "diet"][int(post[1:]) % 3])
    with pytest.warns(pp.PeerpulseWarning, match="coded sample alone"):
        shares = forum.prevalence()["estimate"].to_list()
    assert shares == pytest.approx([1 / 3, 2 / 3, 1 / 3, 0])


def test_labels_from_elsewhere_correct_only_when_declared_random(forum, posts_file):
    predict(forum, "predictions", EVERY_POST, lambda post: "diet")
    path = posts_file("coded.csv", id=EVERY_POST[::5], label=[truth(post) for post in EVERY_POST[::5]])
    forum.read_labels(path, coder="ann")
    assert not cost(forum)[0][0]["corrected"]
    forum.read_labels(path, coder="ann", random=True)
    assert cost(forum)[0][0]["estimate"] == pytest.approx(1 / 6)


def test_the_built_in_polarity_is_checked_and_corrected_from_the_command_line(study, tmp_path, command, fill):
    study.sample("polarity", size=90, by=["predicted"])
    sheets = study.write_sheets("ann", "bob", out=tmp_path)
    for sheet in sheets:
        fill(sheet, lambda row: "neutral")
    assert "90 agreed by all" in command("code", "read", *sheets, "--study", study.path)
    assert re.search(r"neutral +\d\d\.\d% +100\.0%", command("prevalence", "--by", "year", "--study", study.path))
    report = study.report().read_text(encoding="utf-8")
    assert "“neutral” at 100%" in report
    assert "undefined" in report.partition("Agreement on polarity")[2][:3000]


def test_the_report_hides_a_code_that_few_authors_have(forum):
    forum.sample(size=120)
    code(forum, answer=lambda post: "treatment" if post == "p1" else truth(post) if post < "p2" else "diet")
    section = prevalence.build(Source(forum.folder, forum.selection()))
    numbers = next(block.numbers for block in section.blocks if block.kind == "chart")
    assert numbers.filter(pl.col("estimate") > 0)["label"].to_list() == ["diet"]
