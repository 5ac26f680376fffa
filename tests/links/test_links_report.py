from articles import article
from loopback import redirect

from peerpulse.report.sections import links
from peerpulse.report.source import Source


def section(study):
    return links.build(Source(study.folder, study.selection()))


def test_domains_are_shown_without_following_links_and_need_five_authors(server, linking):
    linking(*(f"https://www.news.test/{n} https://news.test/more" for n in range(5)))
    study = linking(*(f"https://blog.test/{n}" for n in range(12)), authors=["ann", "bob", "cyd", "dee"] * 3)
    assert section(study).blocks[0].numbers.rows() == [("news.test", 5, 5)]
    page = study.report().read_text(encoding="utf-8")
    assert "news.test" in page and "blog.test" not in page
    assert not server.asked


def test_a_followed_short_link_counts_for_the_domain_where_it_ends(server, linking, monkeypatch):
    monkeypatch.setattr(links, "SHORTENERS", ["short.test"])
    server.routes |= {f"short.test/{n}": redirect("http://news.test/x") for n in range(5)} | {"/x": article("insulin")}
    study = linking(*(f"http://short.test/{n}" for n in range(6)))
    chart, note = section(study).blocks
    assert chart.numbers["domain"].to_list() == ["short.test"] and "shortener" in note.text
    study.links(allow_private=True, delay=0)
    chart, outcomes = section(study).blocks
    assert chart.numbers.rows() == [("news.test", 5, 5)]
    assert outcomes.numbers.rows() == [("led to a page", 5)]


def test_one_authors_links_are_not_described(linking):
    study = linking(*["https://blog.test/a https://blog.test/b"] * 6, authors=["ann"] * 6)
    assert "under 5 authors" in section(study).blocks[0].text
