"""Finding the platforms' records in a JSON value, however it wraps them."""

from collections.abc import Iterator
from typing import Any

from peerpulse.sources.platforms import activitypub, bluesky, convokit, discourse, mastodon, reddit, x_v1, x_v2
from peerpulse.sources.platforms.post import Context, Entry, Platform, Post
from peerpulse.sources.table import Note, Reason

PLATFORMS = (
    x_v1.WEB,
    x_v1.PLATFORM,
    x_v2.PLATFORM,
    reddit.PLATFORM,
    bluesky.PLATFORM,
    bluesky.JETSTREAM,
    mastodon.PLATFORM,
    activitypub.PLATFORM,
    discourse.PLATFORM,
    convokit.PLATFORM,
)
_BODIES = ("text", "full_text", "body", "selftext", "content", "cooked")
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError)


def platform_of(value: Any) -> Platform | None:
    """The platform of the first record in a value. A post of unknown shape is not searched for one."""
    stack = [value]
    while stack:
        item = stack.pop()
        if type(item) is list:
            stack += reversed(item[:20])
        elif type(item) is dict:
            if found := next((platform for platform in PLATFORMS if platform.matches(item)), None):
                return found
            if not _has_body(item):
                stack += reversed(item.values())
    return None


def entries(value: Any, platform: Platform, context: Context) -> Iterator[Entry]:
    """The posts in a value, in order. A value with none gives one entry that says why."""
    stack, found = [value], False
    while stack:
        item = stack.pop()
        kind = type(item)
        if kind is dict:
            if platform.matches(item):
                try:
                    stack += reversed(list(platform.read(item, context)))
                except _MALFORMED:
                    stack.append(Reason.MALFORMED)
            elif _has_body(item):
                stack.append(Reason.MALFORMED)
            else:
                stack += reversed(item.values())
        elif kind is list:
            stack += reversed(item)
        elif kind is Post or kind is Note or kind is Reason:
            found = True
            yield item
    if not found:
        yield Note.CONTEXT if type(value) in (dict, list) else Reason.JSON


def _has_body(record: dict[str, Any]) -> bool:
    return any(type(record.get(name)) is str for name in _BODIES)
