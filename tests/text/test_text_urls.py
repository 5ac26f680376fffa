import polars as pl
import pytest

from peerpulse.text.urls import find_urls


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("See https://example.org/a.", ["https://example.org/a"]),
        ("(try http://example.org/a?x=1&amp;y=2)!", ["http://example.org/a?x=1&y=2"]),
        ("[guide](https://example.org/Insulin_(drug)), ok", ["https://example.org/Insulin_(drug)"]),
        (r"[https://example.org/a\_b](https://example.org/a_b)", ["https://example.org/a_b"]),
        ("**www.example.org**, then HTTP://example.com…", ["https://www.example.org", "HTTP://example.com"]),
        (
            '<a href="https://example.org/a">x</a> &lt;https://example.org/b&gt;',
            [f"https://example.org/{p}" for p in "ab"],
        ),
        ("https://example.org/?a[]=1💓", ["https://example.org/?a[]=1"]),
        ("awww.thanks, www... 2.5mg/day http://", []),
        (None, []),
    ],
)
def test_addresses_come_out_whole_and_without_their_surroundings(text, urls):
    assert find_urls(pl.Series([text])).to_list() == [urls]


def test_no_texts_give_no_lists():
    result = find_urls(pl.Series([]))
    assert (len(result), result.dtype) == (0, pl.List(pl.String))
