import json
import re
import shutil
from datetime import UTC, datetime
from importlib.metadata import distribution
from itertools import combinations

import polars as pl
import pytest
from planted import steady, theme, words_of, write

import peerpulse as pp
from peerpulse.errors import PeerpulseError
from peerpulse.example.forum import forum
from peerpulse.pipeline.units import Output, Unit, execute
from peerpulse.report.clouds import word_cloud
from peerpulse.study.cohort import Cohort

DAYS = range(20)
TEXTS, TIMES = write([*steady(3, DAYS), (theme(5), range(10, 20))], DAYS)
POSTS = pl.DataFrame({"text": TEXTS, "time": TIMES}).with_row_index("id")
POSTS = POSTS.with_columns(id=pl.format("p{}", "id"), author=pl.format("member{}", pl.col("id") % 97))


def imported(folder, posts, name="posts.parquet"):
    posts.write_parquet(folder / name)
    study = pp.Study(folder / "study")
    study.import_files(folder / name)
    return study


def section(study):
    return re.search(r'<section id="topics">.*?</section>', study.report().read_text(encoding="utf-8"), re.S)[0]


@pytest.fixture(scope="module")
def tracked_example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("topics")
    study = imported(folder, forum())
    study.topics()
    return study


@pytest.fixture
def example(tracked_example, tmp_path):
    return pp.Study(shutil.copytree(tracked_example.path, tmp_path / "study"))


def test_the_example_shows_its_birth_its_death_and_their_hashtags(example):
    birth, death = example.table("topic_events").to_dicts()
    assert (birth["kind"], death["kind"]) == ("birth", "death")
    assert "ozempic" in birth["words"]
    assert "recall" in death["words"]
    assert abs(birth["time"] - datetime(2023, 7, 31, tzinfo=UTC)).days < 35
    assert abs(death["time"] - datetime(2023, 11, 29, tzinfo=UTC)).days < 35
    assert example.table("topics").filter(topic=death["before"][0])["hashtags"].to_list() == [["#pumprecall"]]
    assert set(example.table("post_topics")["post_id"]) == set(example.table("posts")["id"])


def test_the_command_lists_topics_and_a_name_reaches_exports_and_the_report(example, command, tmp_path):
    topic = example.table("topic_events")["after"][0][0]
    assert "“<b>Jabs</b>” was in" in command("topics", "--study", example.path, "--name", f"{topic}=<b>Jabs</b>")
    for table in ("topics", "topic_events"):
        assert "<b>Jabs</b>" in pl.read_csv(example.export(table, tmp_path / "out.csv"))["label"]
    assert "&lt;b&gt;Jabs" in (html := section(example))
    assert "<b>Jabs" not in html
    example.rename_topic(topic, "")
    assert "Jabs" not in section(example)
    with pytest.raises(PeerpulseError, match="no topic 999"):
        example.rename_topic(999, "x")
    assert not [name for name in example.tables() if name.startswith("_")]


def test_the_charts_draw_and_the_drift_menu_changes_topic(example, page):
    page.goto(example.report().as_uri())
    assert page.locator("[data-name=how-topics-flow] .legendtext").all_text_contents()[:2] == ["Birth", "Death"]
    drift = page.locator("[data-name=how-a-topic-s-words-drift]")
    assert drift.locator(".ytick", has_text="injection").count()
    drift.locator(".updatemenu-header").click()
    drift.locator(".updatemenu-dropdown-button").nth(1).click()
    drift.locator(".ytick", has_text="recall").first.wait_for(timeout=20_000)


def test_new_posts_extend_a_study_and_keep_its_names_and_options(tmp_path):
    study = imported(tmp_path, POSTS[:300])
    old = study.topics(epoch="4d", step="2d").head(3)
    study.rename_topic(old["topic"][0], "Mine")
    parts = study.folder.catalogue.parts()
    study.topics()
    assert study.folder.catalogue.parts() == parts

    imported(tmp_path, POSTS[300:], "more.parquet")
    assert next(state.stale for state in study.status() if state.step == "topics")
    assert "have changed" in section(study)
    labels = dict(study.topics().select("topic", "label").rows())
    assert [labels[topic] for topic in old["topic"]] == ["Mine", *old["label"][1:]]
    assert study.table("topic_events")["kind"].to_list() == ["birth"]
    assert study.table("topic_epochs")["start"].diff().max().days == 2

    assert "Mine" not in pp.Study(study.path, Cohort(since="2024-01-05")).topics()["label"]
    assert "other filters" in section(study)
    assert "Mine" in study.topics()["label"]
    assert "Mine" not in study.topics(refit=True)["label"]


def test_a_post_inherits_the_topics_of_all_its_pages(tmp_path):
    study = imported(tmp_path, POSTS.with_columns(text=pl.format("see link {}", "id")))
    pages = pl.DataFrame({"url": [f"https://example.org/{i}" for i in range(600)], "title": "", "text": TEXTS})
    other = next(i for i in range(599, 0, -1) if set(TEXTS[i].split()).isdisjoint(TEXTS[599].split()))
    links = pl.DataFrame({"post_id": [*POSTS["id"], "p599"], "url": [*pages["url"], pages["url"][other]]})
    with study.folder.writing():
        unit = Unit("pages", "", lambda: Output({"pages": pages, "post_pages": links}))
        execute(study.folder, "test pages", [unit], study.progress, title="")
    study.topics()
    assert study.table("topic_events")["kind"].to_list() == ["birth"]
    of_page = dict(study.table("page_topics").select("url", "topic").rows())
    post = study.table("post_topics").filter(post_id="p599").row(0, named=True)
    assert set(post["topics"]) == {of_page[pages["url"][i]] for i in (other, 599)}
    assert post["shares"] == pytest.approx([0.5, 0.5])
    study.topics(pages=False)
    assert not study.table("post_topics")["from_pages"].any()


def test_the_report_holds_no_word_from_under_five_authors(tmp_path):
    private = pl.col("text").str.split(" ").list.first().is_in(list(words_of(5)))
    few = pl.format("few{}", pl.int_range(pl.len()) % 4)
    study = imported(tmp_path, POSTS.with_columns(author=pl.when(private).then(few).otherwise("author")))
    study.topics()
    shown = set(re.findall(r"[a-z]+", section(study)))
    assert shown & words_of(0)
    assert not shown & words_of(5)


@pytest.mark.parametrize(("posts", "why"), [(POSTS[:8], "at least 30"), (POSTS.drop("time"), "has a date")])
def test_too_little_data_is_explained_and_not_an_error(tmp_path, posts, why):
    study = imported(tmp_path, posts)
    assert study.topics().is_empty()
    assert why in section(study)


def test_the_recipe_runs_in_a_study_and_a_bad_option_spoils_nothing(tmp_path):
    study = imported(tmp_path, POSTS[200:400])
    study.topics(method="recipe")
    assert len(study.table("post_topics")) == 200
    assert "Jaccard" in study.report().read_text(encoding="utf-8")
    with pytest.raises(PeerpulseError, match="skip posts"):
        study.topics(epoch="1d", step="2d")
    study.topics(method="evidence")
    assert len(study.table("post_topics")) == 200


def test_a_damaged_part_is_made_again(example):
    before = example.table("post_topics")
    (example.path / example.folder.catalogue.parts("post_topics")[0].file).unlink()
    with pytest.warns(match="damaged"):
        example.topics()
    assert example.table("post_topics").equals(before)


def test_a_clouds_words_stay_text_and_do_not_overlap(page):
    words = ["<i>mammogram</i>", "w" * 60, *(f"word{'m' * (i % 7)}{i}" for i in range(30))]
    figure = word_cloud("", "", words, [1 / (rank + 1) for rank in range(32)]).figure
    page.set_content('<div id="c" style="width: 340px"></div>')
    page.add_script_tag(path=distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))
    page.evaluate(f"Plotly.newPlot('c', {json.dumps(figure)}).then(() => null)")
    texts = page.locator(".annotation-text")
    assert words[0] in texts.all_text_contents()
    boxes = texts.evaluate_all("all => all.map(text => text.getBoundingClientRect().toJSON())")
    assert len(boxes) > 20
    for a, b in combinations(boxes, 2):
        assert min(a["right"], b["right"]) <= max(a["x"], b["x"]) or min(a["bottom"], b["bottom"]) - 3 <= max(
            a["y"], b["y"]
        )


@pytest.fixture
def sampled(tmp_path, monkeypatch):
    """A study that counts as too large to fit whole."""
    monkeypatch.setattr("peerpulse.pipeline.topics.SAMPLE_BYTES", 1000)
    texts, times = write(steady(3, DAYS), DAYS, per_day=100)
    study = imported(tmp_path, pl.DataFrame({"text": texts, "time": times}))
    study.topics(coverage=1.0)
    return study


def later(topics, count):
    texts, times = write(topics, [20], per_day=count, seed=1)
    return pl.DataFrame({"text": texts, "time": times})


def test_a_few_more_posts_on_the_same_subjects_are_read_without_reading_the_others_again(sampled, tmp_path):
    before = {table: sampled.folder.catalogue.parts(table) for table in ("_topic_model", "post_topics")}
    study = imported(tmp_path, later(steady(3, [20]), 40), "more.parquet")
    study.topics()
    assert study.folder.catalogue.parts("_topic_model") == before["_topic_model"]
    assert study.folder.catalogue.parts("post_topics")[:-1] == before["post_topics"]
    assert study.table("post_topics")["topic"].count() == 2040
    assert "were left out of the fit" in study.report().read_text(encoding="utf-8")


def test_a_few_posts_on_a_new_subject_do_get_a_topic(sampled, tmp_path):
    study = imported(tmp_path, later([(theme(5), [20])], 40), "more.parquet")
    assert any(set(words) <= words_of(5) for words in study.topics()["words"].to_list())


def test_many_more_posts_are_fitted_even_on_the_same_subjects(sampled, tmp_path):
    before = sampled.folder.catalogue.parts("_topic_model")
    study = imported(tmp_path, later(steady(3, [20]), 150), "more.parquet")
    study.topics()
    assert study.folder.catalogue.parts("_topic_model") != before
