import polars as pl
import pytest

import peerpulse as pp
from peerpulse.comparing.comparison import compare
from peerpulse.study.catalogue import Finished

CALM, GRIEF = (
    "Lovely walk in the garden, happy birthday to you!",
    "So sad she died. Praying for her family at the funeral.",
)
QUICK = {"models": False, "vader_posts": 0}


@pytest.fixture
def small(tmp_path, posts_file):
    """40 authors write calmly in January and grieve in March. Two of them swear, and one post is a repost."""
    texts = [f"{text} Day {i}." + " Damn zebra." * (i < 2) for text in (CALM, GRIEF) for i in range(40)]
    file = posts_file(
        text=[*texts, "RT @someone: a sad day"],
        author=[f"member{i % 40}" for i in range(81)],
        time=["2024-01-10"] * 40 + ["2024-03-01"] * 41,
        board=["<b>calm</b>"] * 40 + ["grief"] * 41,
        headline=["Secret one"] * 40 + ["Secret two"] * 41,
    )
    study = pp.Study(tmp_path / "small")
    study.import_files(file)
    return study


def test_a_column_a_period_and_a_date_that_cut_alike_agree(small):
    results = [small.compare(**way, **QUICK) for way in ({"by": "Board"}, {"by": "month"}, {"split": "2024-03-01"})]
    assert [found.groups["group"].to_list() for found in results[1:]] == [["2024-01", "2024-03"], ["before", "after"]]
    assert len({tuple(found.measures["effect"]) for found in results}) == 1
    assert results[0].notes == ["Left out: 1 post(s) marked as reposts."]
    assert small.table("comparison")["by"].n_unique() == 3
    assert small.compare("month", reposts=True, replace=True, **QUICK).groups["posts"].to_list() == [40, 41]
    assert small.table("comparison")["by"].unique().to_list() == ["month"]


def test_a_study_gives_what_the_function_gives(study):
    study.cohort = pp.Cohort(until=str(study.table("posts")["time"].quantile(0.2).date()))
    posts = study.table("posts")
    stored = study.compare("forum", vader_posts=100)
    with pytest.warns(pp.PeerpulseWarning, match="VADER read"):
        direct = compare(posts["text"], posts["forum"], authors=posts["author"], fast=True, vader_posts=100)
    assert stored.groups.equals(direct.groups)
    assert stored.measures["p"].to_list() == pytest.approx(direct.measures["p"].to_list())
    assert (
        stored.words["word", "count"].sort("word", "count").equals(direct.words["word", "count"].sort("word", "count"))
    )


def test_groups_by_a_label_are_not_tested_on_that_label(study):
    found = study.compare("polarity", vader_posts=0)
    assert set(found.groups["group"]) == {"positive", "negative", "neutral"}
    assert set(found.measures["family"]) == {"emotion", "style", "category"}


def test_a_post_has_the_predicted_codes_of_all_its_sentences(small):
    ids = small.table("posts")["id"].head(80)
    labels = [["calm"]] * 40 + [["loss"]] * 30 + [[]] * 10 + [["day"]] * 20 + [[]] * 60
    rows = pl.DataFrame({"post_id": pl.concat([ids, ids]), "position": [0] * 80 + [1] * 80, "labels": labels})
    with small.folder.writing():
        part = small.folder.write_part("predictions", rows.with_columns(codebook=pl.lit("needs")))
        small.folder.catalogue.commit("test", Finished("needs", "", {}, {"predictions": part}))
    found = small.compare(codebook="needs", **QUICK)
    sizes = found.measures.filter(measure="length")["group", "posts", "against_posts"]
    assert sizes.rows() == [("calm", 40, 40), ("day", 20, 60), ("loss", 30, 50)]
    with pytest.raises(pp.PeerpulseError, match="Choose from: needs"):
        small.compare(codebook="other")


def test_nothing_is_redone_until_the_dictionary_or_the_posts_change(small, tmp_path, posts_file):
    own = tmp_path / "own.dic"
    own.write_text("%\n1\tplants\n%\ngarden*\t1\n")
    first, parts = small.compare("board", dictionary=own, **QUICK), small.folder.catalogue.parts()
    small.compare("board", dictionary=own, **QUICK)
    assert small.folder.catalogue.parts() == parts
    own.write_text("%\n1\tplants\n%\nfuneral\t1\n")
    second = small.compare("board", dictionary=own, **QUICK)
    assert (
        first.measures.filter(measure="plants")["effect"].item()
        < 0
        < second.measures.filter(measure="plants")["effect"].item()
    )
    small.import_files(posts_file("more.csv", text=["One more post"]))
    assert next(state.stale for state in small.status() if state.step == "compare")
    assert "“board” is out of date" in small.report().read_text(encoding="utf-8")


def test_the_report_draws_the_comparison_and_keeps_secrets(small, page):
    small.compare("board", models=False)
    small.compare("headline", **QUICK)
    assert small.table("comparison").filter(measure="swearing", by="board")["mean"].item() > 0
    page.goto(small.report().as_uri())
    section = page.locator("#comparison")
    assert "grief minus" in section.inner_text() and "<b>calm</b> (Cohen’s d)" in section.inner_text()
    assert "funeral" in section.locator(".chart").last.text_content()
    assert not [secret for secret in ("swearing", "zebra", "Secret", "user_") if secret in section.inner_html()]


def test_the_command_prints_differences_and_words(small, command):
    printed = command("compare", "--study", small.path, "--split", "2024-02-01", "--no-labels")
    assert "Words: death (% of words)" in printed and "funeral" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({}, "Give one of"), ({"by": "bored"}, "Choose from: .*board"), ({"split": "1/2/24"}, "like 2024-03-31")],
)
def test_a_mistaken_grouping_is_refused_with_the_choices(small, arguments, message):
    with pytest.raises(pp.PeerpulseError, match=message):
        small.compare(**arguments)


def test_mentions_are_split_around_a_death_only_once_it_is_confirmed(tmp_path, posts_file):
    texts = ["Happy birthday @zorblat, lovely garden", "RIP @zorblat. Zorblat died yesterday, rest in peace"]
    file = posts_file(
        text=[f"{text}. {i}" for text in (*texts, texts[0], "Nice weather") for i in range(25)],
        author=[f"member{i}" for i in range(100)],
        time=[day for day in ("2024-01-10", "2024-03-05", "2024-03-03", "2024-03-05") for _ in range(25)],
    )
    study = pp.Study(tmp_path / "study")
    study.import_files(file)
    study.deaths(["zorblat"])
    with pytest.raises(pp.PeerpulseError, match="confirmed"):
        study.compare("death", **QUICK)
    study.review_death("zorblat", "confirmed")
    found = study.compare("death", **QUICK)
    assert found.groups["group", "posts"].rows() == [("before", 25), ("after", 25)]
    assert {"rip", "zorblat"} <= set(found.distinctive().filter(group="after")["word"])
    section = study.report().read_text(encoding="utf-8").split('<section id="comparison"')[1].split("</section>")[0]
    assert "<td>rip</td>" in section and "zorblat" not in section
