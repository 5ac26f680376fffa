import pytest
from loopback import Reply, redirect

import peerpulse as pp

THROTTLED = Reply(b"Slow down", 429, {"Retry-After": 9, "Discourse-Rate-Limit-Error-Code": "ip_10_secs_limit"})


class Forum:
    """Two topics to a page of the list, and 20 posts to an answer. `sizes` maps a topic, newest first, to its posts."""

    def __init__(self, server, sizes, base=""):
        self.sizes, self.base = sizes, base
        server.routes["*"] = self.answer

    def post(self, topic, number):
        return {
            "id": topic * 1000 + number,
            "topic_id": topic,
            "post_number": number,
            "username": f"realname{number % 3}",
            "created_at": f"2024-{topic:02}-01T10:00:{number:02}+02:00",
            "cooked": f"<p>Post {number} of topic {topic}, thanks @realname0</p>",
            "reply_to_post_number": 2 if number == 30 else None,
        }

    def answer(self, asked):
        parts = asked.path.removeprefix(self.base).removesuffix(".json").split("/")[1:]
        if parts[0] in ("latest", "c"):
            if not asked.path.endswith(".json") and asked.headers["Accept"] != "application/json":
                return Reply("<html>The application</html>")
            return Reply({"topic_list": self.listing(int(asked.query.get("page", 0)))})
        if parts[0] != "t":
            return Reply(status=404)
        topic = int(parts[1])
        posts = [self.post(topic, number + 1) for number in range(self.sizes[topic])]
        if parts[2:]:
            return Reply(
                {"post_stream": {"posts": [p for p in posts if str(p["id"]) in asked.lists["post_ids[]"]][:20]}}
            )
        stream = {"posts": posts[:20], "stream": [post["id"] for post in posts]}
        return Reply({"id": topic, "title": f"Title {topic}", "post_stream": stream})

    def listing(self, page):
        topics = [
            {"id": topic, "highest_post_number": size, "posts_count": size}
            | dict.fromkeys(("created_at", "bumped_at"), self.post(topic, 1)["created_at"])
            for topic, size in list(self.sizes.items())[2 * page : 2 * page + 2]
        ]
        more = {"more_topics_url": f"{self.base}/latest?page={page + 1}"} if 2 * page + 2 < len(self.sizes) else {}
        return {"topics": topics} | more


def test_every_post_of_every_topic_is_collected_under_pseudonyms(server, new, stored, clock):
    forum = Forum(server, {5: 45, 4: 1, 3: 2})
    server.routes["/t/4.json"] = [THROTTLED, Reply(status=502), forum.answer]
    result = new.collect("discourse", server.url)
    posts = new.table("posts")
    assert (result.added, result.complete, posts["thread_id"].n_unique(), posts["author"].n_unique()) == (
        48,
        True,
        3,
        3,
    )
    assert posts["text"][0].startswith("Title 5") and posts["time"][0].hour == 8
    assert posts["parent_id"][29] == posts["id"][1]
    assert "realname" not in stored(new.path) and "post 45 of topic 5" in stored(new.path)
    assert 9 in clock.slept and min(clock.slept) >= 1


def test_a_failure_gives_a_partial_result_and_the_next_run_fetches_the_rest(server, new):
    Forum(server, {5: 3, 4: 3, 3: 3})
    server.routes["/latest"] = Reply(status=503)
    with pytest.warns(pp.PeerpulseWarning, match="partial.*server error"):
        assert new.collect("discourse", server.url).added == 6
    assert "not read to the end" in new.status()[0].stale
    del server.routes["/latest"]
    server.asked.clear()
    assert new.collect("discourse", server.url).added == 3
    assert server.paths() == ["/latest.json", "/latest", "/t/3.json"]
    assert new.status()[0].stale is None


def test_a_later_run_fetches_only_the_topics_that_have_grown(server, new):
    forum = Forum(server, {5: 3, 4: 3})
    new.collect("discourse", server.url)
    forum.sizes = {4: 4, 5: 3}
    server.asked.clear()
    assert new.collect("discourse", server.url).added == 1
    assert server.paths() == ["/latest.json", "/t/4.json"]
    assert new.collect("discourse", server.url, restart=True).added == 0
    assert "/t/5.json" in server.paths() and len(new.table("posts")) == 7


def test_ctrl_c_inside_a_topic_loses_nothing(server, new, clock, monkeypatch):
    def interrupt(seconds):
        if "/t/4.json" in server.paths():
            raise KeyboardInterrupt

    Forum(server, {5: 3, 4: 30})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(clock, "sleep", interrupt)
        new.collect("discourse", server.url)
    assert len(new.table("posts")) == 23
    assert new.collect("discourse", server.url).added == 10


def test_a_closed_topic_is_a_gap_and_a_deleted_one_is_not(server, new):
    Forum(server, {5: 1, 4: 1, 3: 1})
    server.routes |= {"/t/5.json": Reply(status=403), "/t/4.json": Reply(status=404)}
    with pytest.warns(pp.PeerpulseWarning):
        result = new.collect("discourse", server.url)
    assert (result.added, result.missing) == (1, ["1 thread(s) left out: access refused."])


def test_dates_spare_the_topics_outside_them(server, new):
    Forum(server, dict.fromkeys(range(9, 0, -1), 1))
    assert new.collect("discourse", server.url, since="2024-07", until="2024-08").added == 2
    assert [path for path in server.paths() if path.startswith("/t/")] == ["/t/8.json", "/t/7.json"]
    assert len(server.paths()) == 5


@pytest.mark.parametrize(
    ("path", "first"),
    [("/", "/latest"), ("/c/type-2/7", "/c/type-2/7"), ("/t/day-1-of-2/4/12", "/t/4"), ("/t/4", "/t/4")],
)
def test_a_category_or_topic_in_a_subfolder_can_be_named(server, new, path, first):
    Forum(server, {4: 2}, base="/forum")
    assert new.collect("discourse", f"{server.url}/forum{path}").added == 2
    assert server.paths()[0] == f"/forum{first}.json"


def test_a_key_goes_only_to_the_forum_that_issued_it(server, new, monkeypatch, stored):
    Forum(server, {4: 1})
    monkeypatch.setenv("DISCOURSE_API_KEY", "s3cret")
    with pytest.raises(pp.PeerpulseError, match="Set DISCOURSE_HOST"):
        new.collect("discourse", server.url)
    monkeypatch.setenv("DISCOURSE_HOST", "other.test")
    new.collect("discourse", server.url)
    assert not any("Api-Key" in asked.headers for asked in server.asked)
    monkeypatch.setenv("DISCOURSE_HOST", server.url)
    new.collect("discourse", server.url)
    assert (server.asked[-1].headers["Api-Key"], server.asked[-1].headers["Api-Username"]) == ("s3cret", "system")
    assert "s3cret" not in stored(new.path) + stored(new.key_file.parent)


@pytest.mark.parametrize(
    ("route", "reply", "message"),
    [
        ("/latest.json", Reply(status=403), "DISCOURSE_API_KEY"),
        ("/latest.json", Reply("<html>Another program</html>"), "not whole JSON"),
        ("/latest.json", Reply({"topic_list": 7}), "not what Discourse should give"),
        ("/latest.json", redirect("/latest.json?per_page=100"), "redirect loop"),
        ("/robots.txt", Reply("User-agent: *\nDisallow: /"), "robots.txt"),
    ],
)
def test_a_site_that_gives_nothing_is_an_error(server, new, route, reply, message):
    server.routes[route] = reply
    with pytest.raises(pp.PeerpulseError, match=message):
        new.collect("discourse", server.url)


def test_the_command_ends_with_a_failing_status_if_the_result_is_partial(server, new, command):
    Forum(server, {5: 3, 4: 3})
    line = ("collect", "discourse", server.url, "--study", new.path, "--delay", 0)
    assert "partial. It stopped at the limit of 2 posts" in command(*line, "--limit", 2, fails=True)
    assert "6 posts added" in command(*line)
