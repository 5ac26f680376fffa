from contextlib import suppress

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import Reply

import peerpulse as pp
from peerpulse.sources.collectors.forum_links import Navigator
from peerpulse.sources.forums.tree import parse


class Board:
    """A synthetic phpBB with two threads to a list, three posts to a page, and a new session in every link."""

    def __init__(self, server, sizes, date="Mon Mar 04, 2024 10:15 am"):
        self.server, self.sizes, self.date = server, sizes, date
        server.routes |= {"/viewforum.php": self.listing, "/viewtopic.php": self.thread}
        self.url = f"{server.url}/viewforum.php?f=2"

    def link(self, target, text, more=""):
        return f'<a href="./{target}&amp;sid={len(self.server.asked):032x}" {more}>{text}</a>'

    def listing(self, asked):
        start = int(asked.query.get("start", 0))
        rows = "".join(
            self.link(f"viewtopic.php?t={topic}&amp;start=3", "2") + self.link(f"viewtopic.php?t={topic}", "A thread")
            for topic in list(self.sizes)[start : start + 2]
        )
        more = self.link(f"viewforum.php?f=2&amp;start={start + 2}", "Next »") if start + 2 < len(self.sizes) else ""
        return Reply(
            f"<html><body>{rows}{more}<a href='http://other.test/viewtopic.php?t=99'>Elsewhere</a></body></html>"
        )

    def thread(self, asked):
        topic, start = int(asked.query["t"]), int(asked.query.get("start", 0))
        posts = "".join(
            f'<div id="p{topic}0{n}" class="post"><div class="postbody"><p class="author">by <strong>'
            f'<a class="username" href="./memberlist.php?u={n}">realname{n % 2}</a></strong> » {self.date}</p>'
            f'<div class="content">Reply {n} in thread {topic}: the café has gluten-free bread.</div></div></div>'
            for n in range(self.sizes[topic])[start : start + 3]
        )
        more = self.link(f"viewtopic.php?t={topic}&amp;start={start + 3}", "›", 'rel="next"')
        other = self.link("viewtopic.php?t=77", "Next")
        pager = more if start + 3 < self.sizes[topic] else ""
        page = f"<html><title>Bread</title><body>{other}{posts}{pager}</body></html>"
        return Reply(
            page.encode("latin-1", "xmlcharrefreplace"), headers={"Content-Type": "text/html; charset=ISO-8859-1"}
        )

    def threads_asked(self):
        return [asked.target.partition("?")[2] for asked in self.server.asked if asked.path == "/viewtopic.php"]


def test_lists_and_threads_are_paged_within_the_rules_of_robots_txt(server, new, stored, clock):
    board = Board(server, {1: 7, 2: 2, 3: 2})
    server.routes["/robots.txt"] = Reply("User-agent: *\nCrawl-delay: 4\nDisallow: /viewtopic.php?t=2")
    with pytest.warns(pp.PeerpulseWarning, match="1 thread.s. left out: forbidden by robots.txt"):
        assert new.collect("forum", board.url).added == 9
    assert board.threads_asked() == ["t=1", "t=1&start=3", "t=1&start=6", "t=3"]
    posts = new.table("posts")
    assert (posts["thread_id"].n_unique(), posts["author"].n_unique(), posts["time"].null_count()) == (2, 2, 0)
    assert posts["text"][6] == "Reply 6 in thread 1: the café has gluten-free bread."
    assert "realname" not in stored(new.path) and "viewtopic" not in stored(new.path)
    assert set(clock.slept[1:]) == {4}


def test_a_run_resumes_inside_a_thread_and_an_update_starts_at_last_pages(server, new):
    board = Board(server, {1: 2, 2: 7})
    with pytest.warns(pp.PeerpulseWarning):
        assert new.collect("forum", board.url, limit=4).added == 5
    assert new.collect("forum", board.url).added == 4
    assert board.threads_asked() == ["t=1", "t=2", "t=2&start=3", "t=2&start=6"]
    board.sizes[2] = 10
    server.asked.clear()
    assert new.collect("forum", board.url).added == 3
    assert board.threads_asked() == ["t=1", "t=2&start=6", "t=2&start=9"]


def test_an_endless_row_of_next_pages_ends(server, new):
    board = Board(server, {1: 2})
    last = board.thread(type("Asked", (), {"query": {"t": 1}})).body
    server.routes["/viewtopic.php"] = lambda asked: Reply(
        last.replace(b"</body>", b"<a rel=next href='?t=1&start=%d'>x</a>" % len(server.asked))
    )
    assert new.collect("forum", f"{server.url}/viewtopic.php?t=1").added == 2
    assert len(board.threads_asked()) == 2


def test_dates_that_read_two_ways_are_asked_about_before_anything_is_stored(server, new):
    board = Board(server, {1: 2}, date="03/04/2021 10:15")
    with pytest.raises(pp.PeerpulseError, match="--day-first"):
        new.collect("forum", board.url)
    new.collect("forum", board.url, day_first=True)
    assert new.table("posts")["time"].dt.month().to_list() == [4, 4]


def test_threads_of_unknown_software_are_found_by_a_pattern(server, new):
    board = Board(server, {1: 2})
    server.routes |= {
        "/talk/": Reply("<html><a href='/talk/bread?t=1'>Bread</a> <a href='/talk/closed'>Closed</a></html>"),
        "/talk/bread": board.thread,
        "/talk/closed": Reply("<html><body><p>Please log in.</p></body></html>"),
    }
    with pytest.raises(pp.PeerpulseError, match="--threads"):
        new.collect("forum", f"{server.url}/talk/")
    with pytest.warns(pp.PeerpulseWarning, match="need a login"):
        assert new.collect("forum", f"{server.url}/talk/", threads="/talk/*").added == 2


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("/viewtopic.php?f=2&t=41", "/viewtopic.php?f=2&t=41&start=15"),
        ("/threads/day-2.41/", "/threads/day-2.41/page-3"),
        ("/index.php?threads/day-2.41/", "/index.php?threads/day-2.41/latest"),
        ("/showthread.php?41-Day-2", "/showthread.php?41-Day-2/page2"),
        ("/discussion/41/day-2", "/discussion/41/day-2/p2"),
        ("/topic/41-day-2/", "/topic/41-day-2/?do=getNewComment"),
        ("/index.php?topic=41.0", "/index.php?topic=41.20"),
    ],
)
def test_a_thread_is_entered_at_its_first_page(first, later):
    page = parse("".join(f"<a href='{link}'>x</a>" for link in (later, first, "/members/sam.7/", "/forums/diet.3/")))
    assert Navigator(None).threads(page, httpx.URL("http://forum.test/")) == {"41": f"http://forum.test{first}"}


PIECES = ["<a rel=next href='", "<base href='", "'>", "Next</a>", "//other.test", "/topic/1", "[", "?", "%", "é", ":9"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_page_leads_to_another_host(html):
    url, navigator = httpx.URL("http://forum.test/list"), Navigator(None)
    with suppress(pp.PeerpulseError):
        links = [*navigator.threads(parse(html), url).values(), navigator.following(parse(html), url) or url]
        assert {link.netloc for link in links} == {b"forum.test"}
