from collections import Counter
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from loopback import Reply

import peerpulse as pp
from peerpulse.api.collecting import look_up_x_accounts

RECENT, ARCHIVE = "/2/tweets/search/recent", "/2/tweets/search/all"
NOON = "Mon, 01 Jan 2024 12:00:00 GMT"
CAPPED = Reply({"title": "UsageCapExceeded", "type": "https://api.x.com/2/problems/usage-capped"}, 429)


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("X_BEARER_TOKEN", "s3cret")


def searching(times, word="tweet"):
    """Pages come a little short, the second is empty, and fields come only if asked for in this server's words."""

    def answer(asked):
        query, recent = asked.query, asked.path == RECENT
        if asked.headers["Authorization"] != "Bearer s3cret":
            return Reply({"title": "Unauthorized"}, 401)
        if f"{word}.fields" not in query or not 10 <= int(query["max_results"]) <= (100 if recent else 500):
            return Reply({"errors": [{"message": "The query parameter is not one of those allowed"}]}, 400)
        default = datetime.now(UTC) - timedelta(days=7 if recent else 30)
        start = datetime.fromisoformat(query["start_time"]) if "start_time" in query else default
        end = datetime.fromisoformat(query.get("end_time", "2999-01-01T00:00Z"))
        found = sorted((time for time in times if start <= time < end), reverse=True)
        page, skip = map(int, query.get("next_token", "0-0").split("-"))
        some = [] if page == 1 else found[skip : skip + int(query["max_results"]) - 3]
        meta = {"next_token": f"{page + 1}-{skip + len(some)}"} if found[skip + len(some) :] else {}
        fields = {"id", "text", *query[f"{word}.fields"].split(","), *query["expansions"].split(",")}
        posts = [
            {"id": str(int(time.timestamp())), "text": "Cut…", "created_at": time.isoformat(), "author_id": "7"}
            | {f"note_{word}": {"text": f"The whole post about {query['query'].split()[0]}"}}
            for time in some
        ]
        data = {"data": [{name: post[name] for name in post.keys() & fields} for post in posts]} if posts else {}
        users = {"includes": {"users": [{"id": "7", "username": "realname"}]}}
        errors = {"errors": [{"title": "Not Found Error", "resource_type": "tweet"}]} if page == 2 else {}
        return Reply(data | users | errors | {"meta": meta | {"result_count": len(posts)}})

    return answer


def accounts(asked):
    by_id = "ids" in asked.query
    names = asked.query["ids" if by_id else "usernames"].split(",")
    assert len(names) <= 100
    problems = {
        "banned": {
            "detail": "User has been suspended: [banned].",
            "type": "https://api.x.com/2/problems/resource-not-found",
        },
        "nobody": {"detail": "Could not find user", "type": "https://api.x.com/2/problems/resource-not-found"},
    }
    users = [
        {
            "id": name if by_id else "1",
            "username": name.upper(),
            "name": "A Name",
            "created_at": "2015-01-01T00:00:00.000Z",
        }
        for name in names
        if name not in problems
    ]
    return Reply({"data": users, "errors": [problems[name] | {"value": name} for name in names if name in problems]})


def hours_ago(count):
    now = datetime.now(UTC).replace(microsecond=0)
    return [now - timedelta(minutes=30 * (n + 1)) for n in range(count)]


@pytest.mark.parametrize("word", ["tweet", "post"])
def test_recent_search_follows_its_token_past_short_and_empty_pages(server, new, stored, word):
    server.routes[RECENT] = searching(hours_ago(250), word)
    result = new.collect("x", "@realsubject autism", server=server.url)
    posts = new.table("posts")
    assert (result.added, result.complete) == (250, True)
    assert posts["text"].str.starts_with("The whole post about @user_").all() and posts["time"].null_count() == 0
    assert not any(word in stored(new.path) for word in ("s3cret", "realname", "realsubject"))
    assert "would not give" in stored(new.path)


def test_a_rate_limit_is_waited_out_but_a_usage_cap_stops_the_run_until_the_next(server, new, clock):
    search = searching(hours_ago(250))
    limited = Reply({}, 429, {"Date": NOON, "x-rate-limit-remaining": 0, "x-rate-limit-reset": 1704110400 + 900})
    server.routes[RECENT] = [limited, Reply(status=503), search, CAPPED, search]
    with pytest.warns(pp.PeerpulseWarning, match="usage cap"):
        assert new.collect("x", "autism", server=server.url).added == 97
    assert 900 in clock.slept and len(server.asked) == 4
    assert new.collect("x", "autism", server=server.url).added == 153
    assert server.asked[4].query["next_token"] == "1-97"
    assert new.collect("x", "autism", server=server.url).added == 0
    assert len(server.asked) == 8


def test_the_archive_is_searched_from_the_beginning_unless_dates_are_given(server, new, tmp_path):
    server.routes[ARCHIVE] = searching([datetime(year, 12, 31, 23, tzinfo=UTC) for year in range(2007, 2021)])
    assert new.collect("x-archive", "autism", server=server.url).added == 14
    assert pp.Study(tmp_path / "b").collect("x-archive", "autism", server=server.url, since=2010, until=2012).added == 3


def test_recent_search_says_that_it_cannot_reach_an_early_date(server, new):
    server.routes[RECENT] = searching(hours_ago(5))
    with pytest.warns(pp.PeerpulseWarning, match="covers seven"):
        assert new.collect("x", "autism", server=server.url, since="2020").added == 5


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(status=401), "Check X_BEARER_TOKEN"),
        (Reply(status=403), "does not give access"),
        (Reply({"errors": [{"message": "mismatched input ')'"}]}, 400), "rejected the search: mismatched input"),
        (Reply({"errors": [{"detail": "Something is wrong"}]}), "no results: Something is wrong"),
    ],
)
def test_a_refusal_is_explained_and_not_retried(server, new, reply, message):
    server.routes[RECENT] = reply
    with pytest.raises(pp.PeerpulseError, match=message):
        new.collect("x", "autism", server=server.url)
    assert len(server.asked) <= 2


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["x", "a" * 513], {}, "X takes 512"),
        (["x"], {}, "Say what to collect"),
        (["twitter", "a"], {}, "Choose from"),
        (["x", "a"], {"since": "soon"}, "--since 'soon' is not a date"),
        (["x", "a"], {"limit": 0}, "--limit"),
    ],
)
def test_a_wrong_job_is_refused_before_anything_is_made(server, new, arguments, options, message):
    with pytest.raises(pp.PeerpulseError, match=message):
        new.collect(*arguments, server=server.url, **options)
    assert not server.asked and not new.path.exists()


def test_accounts_are_looked_up_a_hundred_at_a_time(server, command, tmp_path):
    server.routes |= {"/2/users/by": accounts, "/2/users": accounts}
    found = look_up_x_accounts(["@banned", "nobody", "a OR b", *(f"u{n}" for n in range(150))], server=server.url)
    assert Counter(found["status"]) == {"active": 150, "suspended": 1, "not found": 1, "invalid": 1}
    assert len(server.asked) == 2
    command(
        "collect", "x-accounts", "1294030472427835393", "--ids", "--server", server.url, "--out", tmp_path / "a.jsonl"
    )
    assert pl.read_ndjson(tmp_path / "a.jsonl")["id"].to_list() == ["1294030472427835393"]


def test_mentions_are_150_on_each_side_of_a_death_spread_over_time(server, new, posts_file, stored):
    death = datetime(2020, 1, 3, tzinfo=UTC)
    daily = [death - timedelta(days=n, hours=1) for n in range(365 * 4)]
    search = searching(daily + [death + timedelta(minutes=20 * n) for n in range(1000)])
    server.routes |= {"/2/users/by": accounts, ARCHIVE: [search] * 4 + [CAPPED, search]}
    people = posts_file(handle=["RealSubject", "banned", "vague"], died=["2020-01-03", "2020-01-03", "2020"])
    with pytest.warns(pp.PeerpulseWarning, match="usage cap"):
        new.collect("x-mentions", people, server=server.url)
    assert new.collect("x-mentions", people, server=server.url).complete
    times = new.table("posts")["time"]
    days = (times.dt.date() - death.date()).dt.total_days()
    assert ((days <= -3).sum(), days.is_between(1, 7).sum(), len(days)) == (150, 150, 300)
    assert times.filter(days < 0).dt.year().n_unique() >= 4 and days.filter(days > 0).n_unique() >= 4
    assert {asked.query["query"] for asked in server.asked if asked.path == ARCHIVE} == {
        "@realsubject lang:en -is:retweet"
    }
    assert "realsubject" not in stored(new.path)
    server.asked.clear()
    assert new.collect("x-mentions", people, server=server.url).added == 0
    assert not server.asked
