"""Posts that a page marks with schema.org's vocabulary, as microdata or as JSON-LD."""

import html
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson
from lxml import etree

from peerpulse.sources.forums.tree import Cut, Element, parse, select

_KINDS = {"DiscussionForumPosting", "SocialMediaPosting", "Question", "Answer", "Comment"}
_BODY, _AUTHOR, _TIME = ("text", "articleBody", "commentText"), ("author", "creator"), ("datePublished", "dateCreated")


def microdata_cuts(root: Element) -> list[Cut]:
    items: dict[Element, dict[str, Element]] = {}
    for element in select(root, "[itemprop]"):
        scope = next((above for above in element.iterancestors() if above.get("itemscope") is not None), None)
        for name in element.get("itemprop").split() if scope is not None else ():
            items.setdefault(scope, {}).setdefault(name, element)
    cuts = []
    for scope, properties in items.items():
        body, author, time = (_property(properties, choices) for choices in (_BODY, _AUTHOR, _TIME))
        if _kind(scope.get("itemtype", "")) in _KINDS and body is not None and body.tag != "meta":
            cuts.append(Cut([scope], body, items.get(author, {}).get("name", author), time))
    return cuts


def json_ld_cuts(root: Element) -> list[Cut]:
    """Each post as a small tree of its own, so that it is read like any other."""
    cuts: list[Cut] = []
    for script in select(root, "script[type='application/ld+json']"):
        with suppress(orjson.JSONDecodeError):
            cuts += map(_cut, _posts(orjson.loads(script.text or "")))
    return cuts


def _posts(value: Any) -> Iterator[dict[str, Any]]:
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, list):
            stack += reversed(item)
        elif isinstance(item, dict):
            if _kind(_word(item.get("@type"))) in _KINDS and _word(_property(item, _BODY)):
                yield item
            stack += reversed(item.values())


def _cut(post: dict[str, Any]) -> Cut:
    text = _word(_property(post, _BODY))
    author, time = (html.escape(_word(_property(post, choices))) for choices in (_AUTHOR, _TIME))
    markup = text if "</" in text or "<br" in text else html.escape(html.unescape(text)).replace("\n", "<br>")
    frame = parse(f"<div><b>{author}</b><time datetime='{time}'></time></div>").find("body/div")
    body = etree.SubElement(frame, "div")
    body.extend(parse(f"<div>{markup}</div>").find("body"))
    return Cut([frame], body, frame[0], frame[1])


def _property(item: dict[str, Any], choices: tuple[str, ...]) -> Any:
    return next((item[name] for name in choices if name in item), None)


def _kind(address: str) -> str:
    return address.strip().rpartition("/")[2]


def _word(value: Any) -> str:
    """A property may be given as text, as a thing with a name, or as a list of either."""
    value = value[0] if isinstance(value, list) and value else value
    value = value.get("name") if isinstance(value, dict) else value
    return value if isinstance(value, str) else ""
