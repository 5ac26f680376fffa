"""A post that a platform has rendered as HTML: its own words, what it quotes, and the links to follow."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from lxml import etree

_BLOCKS = {"p", "div", "ul", "ol", "pre", "blockquote", "aside", "table", "h1", "h2", "h3", "h4", "h5", "h6", "hr"}
_LINES = {"br", "li", "tr"}
# Discourse's previews of links, captions of images and headings of quotes; Mastodon's "RE: address" before a quote.
_FURNITURE = {"onebox-body", "source", "meta", "title", "quote-inline", "poll-info"}
_NOT_LINKS = {"hashtag", "hashtag-cooked", "lightbox", "attachment", "anchor", "mention-group"}


class Rendered(NamedTuple):
    text: str
    quoted: str | None
    links: list[str]


def rendered(html: str) -> Rendered:
    parser = etree.HTMLParser(target=_Reader(), encoding="utf-8")
    parser.feed(b"<div>" + html.encode(errors="replace"))
    return parser.close()


def fediverse_account(address: str) -> str:
    """`sam@example.org` for a profile's address, however the server spells it."""
    parts = urlsplit(address)
    name = parts.path.rstrip("/").rpartition("/")[2].lstrip("@")
    return name if "@" in name else f"{name}@{parts.hostname}"


class _Reader:
    """An lxml parser target."""

    def __init__(self) -> None:
        self._own: list[str] = []
        self._quoted: list[str] = []
        self._links: list[str] = []
        self._pictures: list[str] = []
        self._open: list[list[str] | None] = [self._own]  # where each open element's text goes

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        into, classes = self._open[-1], set(attributes.get("class", "").split())
        address = attributes.get("data-onebox-src") or attributes.get("href", "")
        self.data("\n\n" if tag in _BLOCKS else "\n" if tag in _LINES else " " if tag in ("td", "th") else "", True)
        if tag in ("script", "style", "svg") or classes & _FURNITURE:
            into = None
        elif tag == "blockquote" and into is not None:
            into = self._quoted
        elif tag == "img":
            if "emoji" in classes:
                self.data(attributes.get("alt", ""))
            elif into is self._own:
                self._pictures.append(attributes.get("alt") or "image")
        elif (
            address.startswith(("http://", "https://")) and not classes & _NOT_LINKS and attributes.get("rel") != "tag"
        ):
            if "mention" in classes:
                # The text shows "@sam" without the server, and many servers have a Sam.
                self.data("@" + fediverse_account(address))
                into = None
            elif into is self._own:
                self._links.append(address)
                if "data-onebox-src" in attributes:
                    self.data(address)
                    into = None
        self._open.append(into)

    def end(self, tag: str) -> None:
        if len(self._open) > 1:
            self._open.pop()
        if tag in _BLOCKS:
            self.data("\n\n", True)

    def data(self, text: str, layout: bool = False) -> None:
        if (into := self._open[-1]) is not None:
            into.append(text if layout else text.replace("\n", " "))

    def close(self) -> Rendered:
        own, quoted = _joined(self._own), _joined(self._quoted)
        if not own:  # a post that only quotes, or only shows a picture, is still a post
            own, quoted = quoted or " ".join(self._pictures), ""
        return Rendered(own, quoted or None, self._links)


def _joined(pieces: list[str]) -> str:
    lines = (" ".join(line.split()) for line in "".join(pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
