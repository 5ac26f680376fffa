from datetime import UTC, datetime

import pytest
from forum_samples import ENGINES, LAYOUTS, PLAIN, THREAD, URL, page, posts, with_second

from peerpulse.sources.forums.page import read_page

SAVED = datetime(2021, 4, 10, 12, tzinfo=UTC)
THEIRS = "Does that settle?"


def second(html, **options):
    return read_page(html, **options).posts[1]


def dated(*written, **options):
    template = ENGINES["phpBB 3"].replace(PLAIN, "{time}")
    return page(posts(template, [said._replace(time=time) for said, time in zip(THREAD, written)]), **options)  # noqa: B905


def times(html, **options):
    return [post.time for post in read_page(html, **options).posts]


@pytest.mark.parametrize(
    "quote",
    [
        f"<blockquote><div><cite>quill wrote:</cite>{THEIRS}</div></blockquote>",
        f"<blockquote><cite>quill wrote:</cite><blockquote><cite>quill wrote:</cite>{THEIRS}</blockquote></blockquote>",
        f'<blockquote class="bbCodeBlock"><div class="bbCodeBlock-title"><a href="/goto/1">quill said:</a></div><div>'
        f'{THEIRS}</div><div class="bbCodeBlock-expandLink">Click to expand...</div></blockquote>',
        f'<div class="bbcode_quote"><div class="bbcode_postedby">Originally Posted by quill</div>{THEIRS}</div>',
        "<div><div>Quote:</div><table><tr><td><div>Originally Posted by <strong>quill</strong></div>"
        f"<div>{THEIRS}</div></td></tr></table></div>",
        f'<table><tr><td><b>quill wrote:</b></td></tr><tr><td class="quote">{THEIRS}</td></tr></table>',
        f'<aside class="quote"><div class="title">quill:</div><blockquote>{THEIRS}</blockquote></aside>',
        f'<div class="quoteheader"><a href="/1">Quote from: quill</a></div><blockquote>{THEIRS}</blockquote>',
        f'<blockquote><div class="ipsQuote_citation">On 3/1/2021 at 9:05 AM, quill said:</div>{THEIRS}</blockquote>',
        f'<blockquote><header>Zitat von <a href="https://forum.example.org/1">quill</a></header>{THEIRS}</blockquote>',
    ],
)
@pytest.mark.parametrize("template", [ENGINES["phpBB 3"], LAYOUTS["cards"].replace("<p>{text}</p>", "{text}")])
def test_a_quoted_post_is_not_this_authors_text_name_or_time(quote, template):
    post = second(with_second(f"{quote}It did for me.", template))
    assert (post.text, post.quoted, post.links) == ("It did for me.", THEIRS, [])
    assert (post.author, post.time) == ("marlow", "2021-03-15T10:05:00")


@pytest.mark.parametrize(
    "extra",
    [
        '<div class="user-signature">Find me at <a href="https://example.com/me">my blog</a></div>',
        "<br>_________________<br>Type 1 since 1998",
        "<br><br>Last edited by marlow on Apr 01, 2021 10:00 am; edited 1 time in total",
        '<span class="ipsType_reset edited">Edited April 1 by marlow</span>',
    ],
)
def test_signatures_and_notes_of_edits_are_left_out(extra):
    post = second(with_second(f"It did for me.{extra}"))
    assert (post.text, post.links) == ("It did for me.", [])


def test_links_are_whole_addresses_and_members_become_mentions():
    text = 'Ask <a href="/members/7/">Tansy B</a>, see <a href="/faq">this</a> and <a href="https://example.com/a">that'
    post = second(with_second(text + "</a>"))
    assert post.text == "Ask @Tansy_B, see this and that"
    assert post.links == ["https://forum.example.org/faq", "https://example.com/a"]


@pytest.mark.parametrize(
    "written",
    [
        "Sat Mar 13, 2021 9:05 pm",
        "13th March 2021 at 21:05",
        "9:05 PM, 13 Mar '21",
        "2021-03-13 21:05",
        "03-13-2021, 09:05 PM",
        "Sa 13. Mär 2021, 21:05",
        "13.03.21 um 21.05 Uhr",
        "sam. 13 mars 2021 à 21h05",
        "13/03/2021, 21h05",
        "13 de marzo de 2021 a las 21:05",
        "13 de março de 2021 às 21:05",
        "sab 13 mar 2021, 21:05",
        "za 13 mrt 2021, 21:05",
        "13 marca 2021, o 21:05",
        "13. března 2021 v 21:05",
        "13 марта 2021, 21:05",
        "13. maaliskuuta 2021 klo 21:05",
        "2021. március 13. 21:05",
        "13 Μαρτίου 2021, 21:05",
        "Last edited 1 April 2021, 10:00. Posted 13 March 2021, 21:05",
        "Zuletzt bearbeitet: 01.04.2021, 10:00<br>13.03.2021, 21:05",
    ],
)
def test_the_posting_time_is_read_in_many_languages_and_never_from_an_edit(written):
    assert times(dated(written)) == ["2021-03-13T21:05:00"]


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("11 days ago", "2021-03-30T12:00:00+00:00"),
        ("vor 3 Stunden", "2021-04-10T09:00:00+00:00"),
        ("il y a une minute", "2021-04-10T11:59:00+00:00"),
        ("Yesterday, 08:15 PM", "2021-04-09T20:15:00"),
        ("Thursday 24th December", "2020-12-24T00:00:00"),
        ("2 years ago", "unknown"),
    ],
)
def test_a_relative_date_is_a_time_only_if_the_time_of_saving_is_known(written, time):
    assert times(dated(written)) == ["unknown"]
    assert times(dated(written), saved=SAVED) == [time]


def test_day_and_month_are_settled_by_the_page_or_the_user_and_never_guessed():
    doubtful = read_page(dated("03/04/2021"))
    assert (doubtful.posts[0].time, doubtful.doubtful_dates) == ("unknown", 1)
    assert times(dated("03/04/2021"), day_first=False)[0] == "2021-03-04T00:00:00"
    assert times(dated("03/04/2021", "04/13/2021"))[0] == "2021-03-04T00:00:00"
    assert times(dated("03/04/2021", foot="<p>Joined 25/12/2019</p>"))[0] == "2021-04-03T00:00:00"
    assert times(dated("03/04/2021", lang="en-GB"))[0] == "2021-04-03T00:00:00"


@pytest.mark.parametrize(
    ("foot", "offset"),
    [
        ("All times are GMT -5. The time now is 10:00 AM.", "-05:00"),
        ("All times are <span>UTC+05:30</span>", "+05:30"),
        ("All times are UTC + 1 hour [ <abbr>DST</abbr> ]", "+02:00"),
        ("Alle Zeiten sind UTC", "+00:00"),
    ],
)
def test_a_time_zone_that_the_page_states_is_used(foot, offset):
    assert times(dated("13 Mar 2021 21:05", foot=foot)) == [f"2021-03-13T21:05:00{offset}"]


@pytest.mark.parametrize("template", [ENGINES["phpBB 3"], LAYOUTS["cards"]])
@pytest.mark.parametrize("url", [URL, None])
def test_ids_are_the_same_when_a_page_is_saved_again(template, url):
    earlier = read_page(page(posts(template, THREAD[:3]), url)).posts
    later = read_page(page(posts(template), url, foot="Online: 12")).posts
    assert [post.id for post in earlier] == [post.id for post in later[:3]]
    assert len({post.id for post in later}) == len(THREAD)


@pytest.mark.parametrize("template", [ENGINES["phpBB 3"], LAYOUTS["cards"]])
def test_ids_differ_between_sites(template):
    here, there = (read_page(page(posts(template), url)).posts for url in (URL, URL.replace(".org", ".net")))
    assert not {id for post in here for id in (post.id, post.thread_id)} & {post.id for post in there}
    assert here[0].thread_id != there[0].thread_id


def test_numbers_that_restart_on_each_page_are_not_taken_for_ids():
    pages = [page(posts(ENGINES["phpBB 3"], part, first=1)) for part in (THREAD[:2], THREAD[2:])]
    assert len({post.id for html in pages for post in read_page(html).posts}) == len(THREAD)


@pytest.mark.parametrize(
    ("first", "later", "other", "position"),
    [
        ("viewtopic.php?f=2&t=9&sid=ab", "viewtopic.php?t=9&start=15", "viewtopic.php?t=10", 16),
        ("index.php?topic=9.0", "index.php?topic=9.20", "index.php?topic=10.0", 21),
        ("threads/old-title.9/", "threads/new-title.9/page-2", "threads/old-title.10/", None),
        ("index.php?threads/a.9/", "index.php?threads/a.9/page-2", "index.php?threads/a.10/", None),
        ("showthread.php?9-Title", "showthread.php?9-Title/page2&s=ab", "showthread.php?10-Title", None),
        ("discussion/9/title", "discussion/9/title/p2", "discussion/10/title", None),
        ("t/5-tips/9", "t/5-tips/9?page=2", "t/5-tips/10", None),
        ("read?id=9", "read?id=9&page=2", "read?id=10", None),
    ],
)
def test_the_pages_of_a_thread_share_its_id(first, later, other, position):
    html = page(posts(ENGINES["phpBB 3"]), url=None)
    one, two, three = (read_page(html, f"https://example.org/{path}").posts[0] for path in (first, later, other))
    assert one.thread_id == two.thread_id != three.thread_id
    assert (one.position, two.position) == (1, position)


def test_positions_that_the_page_shows_are_used_and_the_next_page_is_found():
    template = ENGINES["phpBB 3"].replace('<p class="author">', '<a href="#p">#{n}</a><p class="author">')
    found = read_page(page(posts(template, first=21), f"{URL}page-2", foot='<a rel="next" href="page-3">Next</a>'))
    assert [post.position for post in found.posts] == [21, 22, 23, 24, 25]
    assert (found.title, found.next_url) == ("First week", f"{URL}page-3")
