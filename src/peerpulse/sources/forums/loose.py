"""Older pages give a post's text no element of its own: it lies loose between the lines that date the posts."""

import re
from collections.abc import Iterator
from itertools import groupby

from lxml import etree

from peerpulse.sources.forums.measures import Measures
from peerpulse.sources.forums.tree import BLOCKS, Element

Line = list[Element]

_CONTROLS = re.compile(r"[\x00-\x1f\ufffe\uffff]")  # lxml parses these, but refuses to be given one
_BYLINE_PROSE = 45  # characters: a name that nothing marks as one, or a few words


def loose_holders(page: Measures) -> list[Element]:
    """The elements that have both prose of their own and a date."""
    return [
        each
        for each in page.elements
        if page.dates[each] and page.flow[each] and each.tag in BLOCKS and each.tag != "p" and each not in page.aside
    ]


def wrap_loose_text(root: Element, holders: list[Element]) -> None:
    """Puts an element around each post's text. The page reads the same afterwards."""
    for holder in holders:
        _wrap_own_texts(holder)
    page = Measures(root)

    def total(counts: dict[Element, int], lines: list[Line]) -> int:
        return sum(counts[part] for line in lines for part in line)

    def is_byline(line: Line) -> bool:
        return bool(total(page.dates, [line])) and total(page.prose, [line]) < _BYLINE_PROSE

    def is_text(line: Line) -> bool:
        return bool(total(page.prose, [line]))

    for holder in holders:
        lines = list(_lines(holder))
        runs = [
            list(run) for edge, run in groupby(lines, lambda line: is_byline(line) or line[0].tag == "hr") if not edge
        ]
        bylines = [line for line in lines if is_byline(line)]
        runs.sort(key=lambda run: -total(page.prose, run))
        for run in runs[: len(bylines)]:
            if worded := [place for place, line in enumerate(run) if is_text(line)]:
                _wrap([part for line in run[worded[0] : worded[-1] + 1] for part in line], "text")
        for line in bylines:
            _wrap(line, "line")


def _wrap(parts: list[Element], name: str) -> None:
    parts[0].addprevious(wrapper := etree.Element(name, {"class": name}))
    wrapper.extend(parts)


def _wrap_own_texts(holder: Element) -> None:
    for before in [None, *holder]:
        text = holder.text if before is None else before.tail
        if text and not text.isspace():
            span = etree.Element("span")
            span.text = _CONTROLS.sub(" ", text)
            if before is None:
                holder.text = None
                holder.insert(0, span)
            else:
                before.tail = None
                before.addnext(span)


def _lines(holder: Element) -> Iterator[Line]:
    line: Line = []
    for child in holder:
        alone = child.tag in BLOCKS or child.tag == "hr"
        if alone and line:
            yield line
            line = []
        line.append(child)
        if alone or child.tag == "br":
            yield line
            line = []
    if line:
        yield line
