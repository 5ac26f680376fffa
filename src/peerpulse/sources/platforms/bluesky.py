"""Bluesky: feeds, searches and threads from the API, a repository's records, and Jetstream events."""

from datetime import UTC, datetime
from typing import Any

from peerpulse.sources.platforms.post import Context, Platform, Post, Record, dig
from peerpulse.sources.table import Note

_POST = "app.bsky.feed.post"


def _is_post(record: Any) -> bool:
    uri = dig(record, "uri")
    return type(uri) is str and uri.startswith("at://") and f"/{_POST}/" in uri


def _matches(record: Record) -> bool:
    return _is_post(record.get("post")) or (("record" in record or "value" in record) and _is_post(record))


def _read(item: Record, context: Context) -> list[Any]:
    view = item.get("post") or item
    author, record = view.get("author") or {}, view.get("record") or view["value"]
    handle = None if author.get("handle") == "handle.invalid" else author.get("handle")
    embedded = dig(view, "embed", "record", "record") or dig(view, "embed", "record")
    post = _post(view["uri"], record, handle, _moment(view.get("indexedAt")))._replace(
        quoted=dig(embedded, "value", "text"),
        is_repost=dig(item, "reason", "$type") == "app.bsky.feed.defs#reasonRepost",
        display_name=author.get("displayName"),
        score=view.get("likeCount"),
        is_bot=any(label.get("val") == "bot" for label in author.get("labels") or ()),
    )
    # A thread's `parent` and `replies` are its posts. A feed's `reply` is only context.
    return [item.get("parent"), post, item.get("replies")]


def _is_event(record: Record) -> bool:
    return "did" in record and "time_us" in record


def _read_event(event: Record, context: Context) -> list[Post | Note]:
    commit = event.get("commit") or {}
    if commit.get("collection") != _POST:
        return [Note.CONTEXT]
    if commit.get("operation") == "delete":
        return [Note.DELETION]
    seen = datetime.fromtimestamp(float(event["time_us"]) / 1e6, UTC)
    return [_post(f"at://{event['did']}/{_POST}/{commit['rkey']}", commit["record"], None, seen)]


def _post(uri: str, record: Record, handle: str | None, seen: datetime | None) -> Post:
    text, links = _words(record, by_did=handle is None)
    card = dig(record, "embed", "external", "uri") or dig(record, "embed", "media", "external", "uri")
    # The author's device sets createdAt, and it can lie in the future.
    times = [time for time in (_moment(record.get("createdAt")), seen) if time and time.year > 1970]
    return Post(
        _id(uri),
        text or card,
        handle or uri.split("/")[2],
        min(times).isoformat() if times else None,
        thread_id=_id(dig(record, "reply", "root", "uri") or uri),
        parent_id=_id(dig(record, "reply", "parent", "uri")),
        links=[link for link in (*links, card) if link and not link.startswith("https://bsky.app/")],
        final=True,
        platform="Bluesky",
        language=(record.get("langs") or [None])[0],
    )


def _words(record: Record, by_did: bool) -> tuple[str, list[str]]:
    """The text with its shortened links in full. Where authors are known only by DID, mentions are spelt so too."""
    data = (record.get("text") or "").encode(errors="replace")  # facets count UTF-8 bytes
    pieces, links, end = [], [], 0
    for facet in sorted(record.get("facets") or (), key=_span):
        start, stop = _span(facet)
        feature = (facet.get("features") or [{}])[0]
        link, did = feature.get("uri"), feature.get("did")
        if link:
            links.append(link)
        if not end <= start < stop <= len(data):
            continue
        shown = data[start:stop].decode(errors="replace")
        if link and shown.removesuffix("...").removesuffix("…") in link and "." in shown:
            shown = link
        elif did and by_did:
            shown = "@" + did
        pieces += [data[end:start].decode(errors="replace"), shown]
        end = stop
    return "".join([*pieces, data[end:].decode(errors="replace")]), links


def _span(facet: Record) -> tuple[int, int]:
    return int(dig(facet, "index", "byteStart") or 0), int(dig(facet, "index", "byteEnd") or 0)


def _id(uri: str | None) -> str | None:
    """A record's key is unique only within its account."""
    return uri and "bluesky:" + uri.removeprefix("at://").replace(f"/{_POST}/", "/")


def _moment(text: str | None) -> datetime | None:
    try:
        time = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


PLATFORM = Platform("Bluesky API", _matches, _read)
JETSTREAM = Platform("Bluesky Jetstream", _is_event, _read_event)
