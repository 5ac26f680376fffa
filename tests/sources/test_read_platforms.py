import copy
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from platform_samples import (
    DOCUMENTS,
    FILES,
    FIRST,
    SECOND,
    activity,
    comment,
    cooked,
    event,
    facet,
    lines,
    listing,
    sky,
    status,
    submission,
    topic,
    twarc,
    utterance,
    v1,
    v2,
    v2_page,
    web,
)

from peerpulse.errors import PeerpulseError
from peerpulse.sources import limits
from peerpulse.sources.pages import PageReader
from peerpulse.sources.platforms.html_text import rendered
from peerpulse.sources.source import zstd
from peerpulse.sources.table import Note

WHOLE = "The whole of a long post, and its link"
URLS = {"urls": [{"url": "https://t.co/a1", "expanded_url": "https://example.org/study"}]}


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_recognised_and_a_reply_finds_its_parent(load, name):
    got = load(gzip.compress(FILES[name].encode()), "export")
    assert got.format == name
    assert got.texts[0].endswith("Day one on insulin")
    assert got.posts["parent_id"].to_list() == [None, got.ids[0]]
    assert got.times == ["2024-03-04 10:20:30"] * 2
    assert "marlow" in got.posts["author"][1]
    assert got.posts.width <= 16


def test_ids_of_different_platforms_differ(load):
    files = [lines(v1("83"), v1("84")), json.dumps(status("83")), json.dumps(cooked(83))]
    files += [lines(submission("83"), comment("83")), json.dumps(utterance("83", "Hello", "quill"))]
    ids = [id for file in files for id in load(file).ids if id.endswith("83")]
    assert len(set(ids)) == len(ids) == 6


def test_id_str_wins(load):
    assert load(json.dumps([v1()])).ids == [f"x:{FIRST}"]


_ORIGINAL = v1(
    SECOND, "The whole of…", "marlow", extended_tweet={"full_text": f"{WHOLE} https://t.co/a1", "entities": URLS}
)
_NOTE = {"text": f"{WHOLE} https://t.co/a1", "entities": URLS}
_WEB_NOTE = {"note_tweet_results": {"result": {"text": _NOTE["text"], "entity_set": URLS}}}
_CUT = "RT @marlow: The whole…"


@pytest.mark.parametrize(
    "record",
    [
        v1(text=_CUT, retweeted_status=_ORIGINAL),
        v2_page(
            v2(text=_CUT, referenced_tweets=[{"type": "retweeted", "id": SECOND}]),
            included=[v2(SECOND, "The whole of…", "8", note_tweet=_NOTE)],
        ),
        v2(text=_CUT, referenced_posts=[{"type": "retweeted"} | v2(SECOND, "The whole of…", note_post=_NOTE)]),
        web(v1(text=_CUT, retweeted_status_result={"result": web(v1(SECOND, "The", "marlow"), note_tweet=_WEB_NOTE)})),
    ],
)
def test_a_cut_retweet_gets_the_whole_text_and_links_of_its_original(load, record):
    assert load(json.dumps(record)).posts.select("id", "text", "links", "is_repost").rows() == [
        (f"x:{FIRST}", f"RT @marlow: {WHOLE} https://example.org/study", ["https://example.org/study"], True)
    ]


def test_a_tweets_own_photo_and_quoted_tweet_are_not_links(load):
    urls = [{"url": "https://t.co/q", "expanded_url": f"https://twitter.com/marlow/status/{SECOND}"}]
    media = [{"url": "https://t.co/p", "expanded_url": f"https://x.com/quill/status/{FIRST}/photo/1"}]
    tweet = v1(text="&gt;me &amp; mine https://t.co/p https://t.co/q", entities={"urls": urls, "media": media})
    got = load(json.dumps(tweet | {"quoted_status": v1(SECOND, "Their words")}))
    assert got.posts.select("text", "quoted", "links").rows() == [(">me & mine", "Their words", [])]


def test_twarc_csv_marks_retweets_and_restores_line_breaks(load):
    row = {"id": FIRST, "text": "One\\ntwo https://t.co/a1", "entities.urls": '["https://example.org/study"]'}
    row |= {"referenced_tweets.retweeted.id": SECOND, "retweeted_username": "marlow"}
    got = load(twarc(row, {"id": SECOND, "text": json.dumps("It’s\nearly")}, {"id": "1.2316E+18", "text": "Rounded"}))
    assert got.texts[:2] == ["RT @marlow: One\ntwo https://example.org/study", "It’s\nearly"]
    assert got.posts["is_repost"].to_list() == [True, False, False]
    assert got.notes == {Note.DAMAGED_ID: 1}


def test_includes_likes_and_follows_are_context(load):
    pages = load(lines(v2_page(v2(), included=[v2(SECOND)]), {"meta": {"result_count": 0}}))
    assert (pages.ids, pages.reasons) == ([f"x:{FIRST}"], [])
    others = [event(sky(), f"app.bsky.{kind}") for kind in ("feed.like", "graph.follow")]
    events = load(lines(*others * 40, event(sky()), event(sky(), operation="delete")))
    assert (len(events.posts), events.notes) == (1, {Note.CONTEXT: 80, Note.DELETION: 1})


def test_a_reddit_dump_with_a_2_gib_window_and_mixed_times_is_read(load):
    link = {k: v for k, v in submission(url="https://example.org/study").items() if k != "selftext"}
    dump = lines(
        link,
        comment(created_utc=1709547630.0),
        comment("ghi", "&gt; luck\n\nA &amp; E", 17367, created_utc="1709547630"),
    )
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    got = load(packer.compress(dump.encode()) + packer.flush(), "RC_2024-03.zst")
    assert got.times == ["2024-03-04 10:20:30"] * 3
    assert got.posts.select("text", "quoted", "links", "parent_id", "community").rows()[::2] == [
        ("News", None, ["https://example.org/study"], None, "diabetes"),
        ("A & E", "luck", [], "reddit:t1_def", "diabetes"),
    ]


def test_what_reddit_removed_is_neither_author_nor_text(load):
    got = load(lines(submission(text="[removed]", author="[deleted]", title="Re: news"), comment(text="[deleted]")))
    assert got.posts.select("author", "text").rows() == [(None, "Re: news")]
    assert got.reasons == [(2, "deleted or removed")]


def test_a_listing_gives_nested_replies_and_counts_what_it_leaves_out(load):
    replies = listing("t1", comment("ghi", parent="t1_def"))
    replies["data"]["children"].append({"kind": "more", "data": {"children": ["jkl"]}})
    got = load(json.dumps(listing("t1", comment(replies=replies))))
    assert (got.ids, got.notes) == (["reddit:t1_def", "reddit:t1_ghi"], {Note.MORE: 1})


def test_a_table_from_reddit_has_parents_that_match_its_ids(load):
    got = load("id,parent_id,link_id,body\ndef,t3_abc,t3_abc,One\nghi,t1_def,t3_abc,Two\n")
    assert got.posts.select("thread_id", "parent_id").rows() == [("abc", "abc"), ("abc", "def")]


def test_naming_a_column_reads_a_dump_as_a_plain_table(load):
    got = load(lines(comment(label="hope"), comment("ghi", label="fear")), text="body")
    assert got.posts["label"].to_list() == ["hope", "fear"]


def test_one_broken_record_costs_one_row(load):
    got = load(lines(comment()) + '{"id": "x\n' + lines(comment("g", 7), {"body": "Alone"}, comment("h")))
    assert got.ids == ["reddit:t1_def", "reddit:t1_h"]
    assert got.reasons == [(2, "not a JSON object"), (3, "malformed record"), (4, "malformed record")]


def test_a_bluesky_post_dated_2099_takes_the_time_it_was_indexed(load):
    view = sky(createdAt="2099-01-01T00:00:00Z")
    for record in ({"posts": [view]}, event(view)):
        assert load(json.dumps(record)).times == ["2024-03-04 10:20:31"]


def test_a_shortened_bluesky_link_is_written_out(load):
    text, link = "💉 See example.org/a-lo... now", "https://example.org/a-long-study"
    got = load(json.dumps(sky(text=text, facets=[facet(text, "example.org/a-lo...", uri=link)])))
    assert got.posts.select("text", "links").rows() == [(f"💉 See {link} now", [link])]


def test_mastodon_hashtags_are_not_links_and_boosts_are_reposts(load):
    html = '<p><a class="mention hashtag" href="https://example.org/tags/t1d">#<span>T1D</span></a> &amp; me<br>'
    html += '<a href="https://example.org/study"><span class="invisible">https://</span>example.org/study</a></p>'
    got = load(json.dumps([status("2", "", "marlow", reblog=status(html=html, spoiler_text="Needles"))]))
    assert got.posts.select("author", "text", "links", "is_repost").rows() == [
        ("marlow@example.org", "Needles\n\n#T1D & me\nhttps://example.org/study", ["https://example.org/study"], True)
    ]


@pytest.mark.parametrize(
    "record",
    [status(visibility="direct"), activity(to=["https://example.org/users/marlow"]), cooked(post_type=4)],
)
def test_private_messages_are_left_out(load, record):
    got = load(json.dumps([record]))
    assert (got.texts, got.reasons) == ([], [(1, "private message")])


def test_an_object_over_the_record_limit_is_read_by_its_items(load, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARS", 2_000)
    monkeypatch.setattr("peerpulse.sources.json_cursor.BLOCK_CHARS", 500)
    outbox = {"@context": ["a"], "orderedItems": [activity(str(number)) for number in range(1, 31)]}
    assert len(load(json.dumps(outbox, indent=1)).posts) == 30


def test_a_discourse_quote_and_link_preview_are_not_the_authors_words(load):
    html = '<aside class="quote"><div class="title">marlow:</div><blockquote><p>Theirs</p></blockquote></aside>'
    html += '<p>Mine</p><aside class="onebox" data-onebox-src="https://example.org/a"><h3>A headline</h3></aside>'
    got = load(json.dumps(topic(cooked(html=html, position=2, moderator=True), cooked(84, post_type=3))))
    assert got.posts.select("text", "quoted", "links", "is_moderator").rows() == [
        ("Mine\n\nhttps://example.org/a", "Theirs", ["https://example.org/a"], "true")
    ]


def test_pages_in_memory_find_parents_on_earlier_pages():
    reader = PageReader(site="forum.example.org", community="Type 1")
    first = reader.read(topic(cooked()), {"topic_list": {"topics": []}}).posts
    later = reader.read({"post_stream": {"posts": [cooked(90, position=21, reply_to_post_number=1)]}}).posts
    assert later.select("parent_id", "thread_id", "community").row(0) == (
        first["id"][0],
        first["thread_id"][0],
        "Type 1",
    )
    assert first["id"][0] == "discourse:forum.example.org/83"
    assert reader.read([]).posts.is_empty()


def test_nested_threads_keep_their_shape_when_comments_are_numbered_within_each(load):
    comments = [{"id": 1, "body": "Reply", "label": "hope", "replies": [{"id": 2, "body": "Deeper"}]}]
    threads = [{"id": id, "title": f"Topic {id}", "forum": "T1", "comments": comments} for id in (1, 2)]
    got = load(json.dumps({"threads": threads}))
    assert got.posts.select("id", "thread_id", "parent_id", "text", "community", "label").rows()[3:] == [
        ("2", "2", None, "Topic 2", "T1", None),
        ("2/1", "2", "2", "Reply", "T1", "hope"),
        ("2/2", "2", "2/1", "Deeper", "T1", None),
    ]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "text", "url"]), inner),
    max_leaves=3,
)


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


@pytest.mark.parametrize("name", DOCUMENTS)
@settings(max_examples=15)
@given(data=st.data())
def test_any_value_in_any_field_gives_posts_or_a_clean_error(load, name, data):
    document = copy.deepcopy(DOCUMENTS[name])
    places = list(_places(document))
    for place in data.draw(st.lists(st.integers(0, len(places) - 1), min_size=1, max_size=4)):
        holder, key = places[place]
        holder[key] = data.draw(JSON)
    try:
        got = load(json.dumps(document))
    except PeerpulseError as error:
        assert "posts.csv" in str(error)
    else:
        assert got.posts["id"].null_count() == got.posts["text"].null_count() == 0


@given(
    name=st.sampled_from(list(FILES)), start=st.integers(0, 1500), gap=st.integers(0, 40), noise=st.binary(max_size=4)
)
def test_a_damaged_export_gives_posts_or_a_clean_error(load, name, start, gap, noise):
    content = FILES[name].encode()
    try:
        assert load(content[:start] + noise + content[start + gap :]).posts["text"].null_count() == 0
    except PeerpulseError as error:
        assert "posts.csv" in str(error)


@given(
    st.lists(st.sampled_from(["<p>", "</p>", "<blockquote>", "</div>", "<a href='http://x'>", "<br>", "\0", "\ud83d"]))
)
def test_no_markup_loses_the_words_before_it(tags):
    assert rendered("Mine " + "".join(tags) + " more").text.startswith("Mine")


@pytest.mark.parametrize("content", [f"```json\n{FILES['Reddit']}\n```", FILES["Discourse"][:-1] + ",}"])
def test_an_export_that_is_not_quite_json_is_refused_by_line(load, content):
    with pytest.raises(PeerpulseError, match=r"line \d+ is not valid JSON"):
        load(content)
