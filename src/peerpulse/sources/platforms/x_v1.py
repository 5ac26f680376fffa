"""X's API v1.1, whose shape also serves personal archives and, wrapped, the web app that Zeeschuimer records."""

from datetime import datetime

from peerpulse.sources.platforms.post import Context, Platform, Post, Record, dig, own_id
from peerpulse.sources.platforms.x_text import Words, language, reposted, words


def _matches(record: Record) -> bool:
    return (
        "id_str" in record
        and ("full_text" in record or "text" in record)
        and ("entities" in record or dig(record, "user", "screen_name") is not None)
    )


def _read(tweet: Record, context: Context) -> list[Post]:
    user = tweet.get("user") or context.owner
    original, quoted = tweet.get("retweeted_status"), tweet.get("quoted_status")
    said = reposted(_words(original), dig(original, "user", "screen_name")) if original else _words(tweet)
    if context.long_texts and not original:
        said = _long_text(tweet, context) or said
    parent = tweet.get("in_reply_to_status_id_str") or tweet.get("in_reply_to_status_id")
    post = Post(
        own_id("x:", tweet["id_str"] or tweet["id"]),
        said.text,
        user.get("screen_name") or user.get("id_str") or tweet.get("user_id_str"),
        tweet.get("created_at"),
        thread_id=own_id("x:", tweet.get("conversation_id_str") or (None if parent else tweet["id_str"])),
        parent_id=own_id("x:", parent),
        quoted=_words(quoted).text if quoted else None,
        is_repost=bool(original),
        links=said.links,
        final=True,
        platform="X",
        language=language(tweet.get("lang")),
        display_name=user.get("name"),
        score=tweet.get("favorite_count"),
    )
    return [post]


def _words(tweet: Record) -> Words:
    whole = tweet.get("extended_tweet") or tweet
    urls = [*(dig(whole, "entities", "urls") or ()), *(dig(whole, "entities", "media") or ())]
    return words(whole.get("full_text") or whole.get("text") or "", urls)


def _long_text(tweet: Record, context: Context) -> Words | None:
    """An archive keeps the whole of a long post in another file, tied to it only by its time."""
    second = datetime.strptime(tweet["created_at"], "%a %b %d %H:%M:%S %z %Y").isoformat()[:19]
    note = context.long_texts.get(second)
    # The posts of a thread can share a second, and only the post has the names that it replies to.
    if not note or note["text"][:15] not in _words(tweet).text:
        return None
    urls = [{"url": url["shortUrl"], "expanded_url": url["expandedUrl"]} for url in note.get("urls") or ()]
    return words(note["text"], urls)


def _from_web(result: Record | None, depth: int = 0) -> Record | None:
    """A post of the web app in v1.1's shape. None if it was deleted or withheld."""
    result = dig(result, "tweet") or result
    if not result or "legacy" not in result or depth > 1:
        return None
    tweet, user = result["legacy"], dig(result, "core", "user_results", "result")
    note = dig(result, "note_tweet", "note_tweet_results", "result")
    return tweet | {
        "id_str": result.get("rest_id") or tweet["id_str"],
        "user": (dig(user, "legacy") or {}) | (dig(user, "core") or {}) or result.get("user"),
        "extended_tweet": note and {"text": note["text"], "entities": note.get("entity_set")},
        "retweeted_status": _from_web(dig(tweet, "retweeted_status_result", "result"), depth + 1),
        "quoted_status": _from_web(dig(result, "quoted_status_result", "result"), depth + 1),
    }


def _read_web(result: Record, context: Context) -> list[Post]:
    return _read(_from_web(result) or {}, context)


PLATFORM = Platform("X API v1.1", _matches, _read)
WEB = Platform("X (Zeeschuimer)", lambda record: dig(record, "legacy", "full_text") is not None, _read_web)
