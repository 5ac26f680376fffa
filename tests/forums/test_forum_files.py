import gzip
import io
import warnings
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest
from forum_samples import ENGINES, LAYOUTS, PLAIN, SIDEBAR, THREAD, URL, page, posts, with_second
from hypothesis import given, settings
from hypothesis import strategies as st
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import peerpulse as pp
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.sources.forums.dates import Clock, find_dates
from peerpulse.sources.forums.page import read_page
from peerpulse.sources.forums.tree import ELEMENTS

HTML = page(posts(ENGINES["phpBB 3"]))
RELATIVE = page(posts(ENGINES["phpBB 3"].replace(PLAIN, "11 days ago")), url=None)
TEXTS = [said.text for said in THREAD]


@pytest.fixture
def load(tmp_path):
    def read(content, **options):
        (tmp_path / "saved").write_bytes(content.encode() if isinstance(content, str) else content)
        return pp.read(tmp_path / "saved", **options)

    return read


def response(html, url=URL, status="200 OK", kind="text/html", warc=None, more=()):
    return url, html.encode() if isinstance(html, str) else html, status, [("Content-Type", kind), *more], warc or {}


def archive(*responses, packed=False):
    writer = WARCWriter(file := io.BytesIO(), gzip=packed)
    writer.write_record(writer.create_warcinfo_record("crawl", {}))
    for url, body, status, headers, warc in responses:
        record = writer.create_warc_record(
            url,
            "response",
            io.BytesIO(body),
            len(body),
            warc_headers_dict={"WARC-Date": "2021-04-12T12:00:00Z"} | warc,
            http_headers=StatusAndHeaders(status, headers, "HTTP/1.1"),
        )
        writer.write_record(record)
    return file.getvalue()


def test_a_saved_page_is_read_with_no_options(load):
    got = load(HTML)
    assert got["text"].to_list() == TEXTS
    assert got.select("author", "time", "position", "community", "thread_title").row(1) == (
        ("marlow", datetime(2021, 3, 15, 10, 5, tzinfo=UTC), "2", "forum.example.org", "First week")
    )
    assert load(HTML, timezone="Europe/Paris")["time"][1] == datetime(2021, 3, 15, 9, 5, tzinfo=UTC)


def test_a_page_saved_twice_gives_each_post_once(tmp_path):
    (tmp_path / "monday.html").write_text(page(posts(ENGINES["phpBB 3"], THREAD[:3])))
    (tmp_path / "friday.html").write_text(HTML)
    (tmp_path / "index.html").write_text(page(f"<ul>{SIDEBAR}</ul>"))
    with pytest.warns(PeerpulseWarning, match="repeats of a post dropped: 3"):
        assert pp.read(tmp_path)["text"].to_list() == TEXTS


def test_relative_and_doubtful_dates_are_left_blank_and_reported(load):
    with pytest.warns(PeerpulseWarning, match="without a time: 5"):
        assert load(RELATIVE)["time"].count() == 0
    doubtful = page(posts(ENGINES["phpBB 3"].replace(PLAIN, "03/04/2021")))
    with pytest.warns(PeerpulseWarning) as caught:
        assert load(doubtful)["time"].count() == 0
    assert "--day-first or --month-first" in str(caught[0].message)
    assert load(doubtful, day_first=True)["time"][0] == datetime(2021, 4, 3, tzinfo=UTC)


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-8-sig", "utf-16"])
def test_a_page_is_decoded_as_it_declares_unless_it_has_been_recoded(load, encoding):
    html = with_second("Мне помогло").replace("<head>", '<head><meta charset="windows-1251">')
    assert load(html.encode(encoding))["text"][1] == "Мне помогло"


def test_mhtml_gives_the_address_and_the_time_of_saving(load):
    message = EmailMessage()
    message["Date"] = "Mon, 12 Apr 2021 12:00:00 +0000"
    message.add_related(RELATIVE, subtype="html", cte="quoted-printable", headers=[f"Content-Location: {URL}"])
    got = load(message.as_bytes())
    assert got["id"].to_list() == load(HTML)["id"].to_list()
    assert got["time"][0] == datetime(2021, 4, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize("packed", [False, True])
def test_a_warc_gives_the_posts_of_its_threads_and_counts_its_other_pages(load, packed):
    content = archive(
        response(page(f"<ul>{SIDEBAR}</ul>")),
        response(b"\x89PNG\0\xff" * 500, kind="image/png"),
        response(page(posts(LAYOUTS["cards"])), status="404 Not Found"),
        response(gzip.compress(RELATIVE.encode()), more=[("Content-Encoding", "gzip")]),
        response(HTML[:900], warc={"WARC-Truncated": "length"}),
        packed=packed,
    )
    with pytest.warns(PeerpulseWarning, match=r"malformed record: 1\).*passed over.*: 1"):
        got = load(content)
    assert got["id"].to_list() == load(HTML)["id"].to_list()
    assert got["time"][0] == datetime(2021, 4, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (page(f"<ul>{SIDEBAR}</ul>"), "no forum posts were found"),
        ("<html>" + "<br>" * ELEMENTS, "over the limit of 200,000 elements"),
        ("<html>" + "<div>" * 5000, "nested too deeply"),
        (archive(response(page(""))), "none of its whole pages is a forum thread"),
        (archive(response(HTML))[:-500], "truncated: it ends inside record 2"),
        (archive(response(HTML)) + b"not a record\r\n", "damaged after record 2"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_named(load, content, message):
    with pytest.raises(PeerpulseError, match=f"saved: .*{message}"):
        load(content)


def test_a_study_keeps_no_members_name(tmp_path):
    quote = '<blockquote><cite>quill wrote:</cite>Settle?</blockquote>Yes, <a href="/members/1/">quill</a>.'
    (tmp_path / "thread.html").write_text(with_second(quote))
    study = pp.Study(tmp_path / "study")
    study.import_files(tmp_path / "thread.html")
    kept = study.table("posts")
    assert len(kept) == len(THREAD)
    assert "quill" not in str(kept.rows())


SCRAPS = st.sampled_from(
    [
        *("<div>", "</div>", "<blockquote>", "<table>", "<td>", "<hr>", "<a>", "<!--", "<a:b c:d=e>", "</html>"),
        *("\0", "&#1;", "&#x1b;", "&#xffff;", "\ud800", "#٣", "31 Feb 2021", "0/0/00", "999 days ago", "<b>x</b>"),
        *('<a href="http://[">x</a>', '<base href="//[x">', '<time datetime="9999-99-99T25:00:00+99:99">', "<cite>"),
        *('<div class="quote">', '<p class="signature">', '<p itemscope itemtype="Answer"><p itemprop="text">'),
        '<script type="application/ld+json">[{"@type":["Comment"],"text":"</p>\\u0001","author":[]}]</script>',
    ]
)


def spliced(content, edits):
    for share, length, scrap in edits:
        place = int(share * len(content))
        content = content[:place] + scrap + content[place + length :]
    return content


def edits(scraps):
    return st.lists(st.tuples(st.floats(0, 1), st.integers(0, 60), scraps), max_size=8)


@settings(max_examples=150)
@given(st.sampled_from([*ENGINES.values(), *LAYOUTS.values()]), edits(SCRAPS | st.text(max_size=8)), st.booleans())
def test_a_damaged_page_gives_distinct_posts_and_the_same_ones_each_time(template, changes, general_only):
    html = page(spliced(posts(template), changes))
    found = read_page(html, general_only=general_only)
    assert len({post.id for post in found.posts}) == len(found.posts)
    assert read_page(html, general_only=general_only) == found


@given(
    st.sampled_from([HTML.encode(), archive(response(HTML)), archive(response(HTML), packed=True)]),
    edits(st.binary(max_size=8)),
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, content, changes):
    path = tmp_path_factory.mktemp("damaged") / "saved"
    path.write_bytes(spliced(content, changes))
    with warnings.catch_warnings(action="ignore", category=PeerpulseWarning):
        try:
            assert pp.read(path)["id"].is_unique().all()
        except PeerpulseError as error:
            assert str(path) in str(error)


@settings(max_examples=200)
@given(
    st.datetimes(datetime(1995, 1, 1), datetime(2040, 1, 1)),  # noqa: DTZ001
    st.sampled_from(
        ["%d.%m.%Y, %H:%M", "%a %b %d, %Y %I:%M %p", "%d %B %Y - %H:%M", "%d-%b-%y %H:%M", "%H:%M %Y/%m/%d"]
    ),
    st.sampled_from(["", "by sam77 » ", "#12 | Posted: "]),
)
def test_any_written_time_is_read_back(time, form, before):
    (date,) = find_dates(before + time.strftime(form))
    assert Clock(True, None, None).time(date) == time.replace(second=0, microsecond=0)
