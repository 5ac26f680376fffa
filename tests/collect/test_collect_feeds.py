"""Mastodon and Bluesky."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from loopback import Reply

import peerpulse as pp

NOON = "Mon, 01 Jan 2024 12:00:00 GMT"
TAG = "/api/v1/timelines/tag/autism"
SEARCH, FEED = "/xrpc/app.bsky.feed.searchPosts", "/xrpc/app.bsky.feed.getAuthorFeed"


def moment(number):
    return (datetime(2023, 1, 1, tzinfo=UTC) + timedelta(days=number)).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def timeline(count):
    def answer(asked):
        top, bottom = (
            int(asked.query.get(name, f"s{end}")[1:]) for name, end in (("max_id", count + 1), ("since_id", 0))
        )
        numbers = range(top - 1, bottom, -1)[: min(int(asked.query.get("limit", 20)), 40)]
        statuses = [
            {"id": f"s{n}", "content": f"<p>Status {n}</p>", "created_at": moment(n), "account": {"acct": "realname"}}
            for n in numbers
        ]
        link = {"Link": f'<https://elsewhere.test{TAG}?max_id=s{numbers[-1]}>; rel="next"'} if numbers else {}
        return Reply(statuses, headers=link)

    return answer


def test_a_hashtag_is_paged_to_its_end_and_later_only_its_new_posts(server, new, clock):
    throttled = {"Date": NOON, "X-RateLimit-Remaining": 0, "X-RateLimit-Reset": "2024-01-01T12:05:00.000Z"}
    server.routes[TAG] = [timeline(90), Reply({"error": "Too many requests"}, 429, throttled), timeline(90)]
    assert new.collect("mastodon", "#autism", server=server.url).added == 90
    assert 300 in clock.slept
    server.routes[TAG] = timeline(135)
    server.asked.clear()
    assert new.collect("mastodon", "#autism", server=server.url).added == 45
    assert [asked.query["since_id"] for asked in server.asked] == ["s90"] * 3


def test_a_limit_stops_a_run_and_the_next_goes_on(server, new):
    server.routes[TAG] = timeline(90)
    with pytest.warns(pp.PeerpulseWarning, match="limit of 30"):
        assert new.collect("mastodon", "autism", server=server.url, limit=30).added == 40
    assert new.collect("mastodon", "autism", server=server.url).added == 50
    assert [asked.query.get("max_id") for asked in server.asked] == [None, "s51", "s11", "s1"]


def test_an_old_copy_of_a_study_skips_nothing_that_only_the_original_has(server, new, tmp_path):
    server.routes[TAG] = timeline(10)
    new.collect("mastodon", "autism", server=server.url)
    copy = pp.Study(shutil.copytree(new.path, tmp_path / "copy"))
    server.routes[TAG] = timeline(20)
    new.collect("mastodon", "autism", server=server.url)
    new.collect("mastodon", "autism", server=server.url)
    assert copy.collect("mastodon", "autism", server=server.url).added == 10


def test_paging_stops_at_the_first_date_wanted(server, new):
    server.routes[TAG] = timeline(364)
    assert new.collect("mastodon", "autism", server=server.url, since="2023-11", until="2023-11").added == 30
    assert len(server.asked) == 3


def test_an_empty_or_unknown_hashtag_is_not_taken_for_a_complete_result(server, new):
    server.routes[TAG] = Reply([])
    with pytest.warns(pp.PeerpulseWarning, match="switched the feed off.*unknown to this server"):
        assert not new.collect("mastodon", "autism", "other", server=server.url).complete


def test_a_server_that_wants_a_token_gets_its_own(server, new, monkeypatch):
    server.routes[TAG] = lambda a: timeline(3)(a) if a.headers["Authorization"] == "Bearer t0k" else Reply(status=401)
    with pytest.raises(pp.PeerpulseError, match="read:statuses"):
        new.collect("mastodon", "autism", server=server.url)
    monkeypatch.setenv("MASTODON_TOKEN", "t0k")
    monkeypatch.setenv("MASTODON_HOST", server.url)
    assert new.collect("mastodon", "autism", server=server.url, keep_identities=True).added == 3
    assert new.table("posts")["author"].to_list() == ["realname"] * 3


def test_a_cursor_that_goes_round_ends_as_partial(server, new):
    server.routes[TAG] = lambda asked: timeline(3)(server.asked[0])
    with pytest.warns(pp.PeerpulseWarning, match="lead nowhere"):
        assert new.collect("mastodon", "autism", server=server.url).added == 3


def skeet(number):
    return {
        "uri": f"at://did:plc:realdid/app.bsky.feed.post/{number}",
        "author": {"did": "did:plc:realdid", "handle": "realname.test"},
        "record": {
            "text": f"Post {number}",
            "createdAt": "2099-01-01T00:00:00Z" if number % 50 == 0 else moment(number),
        },
        "indexedAt": moment(number),
    }


def paged(asked, name, items):
    start, size = int(asked.query.get("cursor", "realdid:0")[8:]), int(asked.query["limit"])
    assert size <= 100
    return {name: items[start : start + size]} | (
        {"cursor": f"realdid:{start + size}"} if items[start + size :] else {}
    )


class Bluesky:
    """Search wants a login, and a token lasts for two calls."""

    def __init__(self, server, monkeypatch, count, hits=None):
        self.count, self.hits, self.logins, self.uses = count, hits, 0, 0
        server.routes |= {SEARCH: self.search, "/xrpc/com.atproto.server.createSession": self.log_in}
        monkeypatch.setenv("BLUESKY_HANDLE", "me.test")
        monkeypatch.setenv("BLUESKY_APP_PASSWORD", "s3cret")

    def log_in(self, asked):
        if json.loads(asked.body) != {"identifier": "me.test", "password": "s3cret"}:
            return Reply({"error": "AuthenticationRequired"}, 401)
        self.logins, self.uses = self.logins + 1, 0
        return Reply({"accessJwt": f"s3cret-jwt{self.logins}"})

    def search(self, asked):
        self.uses += 1
        if asked.headers["Authorization"] != f"Bearer s3cret-jwt{self.logins}":
            return Reply(status=403)
        if self.uses > 2 or asked.query["q"] == "(":
            return Reply({"error": "ExpiredToken" if self.uses > 2 else "BadQueryString"}, 400)
        posts = [skeet(n) for n in range(self.count, 0, -1) if moment(n) >= asked.query.get("since", "")]
        return Reply(paged(asked, "posts", posts) | {"hitsTotal": self.hits or len(posts)})


def test_search_logs_in_renews_its_token_and_leaves_no_secret_or_account_behind(server, new, monkeypatch, stored):
    bluesky = Bluesky(server, monkeypatch, 250)
    assert new.collect("bluesky", "from:realname.test", server=server.url).added == 250
    assert bluesky.logins == 2
    assert not any(word in stored(new.path) for word in ("s3cret", "realname", "realdid"))
    assert "s3cret" not in stored(new.key_file.parent)
    bluesky.count = 260
    assert new.collect("bluesky", "from:realname.test", server=server.url).added == 10
    assert server.asked[-1].query["since"] == moment(250)


def test_a_search_that_stops_short_of_its_hits_is_partial(server, new, monkeypatch):
    Bluesky(server, monkeypatch, 20, hits=10_000)
    with pytest.warns(pp.PeerpulseWarning, match="ended short"):
        assert new.collect("bluesky", "autism", server=server.url).added == 20


def test_search_explains_a_missing_or_wrong_login_and_a_bad_query(server, new, monkeypatch):
    with pytest.raises(pp.PeerpulseError, match="BLUESKY_HANDLE"):
        new.collect("bluesky", "autism", server=server.url)
    assert not new.path.exists()
    Bluesky(server, monkeypatch, 1)
    with pytest.raises(pp.PeerpulseError, match="cannot read the query"):
        new.collect("bluesky", "(", server=server.url)
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", "wrong")
    with pytest.raises(pp.PeerpulseError, match="Check BLUESKY_HANDLE"):
        new.collect("bluesky", "autism", server=server.url)


def test_feeds_need_no_login_go_on_past_a_blocked_account_and_resume(server, new, stored, clock):
    def feed(asked):
        if asked.query["actor"] != "realname.test":
            return Reply({"error": "BlockedActor"}, 400)
        items = [{"post": skeet(n)} for n in range(250, 1, -1)]
        repost = {"$type": "app.bsky.feed.defs#reasonRepost", "indexedAt": moment(151)}
        return Reply(paged(asked, "feed", [*items[:99], {"post": skeet(1), "reason": repost}, *items[99:]]))

    throttled = Reply(status=429, headers={"Date": NOON, "RateLimit-Remaining": 0, "RateLimit-Reset": 1704110400 + 77})
    server.routes[FEED] = [feed, feed, throttled, feed]
    for options in ({"limit": 1}, {}):
        with pytest.warns(pp.PeerpulseWarning):
            result = new.collect(
                "bluesky-feed", "closed.test", "@realname.test", server=server.url, since="2023-01-02", **options
            )
        assert not any(word in stored(new.path) for word in ("realname", "realdid", "closed.test"))
    assert "closed.test is unknown, closed or blocked" in result.missing[0]
    assert (len(new.table("posts")), new.table("posts")["is_repost"].sum()) == (250, 1)
    assert 77 in clock.slept
