import json
import re
from datetime import date

import polars as pl
import pytest
from loopback import FakeClock, Reply, confine, serving

from peerpulse import PeerpulseError
from peerpulse.deaths.cohort import choose_people
from peerpulse.progress import Progress
from peerpulse.sources.wikidata import Wikidata

TRACE = "SPARQL-QUERY: queryStr=SELECT\njava.util.concurrent.TimeoutException\n\tat java.util.concurrent.FutureTask.get"


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with serving() as running:
        confine(monkeypatch, running)
        yield running


def person(number, died="2020-05-17T00:00:00Z", precision="11", **more):
    values = {"handle": f"user{number}", "died": died, "diedPrecision": precision} | more
    cells = {name: {"type": "literal", "value": value} for name, value in values.items() if value}
    return cells | {"person": {"type": "uri", "value": f"http://www.wikidata.org/entity/Q{number}"}}


def service(people, most=10**6, timed_out=None):
    """Pages by person, each of whom may have several rows. A page of over `most` people runs out of time."""

    def answer(asked):
        limit, offset = map(int, re.search(r"LIMIT (\d+) OFFSET (\d+)", asked.query["query"]).groups())
        body = json.dumps({"results": {"bindings": [row for rows in people[offset : offset + limit] for row in rows]}})
        return Reply(body) if limit <= most else timed_out or Reply(body[: len(body) // 2] + TRACE)

    return answer


def fetch(server, clock=None):
    return Wikidata(f"{server.url}/sparql", clock or FakeClock()).deceased("x", Progress())


@pytest.mark.parametrize("timed_out", [None, Reply(TRACE, 500)], ids=["half an answer", "an error"])
def test_everyone_arrives_though_large_pages_time_out(server, timed_out):
    people = [[person(n, country="Chile"), person(n, country="Peru")] for n in range(1100)]
    server.routes["/sparql"] = service(people, most=500, timed_out=timed_out)
    rows = fetch(server)
    assert rows["handle"].to_list() == [f"user{n}" for n in range(1100) for _ in range(2)]
    assert len(server.asked) == 5  # two too large, never repeated as they were, then three pages


def test_throttling_is_waited_out_and_the_tool_names_itself(server):
    server.routes["/sparql"] = [Reply(status=429, headers={"Retry-After": "45"}), service([[person(1)]])]
    clock = FakeClock()
    assert len(fetch(server, clock)) == 1
    assert clock.slept == [45]
    assert server.asked[0].headers["User-Agent"].startswith("peerpulse/")


@pytest.mark.parametrize(
    ("route", "message"),
    [
        (service([[person(1)]], most=0), "timed out even on small pages"),
        (Reply({"hello": 1}), "did not answer as Wikidata does"),
        (Reply("<html>Sign in</html>"), "unreadable"),
        (Reply({"results": {"bindings": [person(n) for n in range(2000)]}}), "same page twice"),
    ],
)
def test_a_service_that_cannot_answer_is_an_error_not_a_short_list(server, route, message):
    server.routes["/sparql"] = route
    with pytest.raises(PeerpulseError, match=message):
        fetch(server)


def test_rough_and_unknown_dates_are_left_out_and_counted(server):
    rows = [
        person(1, "2020-01-01T00:00:00Z", "11"),
        person(2, "2020-01-01T00:00:00Z", "9"),
        person(3, "2020-06-00T00:00:00Z", "11"),
        person(4, "http://www.wikidata.org/.well-known/genid/5f3a", None),
        person(5, None, None),
        person(6, "-0044-03-15T00:00:00Z"),
        person(7, born="2002-01-01T00:00:00Z", bornPrecision="9"),
    ]
    server.routes["/sparql"] = service([[row] for row in rows])
    chosen = choose_people(fetch(server), "x")
    assert chosen.people.select("handle", "died").rows() == [("user1", date(2020, 1, 1))]
    assert chosen.dropped == {
        "with no known date of death": 3,
        "with only the year or month of death": 2,
        "who were, or may have been, under 18": 1,
    }


def test_the_command_writes_the_people_and_summarises_them(server, command, tmp_path):
    born = {"born": "1950-09-01T00:00:00Z", "bornPrecision": "11"}
    server.routes["/sparql"] = service([[person(1, country="Ghana", **born)], [person(2, "2001-02-03T00:00:00Z")]])
    said = command("deceased", "--endpoint", f"{server.url}/sparql", "--out", tmp_path / "people.csv")
    assert "Left out 1 who died before the platform existed" in said
    assert re.search(r"60-69 +1.*Ghana +1.*2020 +1", said, re.DOTALL)
    assert pl.read_csv(tmp_path / "people.csv").select("handle", "age").rows() == [("user1", 69)]
