"""A Mastodon outbox: the ActivityPub activities of one account, from its archive or its server."""

import re

from peerpulse.sources.platforms.html_text import fediverse_account, rendered
from peerpulse.sources.platforms.post import Context, Platform, Post, Record, dig
from peerpulse.sources.table import Note, Reason

_STATUS = re.compile(r"https?://[^/]+/(?:(?:ap/)?users/[^/]+/statuses|@[^/]+)/(\d+)")


def _matches(record: Record) -> bool:
    return "type" in record and "id" in record and (("actor" in record and "object" in record) or _is_note(record))


def _is_note(record: Record) -> bool:
    return "attributedTo" in record and "content" in record


def _read(activity: Record, context: Context) -> list[Post | Note | Reason]:
    note = activity.get("object", activity)
    # A boost holds only the address of what was boosted.
    if type(note) is not dict or not _is_note(note) or (note is not activity and activity["type"] != "Create"):
        return [Note.CONTEXT]
    audience = str([note.get("to"), note.get("cc")])
    if note.get("to") and "Public" not in audience and "/followers" not in audience:
        return [Reason.PRIVATE]
    said, parent = rendered(note["content"] or ""), _id(note.get("inReplyTo"))
    # Newer servers number their accounts in `attributedTo`, but still name them in a post's web address.
    named = re.match(r"https?://[^/]+/@[^/]+", str(note.get("url")))
    post = Post(
        _id(note["id"]),
        said.text,
        fediverse_account(named[0] if named else note["attributedTo"]),
        note.get("published"),
        thread_id=None if parent else _id(note["id"]),
        parent_id=parent,
        title=note.get("summary"),
        quoted=said.quoted,
        links=said.links,
        final=True,
        platform="Mastodon",
        language=next(iter(note.get("contentMap") or ()), None),
        score=dig(note, "likes", "totalItems"),
    )
    return [post]


def _id(address: str | None) -> str | None:
    """The number that the API of the post's own server gives it, or else the whole address."""
    if not address:
        return None
    status = _STATUS.fullmatch(address)
    return "mastodon:" + (status[1] if status else address)


PLATFORM = Platform("Mastodon outbox", _matches, _read)
