from contextlib import suppress

import httpx
import polars as pl
import pytest
from articles import html
from hypothesis import given
from hypothesis import strategies as st

from peerpulse import PeerpulseError
from peerpulse.http.messages import FetchError, Response
from peerpulse.http.transport import Request
from peerpulse.links.addresses import canonical
from peerpulse.links.archive import Archive
from peerpulse.links.domains import domain, domains
from peerpulse.links.extraction import read_answer


def read(body):
    return read_answer("http://news.test/a", Response(httpx.URL("http://news.test/a"), 200, httpx.Headers(), body))


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("HTTPS://News.Test:443", "https://news.test/"),
        ("http://me:pw@news.test/a/../b/%7euser%2f#top", "http://news.test/b/~user%2F"),
        ("http://news.test/?z=1&utm_source=x&a=2&a=1&fbclid=3", "http://news.test/?a=2&a=1&z=1"),
        ("http://news.test/view?id=7&ref=12&source=pubmed", "http://news.test/view?id=7&ref=12&source=pubmed"),
        ("http://bücher.test/é", "http://xn--bcher-kva.test/%C3%A9"),
    ],
)
def test_an_address_has_one_spelling(address, expected):
    assert canonical(address) == expected


@given(st.text("ab/.%2eE7?&=#:@ é[]"))
def test_a_canonical_address_stays_as_it_is(rest):
    with suppress(FetchError):
        once = canonical(f"http://news.test{rest}")
        assert canonical(once) == once


def test_a_domain_has_no_layout_prefix_port_or_password():
    urls = ["https://WWW.Bbc.co.uk/a", "http://me:pw@m.news.test:81?x=a@b", "https://m.me/x", "http://[::1]:80/"]
    expected = ["bbc.co.uk", "news.test", "m.me", "[::1]"]
    assert pl.select(domains(pl.lit(pl.Series(urls)))).to_series().to_list() == list(map(domain, urls)) == expected


@pytest.mark.parametrize("subject", ["page not found errors", "why this website uses cookies", "a domain for sale"])
def test_an_article_about_notices_is_an_article(subject):
    assert read(html(subject, sentences=40).encode())[1].title == f"On {subject}"


def test_a_page_in_an_older_encoding_is_read():
    page = html("диабет второго типа и его лечение", "<meta charset=windows-1251>")
    assert "диабет второго типа" in read(page.encode("cp1251"))[1].text


def test_a_page_of_endless_elements_is_refused():
    assert read(b"<html><body>" + b"<p>a</p>" * 60_000)[0].reason == "too large"


PIECES = ["<html>", "<p>", "</p>", "<table>", "<td>", "<title>", "word " * 40, "&#0;", "<!--", "<?xml ?>", "<article>"]
PIECES += ["<link rel=canonical href='//[", "'>", "<meta http-equiv=refresh content='0;url=", "\x0b", "<li>"]


@given(st.lists(st.sampled_from(PIECES)).map(lambda pieces: "".join(pieces).encode()) | st.binary())
def test_any_body_gives_one_outcome(body):
    with suppress(FetchError):
        visit, document = read(body)
        assert [visit.redirect, visit.page, visit.reason].count(None) == 2
        assert (document is None) == (visit.page is None)


RECORD = b"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: http://a.test/\r\nContent-Length: 23\r\n\r\n"
RECORD += b"HTTP/1.1 200 OK\r\n\r\npage\r\n\r\n"


def test_a_damaged_archive_gives_its_page_or_a_clean_error(tmp_path):
    def page(content):
        (tmp_path / "a.warc").write_bytes(content)
        with suppress(PeerpulseError):
            return Archive([tmp_path / "a.warc"], 100).hop(Request(httpx.URL("http://a.test/"))).body

    assert page(RECORD) == b"page"
    assert {page(RECORD[:end]) for end in range(len(RECORD))} == {None, b"page"}
    assert {None, b"page"} <= {page(RECORD[:at] + b"?" + RECORD[at + 1 :]) for at in range(len(RECORD))}
