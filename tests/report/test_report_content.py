import html
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import peerpulse as pp
from peerpulse.report.post_rows import POSTS, STEP
from peerpulse.report.privacy import safe_shares
from peerpulse.report.sections import polarity
from peerpulse.report.source import Source
from peerpulse.stats.rounding import percents
from peerpulse.stats.shares import clustered_shares
from peerpulse.study.key import PSEUDONYM


def content(path):
    """The report without its chart library."""
    return html.unescape(path.read_text(encoding="utf-8").partition("</main>")[0])


def test_the_report_holds_no_text_id_or_pseudonym(example_study):
    report, posts = content(example_study.path / "report.html"), example_study.table("posts")
    assert not re.search(PSEUDONYM, report)
    assert not set(re.findall(r"\w+", report)) & set(posts["id"].filter(posts["id"].str.len_chars() > 3))
    assert not [text for text in posts["text"] if text[:40] in report]


def test_the_findings_agree_with_the_exported_sentences(example_study):
    sentences, report = example_study.table("sentences"), content(example_study.path / "report.html")
    negative = (sentences["polarity"] == "negative").mean()
    polar = (sentences.filter(factuality="fact")["polarity"] != "neutral").mean()
    for share, wording in ((negative, r"([\d.]+)% \([^)]*\) are negative"), (polar, r"Of the facts, ([\d.]+)%")):
        shown = re.search(wording, report)[1]
        assert shown == f"{100 * share:.{len(shown.partition('.')[2])}f}"


@given(st.floats(0.01, 0.99), st.floats(1e-5, 0.01))
def test_a_narrow_interval_gets_the_digits_that_tell_its_ends_apart(share, margin):
    low, high = percents(share, share - margin, share + margin)[1:]
    assert float(low[:-1]) < float(high[:-1])


def test_a_wide_or_empty_interval_keeps_whole_per_cents():
    assert percents(0.253, 0.214, 0.297) == ["25%", "21%", "30%"]
    assert percents(0, 0, 0) == ["0%"] * 3


@pytest.mark.filterwarnings("ignore::peerpulse.PeerpulseWarning")
def test_a_report_worked_out_a_few_authors_at_a_time_is_the_same(study, tmp_path, monkeypatch):
    study.prevalence("themes")
    whole = content(study.report(out=tmp_path / "whole.html"))
    monkeypatch.setattr("peerpulse.frames._ROWS_AT_ONCE", 100)
    monkeypatch.setattr("peerpulse.report.source._POSTS_AT_ONCE", 100)
    assert all(title in whole for title in ("Codes of themes", "Drugs by", "The most linked domains"))
    assert content(study.report(out=tmp_path / "shares.html")) == whole


def test_the_methods_record_the_filters_and_name_nobody(study):
    study.cohort = pp.Cohort(since="2023-06", keywords=["sensor"], exclude_authors=["member3"], exclude_bots=True)
    report = content(study.report())
    for phrase in ("2023-06-01 or later", "“sensor”", "1 excluded author", "not by a bot", "fast model"):
        assert phrase in report.partition('id="methods"')[2]
    assert not re.search(f"member3|{PSEUDONYM}", report)
    assert f"<b>{len(study.table('posts'))}</b> posts in the cohort" in report


def test_a_file_of_nothing_but_text_gets_a_report_that_says_what_is_missing(tmp_path, posts_file):
    file = posts_file(text=[f"Day {n} and I still feel awful." for n in range(12)])
    report = content(pp.Study(tmp_path / "study").run(file, fast=True))
    assert "have no dates" in report
    assert "Polarity by factuality" in report


@pytest.mark.parametrize(
    ("cohort", "why"), [({}, "under 5 authors"), ({"keywords": ["absent"]}, "No post passes the filters")]
)
def test_too_little_data_shows_no_figure_and_says_why(tmp_path, posts_file, cohort, why):
    times = [f"2024-0{n % 9 + 1}-01" for n in range(40)]
    file = posts_file(author=list("abcd") * 10, time=times, text=[f"Zanzibar day {n} was awful." for n in range(40)])
    report = content(pp.Study(tmp_path / "study", pp.Cohort(**cohort)).run(file, fast=True))
    assert why in report
    assert 'class="chart"' not in report
    assert "zanzibar" not in report.lower()


def test_a_group_of_few_authors_is_not_named(tmp_path, posts_file):
    authors = [f"a{n}" for n in range(20)] + ["loner"] * 20
    file = posts_file(author=authors, ward=["East", "West"] * 10 + ["Atoll"] * 20, text=["I feel awful today."] * 40)
    report = content(pp.Study(tmp_path / "study").run(file, fast=True))
    assert "East" in report
    assert "Atoll" not in report


@pytest.mark.parametrize("column", ["author", "text", "thread_id", "absent"])
def test_grouping_by_something_that_identifies_is_refused(study, column):
    with pytest.raises(pp.PeerpulseError, match=r"Choose from: .*forum"):
        study.report(by=[column])


@given(st.lists(st.tuples(st.integers(0, 14), st.sampled_from("xyz"), st.sampled_from("gh")), min_size=1, max_size=90))
def test_no_small_cell_is_shown_or_left_to_subtraction(rows):
    posts = pl.DataFrame(rows, ["author", "label", "group"], orient="row").with_columns(cluster="author", one=1)
    counts = {label: (pl.col("label") == label).cast(pl.Int64) for label in "xyz"}
    for (group,), cells in safe_shares(posts, counts, pl.col("one"), ["group"]).group_by("group"):
        authors = [posts.filter(group=group, label=label)["author"].n_unique() for label in cells["label"]]
        assert all(count is None or not 0 < n < 5 for count, n in zip(cells["count"], authors, strict=True))
        assert cells["count"].null_count() != 1


def test_intervals_cover_the_truth_when_authors_differ_and_some_write_far_more():
    rng, studies, authors = np.random.default_rng(0), 400, 80
    total = rng.geometric(0.05, studies * authors)
    rows = pl.DataFrame({"study": np.arange(len(total)) // authors, "total": total}).with_row_index("author")
    rows = rows.with_columns(yes=rng.binomial(total, rng.beta(1.5, 3.5, len(total))))
    shares = clustered_shares(rows, {"yes": pl.col("yes")}, pl.col("total"), by=["study"], cluster="author")
    assert 0.91 <= ((shares["low"] <= 0.3) & (shares["high"] >= 0.3)).mean() <= 0.98


def test_a_pinned_post_from_years_before_does_not_stretch_the_charts(study, posts_file):
    study.import_files(posts_file(time=["2009-05-01"], text=["Please read the rules before posting."]))
    report = content(study.report())
    assert "1 posts are dated long before" in report
    assert "2009" not in report.partition('id="activity"')[2].partition("</section>")[0]


def test_counts_beyond_a_byte_add_up(tmp_path, posts_file):
    study, texts = pp.Study(tmp_path / "study"), ["I feel awful. I love this pump. The scan is on Monday. " * 100] * 6
    study.import_files(posts_file(id=range(6), author=list("abcdef"), text=texts))
    study.analyze(fast=True)
    (chart, *_) = polarity.build(Source(study.folder, study.selection())).blocks
    shown = chart.numbers.filter(group="All sentences")
    assert dict(shown["label", "count"].rows()) == dict(study.table("sentences")["polarity"].value_counts().rows())
    assert shown["total"].unique().to_list() == [1800]


def test_a_later_report_counts_only_the_new_posts_and_equals_a_fresh_one(study, posts_file, tmp_path):
    before = study.folder.catalogue.parts(POSTS)
    study.run(posts_file(id=["new"], time=["2024-01-05"], text=["Metformin gave me nausea."]), fast=True)
    assert study.folder.catalogue.parts(POSTS)[:-1] == before != []
    study.folder.catalogue.commit(STEP, drop=[unit.name for unit in study.folder.catalogue.units(STEP)])
    assert study.report(out=tmp_path / "fresh.html").read_bytes() == (study.path / "report.html").read_bytes()
