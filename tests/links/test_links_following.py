import io
import threading

import pytest
from articles import article, html, outcomes
from loopback import Reply, redirect
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import peerpulse as pp
from peerpulse.pipeline import links
from peerpulse.progress import Progress

LOCAL = {"allow_private": True, "delay": 0}


def test_a_short_link_that_redirects_twice_gives_the_final_page(server, linking):
    server.routes |= {
        "t.test/a": redirect("http://bit.test/b", 301),
        "bit.test/b": redirect("http://www.news.test/story?utm_source=t#top"),
        "/story": article("insulin"),
    }
    study = linking("http://t.test/a")
    assert study.links(**LOCAL).rows() == [("page", 1)]
    ((url, domain, title, text),) = study.table("pages").rows()
    assert (url, domain, title) == ("http://www.news.test/story", "news.test", "On insulin")
    assert text.count("trial of insulin") == 6 and "Sport" not in text and "rights" not in text
    assert study.table("post_pages").rows() == [("0", url)]


def test_a_redirect_loop_is_a_recorded_failure(server, linking):
    server.routes |= {"/a": redirect("/b"), "/b": redirect("/a")}
    study = linking("http://t.test/a")
    study.links(**LOCAL)
    assert outcomes(study) == {"http://t.test/a": "redirect loop"}
    assert server.paths() == ["/a", "/b"]


def test_a_page_is_fetched_once_however_it_is_linked(server, linking):
    server.routes |= {"/1": redirect("http://news.test/x"), "/2": redirect("http://NEWS.test:80/x?fbclid=9")}
    server.routes |= {"/x": article("insulin"), "/y": article("metformin")}
    study = linking("http://t.test/1 and http://news.test/x#p", "http://u.test/2 and http://news.test/y")
    study.links(**LOCAL)
    assert sorted(server.paths()) == ["/1", "/2", "/x", "/y"]
    assert [(post, url[-1]) for post, url in study.table("post_pages").rows()] == [("0", "x"), ("1", "x"), ("1", "y")]


def test_a_pages_other_addresses_are_one_document_but_it_cannot_claim_anothers(server, linking):
    server.routes |= {
        "/amp/x": article("insulin", "<link rel=canonical href='/x'>"),
        "/print/x": article("insulin"),
        "/copy": article("cinnamon", "<link rel=canonical href='http://news.test/x'>"),
        "/careless": article("diet", "<link rel=canonical href='/'>"),
    }
    study = linking(
        *(f"http://news.test/{path}" for path in ("amp/x", "x", "print/x", "careless")), "http://s.test/copy"
    )
    study.links(**LOCAL)
    assert sorted(study.table("pages")["url"]) == [
        "http://news.test/careless",
        "http://news.test/x",
        "http://s.test/copy",
    ]
    assert len(study.table("post_pages")) == 5 and "/x" not in server.paths()


def test_redirects_inside_a_page_or_to_add_a_tracker_are_followed(server, linking):
    server.routes |= {
        "/m": Reply("<html><head><META HTTP-EQUIV='Refresh' content='0;URL=http://news.test/x'></head></html>"),
        "/x": redirect("/x?utm_medium=web"),
        "/x?utm_medium=web": article("insulin", "<meta http-equiv=refresh content='600; url=/other'>"),
    }
    study = linking("http://t.test/m")
    study.links(**LOCAL)
    assert outcomes(study) == {"http://t.test/m": "http://news.test/x"}


def test_every_failure_has_its_reason_and_none_is_a_document(server, linking):
    def saying(text):
        return Reply(f"<html><body><main><p>{text} {'More words fill up this page. ' * 8}</p></main></body></html>")

    cases = {
        "not found": Reply(status=404),
        "access refused": Reply(status=403),
        "server error": Reply(status=500),
        "not a web page": Reply(b"%PDF-1.7", headers={"Content-Type": "application/pdf"}),
        "too large": Reply(bytes(5_000_001)),
        "no main text": Reply("<html><body><div id=app></div></body></html>"),
        "error page": saying("Sorry, the page you were looking for could not be found."),
        "consent page": saying("We and our partners use cookies to personalise content."),
        "parked domain": saying("This domain may be for sale."),
        "login or robot check": saying("Please verify you are a human."),
        "redirected to the home page": redirect("/"),
        "not a web address": redirect("ftp://files.test/a"),
        "forbidden by robots.txt": article("insulin"),
        "too many redirects": lambda asked: redirect(f"{asked.path}?n={len(server.asked)}"),
    }
    paths = {reason: "/" + reason.replace(" ", "-") for reason in cases}
    server.routes |= {paths[reason]: reply for reason, reply in cases.items()}
    server.routes |= {"/robots.txt": Reply("User-agent: *\nDisallow: /forbidden"), "/": article("the home page")}
    expected = {f"http://news.test{path}": reason for reason, path in paths.items()}
    expected |= {"http://dead.test/a": "host not found", "http://news.test:99999/a": "not a web address"}
    study = linking(*expected)
    study.links(**LOCAL)
    assert outcomes(study) == expected
    assert study.table("post_pages").is_empty() and "pages" not in study.tables()


def test_a_page_that_takes_too_long_to_read_costs_only_itself(server, linking, monkeypatch):
    server.routes["/slow"] = Reply(f"<html><body><p {' '.join(f'a{n}=1' for n in range(300_000))}>Text</p>")
    server.routes["/long"] = Reply(html("café food", sentences=700))
    with monkeypatch.context() as patch:
        patch.setattr("peerpulse.links.isolation._SECONDS", 0.2)
        assert linking("http://news.test/slow").links(**LOCAL).rows() == [("unreadable answer", 1)]
    study = linking("http://news.test/long")
    study.links(**LOCAL)
    assert study.table("pages")["text"].item().count("café food") == 700


def test_private_addresses_are_refused_unless_allowed(server, linking):
    server.routes["/a"] = article("insulin")
    study = linking("http://intranet.test/a")
    assert study.links(delay=0).rows() == [("private address", 1)]
    assert not server.asked
    assert study.links(**LOCAL).rows() == [("page", 1)]


def test_no_account_or_contact_reaches_the_study_through_a_link(server, linking):
    server.routes |= {
        "/1": redirect("http://forum.test/u/sam_k"),
        "/2": article("insulin by u/sam_k (sam_k@mail.test)"),
    }
    study = linking("http://t.test/1", "http://news.test/2")
    study.links(**LOCAL)
    assert outcomes(study)["http://t.test/1"] == "leads to a person's profile"
    assert "sam_k" not in str([study.table(name).rows() for name in study.tables()] + server.paths())


def test_a_second_run_asks_only_for_new_links_and_passing_failures(server, linking):
    server.routes |= {"/a": article("insulin"), "/b": Reply(status=503), "/d": article("diet")}
    study = linking("http://news.test/a", "http://news.test/b", "http://news.test/c")
    study.links(**LOCAL)
    server.routes |= {"/b": article("metformin"), "/c": article("exercise")}
    server.asked.clear()
    linking("http://news.test/d", "http://news.test/a")
    assert next(state for state in study.status() if state.step == "links").stale
    assert study.links(**LOCAL).rows() == [("page", 3), ("not found", 1)]
    assert server.paths() == ["/b", "/d"]
    assert study.links(retry=True, **LOCAL).rows() == [("page", 4)]
    assert not next(state for state in study.status() if state.step == "links").stale


def test_an_interrupted_run_keeps_its_pages(server, linking, monkeypatch):
    from peerpulse.links.extraction import read_answer

    def interrupted(address, response):
        if address.endswith("/2"):
            raise KeyboardInterrupt
        return read_answer(address, response)

    server.routes["*"] = lambda asked: article(asked.path)
    study = linking(*(f"http://news.test/{n}" for n in range(4)))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("peerpulse.links.isolation.read_answer", interrupted)
        study.links(**LOCAL)
    assert list(outcomes(study).values())[1:3] == ["http://news.test/1", "not followed"]
    assert study.links(**LOCAL).rows() == [("page", 4)]
    assert server.paths() == ["/0", "/1", "/2", "/2", "/3"]


def test_hosts_are_asked_side_by_side(server, linking):
    together = threading.Barrier(3, timeout=10)
    server.routes["/a"] = lambda asked: (together.wait(), article(asked.host))[1]
    assert linking(*(f"http://{host}.test/a" for host in "abc")).links(**LOCAL).rows() == [("page", 3)]


def test_a_host_that_keeps_failing_or_asks_for_a_long_wait_is_left_alone(server, linking):
    server.routes |= {f"down.test/{n}": Reply(status=500) for n in range(9)}
    server.routes |= {f"busy.test/{n}": Reply(status=429, headers={"Retry-After": 3600}) for n in range(9)}
    study = linking(*(f"http://{host}.test/{n}" for host in ("down", "busy") for n in range(9)))
    assert study.links(**LOCAL).rows() == [("rate limited", 9), ("server error", 9)]
    asked = {(asked.host, asked.path) for asked in server.asked if asked.path != "/robots.txt"}
    assert asked == {("busy.test", "/0"), *(("down.test", f"/{n}") for n in range(5))}


def test_filters_choose_the_links_to_follow_and_the_pages_to_export(server, linking):
    server.routes |= {"/a": article("insulin"), "/b": article("diet")}
    study = linking("insulin http://news.test/a", "diet http://news.test/b")
    some = pp.Study(study.path, pp.Cohort(keywords=["diet"]))
    some.links(**LOCAL)
    assert outcomes(study) == {"http://news.test/a": "not followed", "http://news.test/b": "http://news.test/b"}
    study.links(**LOCAL)
    assert some.table("pages")["title"].to_list() == ["On diet"]


def test_pages_go_with_the_last_post_that_links_to_them(server, linking):
    server.routes |= {"/a": article("insulin"), "/b": article("diet")}
    linking("http://news.test/a")
    study = linking("http://news.test/b")
    study.links(**LOCAL)
    study.folder.catalogue.drop_holders([study.folder.catalogue.parts("posts")[1].file])
    links.match_posts(study.folder, Progress())
    assert study.folder.scan("pages").collect()["url"].to_list() == ["http://news.test/a"]
    assert study.table("visits")["address"].to_list() == ["http://news.test/a"]


def test_a_study_without_links_has_nothing_to_follow(linking):
    assert linking("no address").links().is_empty()


@pytest.mark.parametrize("zipped", [True, False])
def test_pages_come_from_an_archive_without_the_network(server, linking, tmp_path, zipped):
    page = [("Content-Type", "text/html")]
    captures = [
        ("https://news.test/x", "503 Busy", page, ""),
        ("https://t.test/a", "301 Moved", [("Location", "https://news.test/x?utm_source=t")], ""),
        ("https://news.test/x?utm_source=t", "200 OK", page, html("insulin")),
        ("https://news.test/gone", "404 Not Found", page, html("nothing")),
        ("https://news.test/photo", "200 OK", [("Content-Type", "image/png")], "PNG"),
        ("https://news.test/huge", "200 OK", page, " " * 5_000_001),
    ]
    with (tmp_path / "pages.warc").open("wb") as file:
        writer = WARCWriter(file, gzip=zipped)
        writer.write_record(writer.create_warcinfo_record("pages.warc", {}))
        for url, status, headers, body in captures:
            head = StatusAndHeaders(status, headers, "HTTP/1.1")
            writer.write_record(
                writer.create_warc_record(url, "response", io.BytesIO(body.encode()), http_headers=head)
            )
    study = linking("https://t.test/a", *(f"https://news.test/{path}" for path in ("gone", "photo", "huge", "other")))
    study.links(warc=tmp_path / "pages.warc")
    expected = ["https://news.test/x", "not found", "not a web page", "too large", "not in the archive"]
    assert list(outcomes(study).values()) == expected
    assert not server.asked


def test_a_file_that_is_no_archive_is_named(linking, tmp_path):
    with pytest.raises(pp.PeerpulseError, match=r"0\.csv is not a whole WARC"):
        linking("http://news.test/a").links(warc=tmp_path / "0.csv")


def test_the_command_lists_the_outcomes(server, linking, command):
    server.routes["/a"] = article("insulin")
    study = linking(f"{server.url}/a", f"{server.url}/b")
    printed = command("links", "--study", study.path, "--allow-private", "--delay", 0)
    assert "2 distinct link(s) lead to 1 page(s)" in printed and "not found" in printed and "Warning" not in printed
