"""A page as a tree, and the few ways in which it is searched."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

from cssselect import HTMLTranslator
from lxml import etree

from peerpulse.errors import PeerpulseError

Element: TypeAlias = Any  # lxml ships no types

PAGE_CHARS = 64_000_000
ELEMENTS = 200_000  # a page of 100 posts has about 15,000
BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "body", "center", "dd", "div", "dl", "dt", "fieldset", "footer"}
    | {"form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "li", "main", "nav", "ol", "p", "pre", "section"}
    | {"table", "tbody", "td", "th", "tr", "ul"}
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class Cut(NamedTuple):
    """Where one post is."""

    frame: list[Element]  # neighbours that hold the body and what is said about it
    body: Element
    author: Element | None = None
    time: Element | None = None


def parse(html: str) -> Element:
    if len(html) > PAGE_CHARS:
        raise PeerpulseError(f"the page is over the limit of {PAGE_CHARS:,} characters. Save fewer posts to a page.")
    # libxml2 ignores what follows these end tags, and browsers do not.
    html = re.sub(r"(?i)</(?:body|html)\s*>", "", html)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(html.encode(errors="replace") + b"<p>", parser)
    if root is None:
        return etree.Element("html")
    if root.xpath("count(//*)") > ELEMENTS:
        raise PeerpulseError(f"the page is over the limit of {ELEMENTS:,} elements. Save fewer posts to a page.")
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise PeerpulseError("the page's elements are nested too deeply to be read. Save it again from a browser.")
    return root


def strip_unseen(root: Element) -> None:
    etree.strip_elements(root, "script", "style", "svg", "select", "textarea", "template", "iframe", with_tail=False)


@cache
def _compiled(selector: str) -> etree.XPath:
    return etree.XPath(HTMLTranslator().css_to_xpath(selector, prefix="descendant::"))


def select(element: Element, selector: str) -> list[Element]:
    """The descendants that match a CSS selector."""
    return _compiled(selector)(element) if selector else []


def first(element: Element, selectors: str) -> Element | None:
    """The first match of the first selector to have one. `|` separates them."""
    return next((found[0] for selector in selectors.split("|") if (found := select(element, selector.strip()))), None)


def text_of(element: Element) -> str:
    return " ".join(" ".join(element.itertext()).split())


def names(element: Element) -> str:
    """The words of an element's class, id and itemprop, each between spaces: ` post author `."""
    return _words(element.get("class"), element.get("id"), element.get("itemprop"))


@lru_cache(maxsize=8192)
def _words(*values: str | None) -> str:
    return f" {' '.join(_WORD.findall(' '.join(filter(None, values)))).lower()} "


def outermost(elements: Iterable[Element]) -> list[Element]:
    chosen = dict.fromkeys(elements)
    return [element for element in chosen if not any(above in chosen for above in element.iterancestors())]


def walk(tops: Iterable[Element], skip: Any) -> Iterator[Element | str]:
    """Elements and texts in reading order, without the elements that `skip` is true of. A block ends in a newline."""
    stack: list[Element | str] = list(tops)[::-1]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
        elif skip(item):
            yield "\n"
        else:
            yield item
            if item.tag in BLOCKS or item.tag == "br":
                stack.append("\n")
            for child in reversed(item):
                stack += (tail, child) if (tail := child.tail) and not tail.isspace() else (child,)
            if (text := item.text) and not text.isspace():
                stack.append(text)


def empty(element: Element) -> None:
    """Takes an element out of the text, and leaves what follows it."""
    element.clear(keep_tail=True)
