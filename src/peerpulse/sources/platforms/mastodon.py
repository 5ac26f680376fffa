"""Statuses from Mastodon's API."""

from urllib.parse import urlsplit

from peerpulse.sources.platforms.html_text import rendered
from peerpulse.sources.platforms.post import Context, Platform, Post, Record, dig, own_id
from peerpulse.sources.table import Reason


def _matches(record: Record) -> bool:
    return "content" in record and "id" in record and dig(record, "account", "acct") is not None


def _read(status: Record, context: Context) -> list[Post | Reason]:
    if status.get("visibility") == "direct":
        return [Reason.PRIVATE]
    account, shown = status["account"], status.get("reblog") or status
    said = rendered(shown["content"] or "")
    quote = dig(shown, "quote", "quoted_status", "content")
    parent = own_id("mastodon:", status.get("in_reply_to_id"))
    post = Post(
        own_id("mastodon:", status["id"]),
        said.text,
        _address(account),
        status.get("created_at"),
        thread_id=None if parent else own_id("mastodon:", status["id"]),
        parent_id=parent,
        title=shown.get("spoiler_text"),
        quoted=rendered(quote).text if quote else said.quoted,
        is_repost=shown is not status,
        links=[link for link in said.links if link not in _own_addresses(shown)],
        final=True,
        platform="Mastodon",
        language=shown.get("language"),
        display_name=account.get("display_name"),
        score=shown.get("favourites_count"),
        is_bot=account.get("bot"),
    )
    return [post]


def _address(account: Record) -> str:
    """The server is the profile's, as it is in a mention. `acct` has none for local accounts."""
    host = urlsplit(account.get("url") or "").hostname
    return f"{account['acct'].partition('@')[0]}@{host}" if host else account["acct"]


def _own_addresses(status: Record) -> set[str]:
    media = status.get("media_attachments") or ()
    return {each.get(name) for each in media for name in ("url", "text_url", "remote_url")}


PLATFORM = Platform("Mastodon", _matches, _read)
