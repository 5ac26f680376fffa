"""Discourse: topics, further pages of their posts, and single posts. A list of topics holds no posts."""

from typing import Any

from peerpulse.sources.platforms.html_text import rendered
from peerpulse.sources.platforms.post import Context, Entry, Platform, Post, Record, dig, own_id
from peerpulse.sources.table import Note, Reason

_SMALL_ACTION, _WHISPER = 3, 4  # values of post_type: "closed this topic", and a note among the staff


def _matches(record: Record) -> bool:
    return "post_stream" in record or "topic_list" in record or ("cooked" in record and "topic_id" in record)


def _read(record: Record, context: Context) -> list[Any]:
    if "cooked" in record:
        return [_post(record, context)]
    if "topic_list" in record:
        return [Note.CONTEXT]
    if "title" in record:
        context.threads[str(record["id"])] = {name: record.get(name) for name in ("title", "category_id", "archetype")}
    return [record["post_stream"]["posts"]]


def _post(post: Record, context: Context) -> Entry:
    topic = context.threads.get(str(post["topic_id"]), {})
    prefix = f"discourse:{context.site}/" if context.site else "discourse:"
    own, thread = own_id(prefix, post["id"]), own_id(prefix + "topic-", post["topic_id"])
    if position := int(post.get("post_number") or 0):
        context.positions[thread, position] = own
    if post.get("post_type") == _SMALL_ACTION:
        return Note.CONTEXT
    if post.get("post_type") == _WHISPER or topic.get("archetype") == "private_message":
        return Reason.PRIVATE
    if post.get("user_deleted") or post.get("deleted_at") or post.get("hidden"):
        return Reason.DELETED
    # A reply names its parent by position. If that post was not read, the position stands in for its id.
    answers = int(post.get("reply_to_post_number") or 0)
    parent = answers and context.positions.get((thread, answers), f"{thread}/{answers}")
    said = rendered(post["cooked"] or "")
    category = post.get("category_id") or topic.get("category_id")
    return Post(
        own,
        said.text,
        post.get("username"),
        post.get("created_at"),
        thread_id=thread,
        parent_id=parent or None,
        title=(topic.get("title") or post.get("topic_title")) if position == 1 else None,
        quoted=said.quoted,
        links=said.links,
        final=True,
        platform="Discourse",
        community=context.community or (category and f"category {category}"),
        display_name=post.get("name") or post.get("display_username"),
        score=next((dig(each, "count") for each in post.get("actions_summary") or () if dig(each, "id") == 2), None),
        position=position or None,
        is_bot=int(post.get("user_id") or 0) < 0,  # the system's own accounts
        is_moderator=bool(post.get("moderator") or post.get("admin") or post.get("staff")),
    )


PLATFORM = Platform("Discourse", _matches, _read)
