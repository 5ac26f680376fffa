"""The text and links of a post on X, alike in all its formats."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from peerpulse.sources.platforms.post import Record, unescaped

SHORT_LINK = re.compile(r"https?://t\.co/[A-Za-z0-9]+")
_WITHIN_X = re.compile(r"https?://(?:[a-z]+\.)?(?:twitter|x|twimg)\.com/")


class Words(NamedTuple):
    text: str
    links: list[str]


def words(text: str, urls: Iterable[Record] | None) -> Words:
    """Short links become their targets. Those to a photo or another post go, unless they are all that there is."""
    targets = {
        url["url"]: url.get("unwound_url") or (url.get("unwound") or {}).get("url") or url.get("expanded_url")
        for url in urls or ()
        if "url" in url
    }
    links = []

    def expand(match: re.Match[str]) -> str:
        target = targets.get(match[0]) or match[0]
        if _WITHIN_X.match(target):
            return ""
        links.append(target)
        return target

    text = unescaped(text)
    expanded = SHORT_LINK.sub(expand, text).strip()
    # Older posts hold addresses that were never shortened.
    links += [target or url for url, target in targets.items() if not SHORT_LINK.match(url)]
    return Words(expanded or text, [link for link in links if not _WITHIN_X.match(link)])


def reposted(original: Words, author: str | None) -> Words:
    """A repost's own text is cut at 140 characters, so it is made again from the original's."""
    return Words(f"RT @{author}: {original.text}", original.links) if author else original


def language(code: str | None) -> str | None:
    """`und`, `zxx` and X's private `q..` codes say that there is none."""
    return None if code is None or code in ("und", "zxx") or re.fullmatch("q[a-t][a-z]", code) else code
