"""How much prose, template wording, dates and names each element of a page holds."""

import re
from collections import Counter

from peerpulse.sources.forums.body import QUOTE
from peerpulse.sources.forums.byline import AUTHOR, NOT_POSTING, PROFILE, SIGNATURE, SIGNED, dates_in_attributes
from peerpulse.sources.forums.dates import find_dates
from peerpulse.sources.forums.teasers import teasers
from peerpulse.sources.forums.tree import BLOCKS, Element, names, text_of

Kind = tuple[str, str]

NEVER_BODIES = {
    "a",
    "b",
    "i",
    "u",
    "em",
    "strong",
    "br",
    "img",
    "html",
    "head",
    "title",
    "body",
    "h1",
    "h2",
    "h3",
    "h4",
}
_BODY = re.compile(r"body|content|text|message|msg|comment|post|entry|reply|answer|question|description")
_ASIDE = re.compile(
    r" (?:sidebar|related|similar|recommended|trending|popular|latest|cookies?|consent|breadcrumbs?|modal|menu) "
)
_SETTING = re.compile(r" (?:has|with|without|no|select|show|hide) ")  # `has-sidebar` is not a sidebar
_DIGITS = re.compile(r"\d+")
_FIGURES = re.compile(r"#?\d[\d:h.,]{0,8}")
_VARYING = re.compile(r"\d+|odd|even")
_DATE_LINE = 100  # a longer text that has a date in it is prose
_LABEL = 150  # a longer text is prose even if it is repeated


class Measures:
    """Each count is by element, and includes its descendants. Lengths are in characters."""

    def __init__(self, root: Element) -> None:
        self.elements: list[Element] = list(root.iter())
        self.order = {element: place for place, element in enumerate(self.elements)}
        self.kinds = {element: _kind(element) for element in self.elements}
        self.size, self.prose, self.labels, self.dates, self.people = (
            dict.fromkeys(self.elements, 0) for _ in range(5)
        )
        self.flow = dict.fromkeys(self.elements, 0)  # prose that is not inside a further container
        self.aside: set[Element] = set()  # in a menu, quote or signature, where a post's body is unlikely to be
        self._texts = {element: texts for element in self.elements if (texts := _own_texts(element))}
        self._repeats = Counter(self._wording(each, text) for each, texts in self._texts.items() for text in texts)
        for element, texts in self._texts.items():
            self.size[element] = sum(map(len, texts))
        self._add_up(self.size)
        self._classify()
        self._add_up(self.prose, self.labels, self.dates, self.people)
        for element in reversed(self.elements[1:]):
            if element.tag not in BLOCKS or element.tag == "p":
                self.flow[element.getparent()] += self.flow[element]

    def worth(self, element: Element) -> float:
        """From 0 to 1. A body holds no date, name or wording of the template's. What surrounds one holds all three."""
        bare = 1 - 0.3 * bool(self.dates[element]) - 0.2 * bool(self.people[element])
        pure = (self.prose[element] + 1) / (self.prose[element] + 2 * self.labels[element] + 1)
        return bare * pure * (1.0 if _BODY.search(names(element)) else 0.8) * (0.25 if element in self.aside else 1)

    def _add_up(self, *measures: dict[Element, int]) -> None:
        for element in reversed(self.elements[1:]):
            parent = element.getparent()
            for counts in measures:
                counts[parent] += counts[element]

    def _classify(self) -> None:
        root = self.elements[0]
        linked, quoted, signed, listed = set(), set(), set(), teasers(root, self.size)
        for element in self.elements:
            parent, words, tag = element.getparent(), names(element), element.tag
            if parent in listed or element in listed:
                listed.add(element)
                continue
            if parent in linked or tag in ("button", "label", "title", "h1") or (tag == "a" and element.get("href")):
                linked.add(element)
            named = words != "  " and self.size[element] < 0.4 * self.size[root] and not _SETTING.search(words)
            if parent in quoted or (named and QUOTE.search(words)):
                quoted.add(element)
            if parent in signed or (named and SIGNATURE.search(words)):
                signed.add(element)
            if parent in self.aside or tag == "nav" or (named and _ASIDE.search(words)):
                self.aside.add(element)
            if element in signed:
                self.labels[element] = sum(map(len, self._texts.get(element, ())))
            elif element in quoted:  # its dates and names are those of another post
                self.prose[element] = self.flow[element] = sum(map(len, self._texts.get(element, ())))
            else:
                self._measure(element, words, element in linked)
        self.aside |= quoted | signed | listed

    def _measure(self, element: Element, words: str, linked: bool) -> None:
        address = element.get("href") if element.tag == "a" else None
        person = bool((address and PROFILE.search(address)) or (0 < self.size[element] < 60 and AUTHOR.search(words)))
        self.people[element] = person
        self.dates[element] = element.tag == "time" or any(dates_in_attributes(element))
        for text in self._texts.get(element, ()):
            dates = find_dates(text) if len(text) < _DATE_LINE else []
            dated = any(date.clock or len(text) < len(date.text) + 35 for date in dates)
            signed = len(text) < 45 and bool(SIGNED.match(text))
            self.dates[element] += dated and not NOT_POSTING.search(self._label(element, text[: dates[0].start]))
            self.people[element] += signed
            repeated = len(text) < _LABEL and self._repeats[self._wording(element, text)] > 1
            if dated or person or signed or repeated or _FIGURES.fullmatch(text):
                self.labels[element] += len(text)
            elif not linked:
                self.prose[element] += len(text)
        self.flow[element] = self.prose[element]

    def _label(self, element: Element, lead: str) -> str:
        """What introduces a date: the words before it, or a short element such as `<dt>Joined</dt>`."""
        before = None if lead else element.getprevious()
        if before is None or self.size[before] > 24 or (before.tail or "").strip():
            return lead
        label = text_of(before)
        return "" if _DIGITS.search(label) else label

    def _wording(self, element: Element, text: str) -> tuple[Kind, Kind | None, str]:
        """The same for "Posts: 12" and "Posts: 340", if they stand in the same place."""
        return self.kinds[element], self.kinds.get(element.getparent()), _DIGITS.sub("0", text[:_LABEL])


def _kind(element: Element) -> Kind:
    """Numbers and later classes tell posts apart (`post bg2 unread`), so they are no part of the template."""
    label = next(iter(element.get("class", "").split()), "") or element.get("id") or element.get("itemprop")
    return element.tag, _VARYING.sub("", label) if label else ""


def _own_texts(element: Element) -> list[str]:
    texts = (element.text, *(child.tail for child in element))
    return [" ".join(text.split()) for text in texts if text and not text.isspace()]
