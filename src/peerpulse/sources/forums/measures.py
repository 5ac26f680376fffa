"""How much prose, template wording, dates and names each element of a page holds."""

import re
from collections import Counter

from peerpulse.sources.forums.body import QUOTE
from peerpulse.sources.forums.byline import AUTHOR, PROFILE, SIGNATURE
from peerpulse.sources.forums.dates import find_dates
from peerpulse.sources.forums.tree import BLOCKS, Element, names

_ASIDE = re.compile(r" (?:sidebar|related|similar|recommended|trending|popular|cookies?|consent|breadcrumbs?|modal) ")
_DATE_LINE = 80  # a longer text that has a date in it is prose
_HEADINGS = ("h2", "h3", "h4", "h5")


class Measures:
    """Each count is by element, and includes its descendants. Lengths are in characters."""

    def __init__(self, root: Element) -> None:
        self.elements: list[Element] = list(root.iter())
        self.order = {element: place for place, element in enumerate(self.elements)}
        self.size, self.prose, self.labels, self.flow, self.dates, self.people, self.headlines = (
            dict.fromkeys(self.elements, 0) for _ in range(7)
        )
        self.aside: set[Element] = set()  # where no post's body is
        self._texts = {element: texts for element in self.elements if (texts := _own_texts(element))}
        self._repeats = Counter(_shape(text) for texts in self._texts.values() for text in texts)
        self._links = Counter(element.get("href", "").partition("#")[0] for element in root.iter("a"))
        self._count(sum(len(text) for texts in self._texts.values() for text in texts))

    def _count(self, page_size: int) -> None:
        for element in reversed(self.elements):
            self.size[element] += sum(map(len, self._texts.get(element, ())))
            if (parent := element.getparent()) is not None:
                self.size[parent] += self.size[element]

        linked, quoted, signed = set(), set(), set()
        for element in self.elements:
            parent, words = element.getparent(), names(element)
            # A class such as `has-sidebar` may be on what holds the whole page.
            minor = self.size[element] < 0.4 * page_size
            if parent in linked or element.tag in ("a", "button", "label", "title", "h1"):
                linked.add(element)
            if parent in quoted or (minor and QUOTE.search(words) and " select " not in words):
                quoted.add(element)
            if parent in signed or (minor and SIGNATURE.search(words) and " has " not in words):
                signed.add(element)
            if parent in self.aside or element in signed or (minor and (element.tag == "nav" or _ASIDE.search(words))):
                self.aside.add(element)
            if element in quoted:
                self.prose[element] = self.flow[element] = sum(map(len, self._texts.get(element, ())))
            elif element in signed:
                self.labels[element] = sum(map(len, self._texts.get(element, ())))
            else:
                self._own(element, words, element in linked)
        self.aside |= quoted

        for element in reversed(self.elements[1:]):
            parent = element.getparent()
            for counts in (self.prose, self.labels, self.dates, self.people, self.headlines):
                counts[parent] += counts[element]
            if element.tag not in BLOCKS or element.tag == "p":
                self.flow[parent] += self.flow[element]

    def _own(self, element: Element, words: str, linked: bool) -> None:
        address = element.get("href", "") if element.tag == "a" else ""
        person = bool(PROFILE.search(address) or (AUTHOR.search(words) and 0 < self.size[element] < 60))
        self.people[element] = person
        self.dates[element] = element.tag == "time" or "data-time" in element.attrib
        if address and not person and self.size[element] > 15 and "#" not in address and self._links[address] < 4:
            heading = element.getparent()
            self.headlines[element] = heading.tag in _HEADINGS or " title " in words + names(heading)
        for text in self._texts.get(element, ()):
            dated = len(text) < _DATE_LINE and any(len(text) < 45 or date.clock for date in find_dates(text))
            self.dates[element] += dated
            if dated or person or (self._repeats[_shape(text)] > 2 and len(text) < 60):
                self.labels[element] += len(text)
            elif not linked:
                self.prose[element] += len(text)
        self.flow[element] = self.prose[element]


def _own_texts(element: Element) -> list[str]:
    texts = (element.text, *(child.tail for child in element))
    return [" ".join(text.split()) for text in texts if text and not text.isspace()]


def _shape(text: str) -> str:
    """ "Posts: 12" and "Posts: 340" are the same wording."""
    return re.sub(r"\d+", "0", text) if len(text) < 60 else ""
