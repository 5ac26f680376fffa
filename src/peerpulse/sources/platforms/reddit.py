"""Reddit: the records of Pushshift and Arctic Shift dumps, which the API's listings wrap as `{kind, data}`."""

import re
from typing import Any

from peerpulse.sources.platforms.post import Context, Platform, Post, Record, own_id, unescaped
from peerpulse.sources.table import Note

_WITHIN_REDDIT = re.compile(r"/|https?://(?:[a-z-]+\.)?(?:reddit\.com|redd\.it|redditmedia\.com)/")
_OTHER_KINDS = ("t2", "t4", "t5", "t6", "more")  # accounts, private messages, subreddits, awards, unloaded replies


def _matches(record: Record) -> bool:
    if "subreddit" in record and "created_utc" in record and "id" in record:
        return "body" in record or "title" in record
    return record.get("kind") in _OTHER_KINDS and "data" in record


def _read(record: Record, context: Context) -> list[Any]:
    get = record.get
    if "subreddit" not in record:
        return [Note.MORE if get("kind") == "more" else Note.CONTEXT]
    links: tuple[str, ...] = ()
    # Comments and submissions are numbered apart, so an id keeps the mark of its kind.
    if "body" in record:
        own, title, text = _full_name("t1_", record["id"]), None, record["body"]
        thread, parent = _full_name("t3_", get("link_id")), get("parent_id")
        if type(parent) is int:  # some dumps of 2023 have the base-36 id as a number
            parent = _base36(parent)
        parent = _full_name("t3_" if thread == f"reddit:t3_{parent}" else "t1_", parent)
    else:
        own = thread = _full_name("t3_", record["id"])
        title, text, parent = unescaped(record["title"] or ""), get("selftext"), None
        if (url := get("url")) and not _WITHIN_REDDIT.match(url):
            links = (unescaped(url),)
    post = Post(
        own,
        text and unescaped(text),
        get("author"),
        record["created_utc"],
        thread,
        parent,
        title,
        is_repost=bool(get("crosspost_parent")),
        links=links,
        platform="Reddit",
        community=community(record["subreddit"]),
        score=get("score"),
        is_moderator=get("distinguished") in ("moderator", "admin"),
    )
    return [post, replies] if (replies := get("replies")) else [post]


def community(subreddit: str | None) -> str | None:
    """A member's own page is the subreddit `u_NAME`. Spelt as a mention, it gets the member's pseudonym."""
    return "u/" + subreddit[2:] if subreddit and subreddit.startswith("u_") else subreddit


def _full_name(kind: str, value: Any) -> str | None:
    return "reddit:" + value if type(value) is str and value[2:3] == "_" else own_id("reddit:" + kind, value)


def _base36(number: int) -> str:
    digits = ""
    while number > 0:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits


PLATFORM = Platform("Reddit", _matches, _read)
