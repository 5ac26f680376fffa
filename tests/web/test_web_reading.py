import io
import re
import shutil
import threading

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import peerpulse as pp
from peerpulse.errors import PeerpulseError
from peerpulse.pipeline import browsing_index
from peerpulse.pipeline.browsing_query import Query
from peerpulse.pipeline.browsing_words import tokens
from peerpulse.web import keeping
from peerpulse.web.marking import Marker

TEXTS = [
    "Café visits help",
    "no injections🥰 today",
    "Injecting hurts; pens don't",
    "the pump, then pens",
    "NOT (this)",
]


@pytest.fixture(scope="module")
def indexed(example_study, tmp_path_factory):
    """Indexed in several batches, as a large study is."""
    study = pp.Study(shutil.copytree(example_study.path, tmp_path_factory.mktemp("indexed") / "study"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(browsing_index, "_BATCH", 700)
        return study, study.search_index()


def found(index, *pairs, **filters):
    return set(index.ids(Query.parse([*pairs, *filters.items()])))


def test_search_finds_words_phrases_and_beginnings_whatever_their_case_or_accents(imported):
    index = imported(id=list("abcde"), text=TEXTS).search_index()
    expected = {
        "CAFE": "a",
        "injections": "b",
        "inject": "",
        "inject*": "bc",
        "inject* -pens": "b",
        "pump OR hurts pens": "cd",
        "“then pens”": "d",
        '"pens then"': "",
        "don’t": "c",
        "NOT (this": "e",
        "-pens": "abe",
        "§in": "",
    }
    assert {search: "".join(sorted(found(index, search=search))) for search in expected} == expected


@given(search=st.text('ab the"*-()^:§OR\0é🥰', max_size=20) | st.text(max_size=20))
def test_any_search_is_answered_or_explained_and_marking_keeps_the_text(indexed, search):
    index = indexed[1]
    try:
        query = Query.parse([("search", search)])
        posts = index.page(query).posts
    except PeerpulseError as error:
        assert "no word or number" in str(error)
        return
    assert len(posts) == min(20, index.count(query))
    for post in posts[:3]:
        marked = Marker(query)(post, whole=True)
        assert "".join(piece.text for stretch in marked.stretches for piece in stretch.pieces) == post.text


@given(data=st.data())
def test_a_phrase_finds_just_the_posts_that_have_its_words_side_by_side(indexed, data):
    study, index = indexed
    ids, texts = study.table("posts")["id", "text"]
    posts = dict(zip(ids, tokens(texts.to_list()), strict=True))
    words = posts[data.draw(st.sampled_from([name for name, words in posts.items() if words]))]
    some = words[data.draw(st.integers(0, len(words) - 1)) :][: data.draw(st.integers(2, 5))]
    sought, end = " ".join(data.draw(st.permutations(some))), data.draw(st.sampled_from([" ", "*"]))
    expected = {name for name, words in posts.items() if f" {sought}{end.strip('*')}" in f" {' '.join(words)} "}
    assert found(index, search=f'"{sought}{end}"') == expected


@given(
    search=st.lists(st.sampled_from(["the", "my", "OR", "-and", "-zzz", "met*", '"i was"', "zzz"]), max_size=4),
    filters=st.sets(
        st.sampled_from([("polarity", "negative"), ("since", "2023-06"), ("until", "2023-11"), ("year", "1990-01-01")])
    ),
)
def test_the_count_is_the_length_of_the_list(indexed, search, filters):
    pairs = [("search", " ".join(search)), *sorted(filters)]
    assert indexed[1].count(Query.parse(pairs)) == len(found(indexed[1], *pairs))


def test_posts_without_any_word_can_be_indexed(imported):
    assert imported(text=["...", "🥰"]).search_index().count(Query()) == 2


def test_filters_combine_and_agree_with_the_tables(indexed):
    study, index = indexed
    sentences = study.table("sentences").filter(polarity="negative", factuality="experience")
    posts = study.table("posts").filter(
        pl.col("id").is_in(sentences["post_id"].implode()),
        pl.col("time").dt.year() == 2023,
        pl.col("forum").is_in(forums := study.table("posts")["forum"].unique().sort().head(2).to_list()),
    )
    chosen = [("column:forum", forum) for forum in forums]
    assert len(posts) > 5
    assert found(index, *chosen, polarity="negative", factuality="Experiences", year="2023-01-01") == set(posts["id"])


def test_a_drug_and_a_polarity_hold_of_the_same_sentence(indexed):
    study, index = indexed
    named = (
        study.table("concepts")
        .filter(kind="drug", negated=False)
        .join(study.table("sentences"), on=["post_id", "position"])
    )
    drug = named["concept"].mode().sort()[0]
    expected = set(named.filter(concept=drug, polarity="negative")["post_id"])
    assert expected < found(index, drug=drug) & found(index, polarity="negative")
    assert found(index, drug=drug, polarity="negative") == expected


def test_paging_meets_every_post_once_and_goes_back(indexed):
    index, query = indexed[1], Query.parse([("polarity", "positive"), ("since", "2024-04")])
    pages = [index.page(query)]
    while pages[-1].has_later:
        pages.append(index.page(query, pages[-1].posts[-1].number))
    posts = [post for page in pages for post in page.posts]
    assert len(pages) > 2
    assert len(posts) == len({post.id for post in posts}) == index.count(query)
    assert [post.time for post in posts] == sorted((post.time for post in posts), reverse=True)
    assert index.page(query, pages[1].posts[0].number, back=True) == pages[0]


def test_replies_make_threads_even_with_missing_parents_and_loops(client, imported):
    parents = {"a": None, "b": "a", "c": "b", "d": "c", "e": "gone", "f": "f", "g": "h", "h": "g"}
    web = client(imported(id=list(parents), parent_id=list(parents.values()), text=[f"words of {n}." for n in parents]))
    threads = {name: "".join(re.findall(r"words of (\w)", web.get(f"thread?post={name}").text)) for name in "bdef"}
    assert threads == {"b": "abcd", "d": "abcd", "e": "e", "f": "f"}
    assert "words of g" in web.get("thread?post=g").text


def test_a_long_post_is_cut_to_where_the_search_hit(client, imported):
    web = client(imported(id=["a"], text=["Filler words here. " * 300 + "Then gastroparesis."]))
    listed = web.get("read?search=gastroparesis").text
    assert "<mark>gastroparesis</mark>" in listed
    assert listed.count("Filler") < 20
    assert web.get("thread?post=a").text.count("Filler") == 300


def test_the_export_is_the_selection_and_is_safe_in_a_spreadsheet(client, imported):
    study = imported(id=["a", "b"], text=["=pump()", "pens"], ward=["north", "south"])
    exported = pl.read_csv(io.BytesIO(client(study).get("read/posts.csv?search=pump").content))
    assert exported.select("id", "text", "ward").rows() == [("a", "'=pump()", "north")]
    assert not list(study.path.glob("cache/*/*.csv"))


def test_a_cohort_narrows_reading_but_not_the_quote_check(imported):
    study = imported(id=list("abcde"), text=TEXTS)
    study.cohort = pp.Cohort(keywords=["pens"])
    assert found(study.search_index()) == {"c", "d"}
    assert study.check_quote("Café visits help").run_words == 3


@pytest.mark.parametrize("query", ["since=soon", "month=9999-12-01", "event=birth", "search=" + "a" * 501])
def test_a_wrong_filter_is_explained(client, imported, query):
    response = client(imported(text=TEXTS)).get(f"read?{query}")
    assert (response.status_code, 'role="alert"' in response.text) == (400, True)


def test_every_page_opens_on_a_study_with_nothing_analysed(client, imported):
    web = client(imported(text=TEXTS))
    assert {web.get(path).status_code for path in ("", "read", "code", "topics", "deaths", "quote")} == {200}


def test_pages_work_while_a_command_writes_and_then_show_its_posts(client, imported, posts_file):
    study = imported(text=TEXTS)
    web, writer = client(study), pp.Study(study.path)
    with writer.folder.writing():
        assert "5 posts" in web.get("read").text
        writer.import_files(posts_file("more.csv", text=["a newer post"]))
        assert "a newer post" in web.get("read").text
    assert len(list(study.path.glob("cache/*.sqlite"))) == 1
    shutil.rmtree(study.path / "cache")
    assert "6 posts" in web.get("read").text


def test_a_forgotten_post_leaves_a_running_workbench(client, imported):
    study = imported(id=["a", "b"], author=["ann", "bob"], text=["zebra crossing", "pens"])
    web = client(study)
    assert "zebra" in web.get("read").text
    pp.Study(study.path).forget(authors=["ann"])
    assert "zebra" not in web.get("read").text
    assert not [path for path in study.path.glob("cache/*") if b"zebra" in path.read_bytes()]


def test_an_older_result_stands_in_for_a_slow_one_unless_posts_have_gone(monkeypatch):
    release, values = threading.Event(), iter(["old", "new"])
    kept = keeping.Kept(lambda: release.wait() and next(values))
    release.set()
    assert kept.get(1, frozenset("a")) == ("old", True)
    release.clear()
    monkeypatch.setattr(keeping, "PATIENCE_SECONDS", 0)
    assert kept.get(2, frozenset("ab")) == ("old", False)
    with pytest.raises(keeping.NotReady):
        kept.get(3, frozenset("b"))
    release.set()


def test_an_exports_html_entities_are_read_as_their_characters(client, imported):
    study = imported(
        id=["a", "b"],
        parent_id=[None, "a"],
        text=["TSH &amp; T4 &amp;gt; 5 &lt;b&gt; on site.test/?a=1&copy=2", "> salt &amp; pepper\nI see"],
    )
    web = client(study)
    listed = web.get("read").text
    assert listed.count("TSH &amp; T4 &gt; 5 &lt;b&gt; on site.test/?a=1&amp;copy=2") == 2
    assert "salt &amp; pepper" in listed
    assert "<mark>TSH &amp; T4</mark>" in web.get("read", params={"search": '"tsh t4"'}).text
    assert "TSH &amp; <mark>T4</mark>" in web.get("read", params={"search": "t4 OR amp"}).text
    assert "TSH &amp; T4" in study.table("posts")["text"][0]
