"""A post's body: the author's words, apart from quotes, the signature and what the forum adds."""

import re
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from urllib.parse import urljoin, urlsplit

from lxml import etree

from peerpulse.sources.forums.byline import EDITED, PROFILE, SIGNATURE
from peerpulse.sources.forums.tree import Element, empty, names, text_of
from peerpulse.sources.platforms.html_text import Rendered, rendered

QUOTE = re.compile(r" (?:\w*quote|quoted|quote(?:main|content|box|text)|zitat|citation|cita|citazione|cytat) ")
_HEADING = re.compile(r" (?:attribution|postedby|quote ?(?:header|title|top|author|head|box title)|quote citation) ")
_TITLE = re.compile(r" (?:title|head|header|author) ")
_ADDED = re.compile(
    r" (?:quote expand|expand link|quote controls|attachments?|attachbox|attached files|revision log|sr only"
    r"|adsbygoogle|advert\w*|unfurl snippet) "
)
_WROTE = re.compile(
    r"(?i)^(?:quote|zitat|citation|citazione|cita|citaat|cytat|citat|цитата|originally posted|envoyé par)\b.{0,90}$"
    r"|^.{0,90}\b(?:wrote|said|says|schrieb|geschrieben|a écrit|escribió|ha scritto|escreveu|schreef|skrev|napisał\S*"
    r"|pisze|писал\S*)\b[^:]{0,40}(?::\d\d[^:]{0,12})?:.{0,40}$"
)
_EDIT_NOTE = re.compile(
    r"(?im)^\W{0,3}(?:last edited|edited by|this post (?:has been|was) edited|zuletzt (?:bearbeitet|geändert)"
    r"|geändert von|dernière (?:modification|édition)|última edición|ultima modifica|laatst bewerkt)\b.*\d\d.*$"
)
_SIGNATURE_RULE = re.compile(r"(?m)^(?:_{17,18}|--)$")  # phpBB 2's, vBulletin 3's and e-mail's
_SIGNATURE_CHARS = 600
_SMILEY = re.compile(r"(?i)smil|emoji|emoticon")


def read_body(body: Element, address: str) -> Rendered:
    """`address` is what the page's relative links start from."""
    body = deepcopy(body)
    stack = list(body)
    while stack:
        element = stack.pop()
        words = names(element)
        caption = words == " meta " and element.getparent().tag == "a"  # Discourse's, under a picture
        if caption or element.tag == "button" or _is_added(words) or _is_edit_note(element, words):
            empty(element)
        elif element.tag == "blockquote" or "quote" in element.tag or QUOTE.search(words) or _is_boxed_quote(element):
            _mark_quote(element)
        elif element.tag == "a":
            _mark_link(element, address)
        elif element.tag == "img" and _SMILEY.search(words + element.get("src", "")):
            # "Smile" describes the picture, whereas ":)" is what the author typed.
            element.set("class", "" if element.get("alt", "")[:1].isalpha() else "emoji")
            continue
        element.attrib.pop("class", None)
        stack += element
    body.tag = "div"
    body.attrib.clear()
    said = rendered(etree.tostring(body, encoding="unicode", method="html", with_tail=False))
    text = said.text
    rule = _SIGNATURE_RULE.search(text, max(1, len(text) - _SIGNATURE_CHARS))
    signature, text = (text[rule.start() :], text[: rule.start()]) if rule else ("", text)
    links = [link for link in said.links if link not in signature]
    return Rendered(_EDIT_NOTE.sub("", text).strip(), said.quoted, links)


@lru_cache(maxsize=4096)
def _is_added(words: str) -> bool:
    return any(kind.search(words) for kind in (SIGNATURE, _ADDED, _HEADING))


def _is_edit_note(element: Element, words: str) -> bool:
    """Such a class may also be on the whole text of a post that was edited."""
    return bool(EDITED.search(words)) and len(text_of(element)) < 200


def _is_boxed_quote(element: Element) -> bool:
    """vBulletin 3 names nothing: its quote is a small "Quote:" above a table."""
    if element.tag != "div" or len(element) != 2 or element[1].tag not in ("table", "div"):
        return False
    label = (element[0].text or "").strip()
    return label.endswith(":") and " " not in label and bool(_WROTE.match(label))


def _mark_quote(quote: Element) -> None:
    """Also removes "Sam wrote:", before the quote or at its start, since it names a member."""
    cell, quote.tag = quote.tag == "td", "blockquote"
    # phpBB 2 puts the heading in the row above.
    before = quote.getparent().getprevious() if cell and quote.getprevious() is None else quote.getprevious()
    if before is not None and before.tag != "blockquote" and not (before.tail or "").strip():
        label = text_of(before)
        if label.endswith(":") and _WROTE.match(label):
            empty(before)
    # "Quote:" may come first, and then the name.
    for _ in range(2):
        if (heading := _heading(quote)) is not None:
            empty(heading)


def _heading(quote: Element) -> Element | None:
    opening, size = quote, len(text_of(quote))
    while not (opening.text or "").strip() and (inner := next(filter(_has_words, opening), None)) is not None:
        opening, label = inner, text_of(inner)
        named = opening.tag in ("cite", "header") or _TITLE.search(names(opening))
        if 0 < len(label) < min(size, 150) and (named or _WROTE.match(label)):
            return opening
    return None


def _has_words(element: Element) -> bool:
    return any(text.strip() for text in element.itertext()) or bool((element.tail or "").strip())


def _mark_link(link: Element, address: str) -> None:
    """A link to a member becomes a mention, which gets a pseudonym. An enlarged picture is no link."""
    target, label = link.attrib.pop("href", "").strip(), text_of(link)
    with suppress(ValueError):
        whole = urljoin(address, target)
        parts = urlsplit(whole)
        inside = parts.hostname == urlsplit(address).hostname or label.startswith("@")
        short = 0 < len(label) < 40 and label.count(" ") < 3 and "/" not in label
        if inside and short and PROFILE.search(f"{parts.path}?{parts.query}"):
            before = link.getprevious()
            marked = ((link.getparent().text if before is None else before.tail) or "").endswith("@")
            empty(link)
            link.text = "@" * (not marked) + re.sub(r"[^\w.-]+", "_", label.lstrip("@"))
        elif label and not target.startswith("#"):
            link.set("href", whole)
