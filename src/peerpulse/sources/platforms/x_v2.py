"""X's API v2: pages, stream events, and posts that twarc has flattened. A page's `includes` are context only."""

from typing import Any

from peerpulse.sources.platforms.post import Context, Platform, Post, Record, dig, own_id
from peerpulse.sources.platforms.x_text import Words, language, reposted, words

_OWN_FIELDS = {"edit_history_tweet_ids", "edit_history_post_ids", "public_metrics", "referenced_tweets", "__twarc"}
_OWN_FIELDS |= {"referenced_posts", "reply_settings", "note_tweet", "note_post"}


def _matches(record: Record) -> bool:
    if "text" in record:
        return "id" in record and not _OWN_FIELDS.isdisjoint(record)
    data = record.get("data")
    first = data[0] if type(data) is list and data else data
    if type(first) is not dict or "text" not in first:
        return False
    paged = dig(record, "meta", "result_count") is not None or "includes" in record or "matching_rules" in record
    return "id" in first and (paged or _matches(first))


def _read(record: Record, context: Context) -> list[Any]:
    if "text" in record:
        return [read_post(record, context)]
    includes = record.get("includes") or {}
    context.users = {user["id"]: user for user in includes.get("users") or ()}
    context.included = {post["id"]: post for post in includes.get("tweets") or includes.get("posts") or ()}
    data = record["data"] if type(record["data"]) is list else [record["data"]]
    # With no fields asked for, a post has only an id and a text, and must still be known for one.
    return [{"public_metrics": None} | post if type(post) is dict else post for post in data]


def read_post(post: Record, context: Context) -> Post:
    references = {
        reference["type"]: context.included.get(reference["id"], reference)
        for reference in post.get("referenced_tweets") or post.get("referenced_posts") or ()
    }
    original, quoted = references.get("retweeted") or references.get("reposted"), references.get("quoted")
    said = _words(post)
    if original and "text" in original:
        named = said.text[4:].partition(":")[0] if said.text.startswith("RT @") else None
        said = reposted(_words(original), named or _user(original, context).get("username"))
    user = _user(post, context)
    return Post(
        own_id("x:", post["id"]),
        said.text,
        user.get("username") or post.get("username") or post.get("author_id"),
        post.get("created_at"),
        thread_id=own_id("x:", post.get("conversation_id")),
        parent_id=own_id("x:", dig(references, "replied_to", "id")),
        quoted=_words(quoted).text if quoted and "text" in quoted else None,
        is_repost=bool(original),
        links=said.links,
        final=True,
        platform="X",
        language=language(post.get("lang")),
        display_name=user.get("name"),
        score=dig(post, "public_metrics", "like_count"),
    )


def _user(post: Record, context: Context) -> Record:
    return post.get("author") or context.users.get(post.get("author_id", ""), {})


def _words(post: Record) -> Words:
    note = post.get("note_tweet") or post.get("note_post") or {}
    urls = [*(dig(post, "entities", "urls") or ()), *(dig(note, "entities", "urls") or ())]
    return words(note.get("text") or post["text"] or "", urls)


PLATFORM = Platform("X API v2", _matches, _read)
