"""Finding the posts on a page whose layout is unknown.

A thread is one template, repeated. Elements are grouped by their place in the template, and the bodies are the group
that holds the most prose, holds the least of the template's own wording, and has a date and a name beside each member.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import mean

from peerpulse.sources.forums.byline import read_byline
from peerpulse.sources.forums.measures import Measures
from peerpulse.sources.forums.tree import Cut, Element, names, outermost

_BODY = re.compile(r"body|content|text|message|msg|comment|post|entry|reply|answer|question|description")
_INLINE = {"a", "b", "i", "u", "em", "strong", "br", "img", "html", "head", "title", "body", "h1", "h2", "h3", "h4"}
_FINALISTS = 8
_NEIGHBOURS = 4


def layout_cuts(root: Element) -> list[Cut]:
    page = Measures(root)
    ranked = sorted(((_promise(group, page), group) for group in _groups(page)), key=lambda each: -each[0])
    best: list[Cut] = []
    most = 0.0
    for promise, group in ranked[:_FINALISTS]:
        if promise > most:
            cuts = _framed(group, page)
            if (score := promise * _support(cuts, page)) > most:
                best, most = cuts, score
    if not best:
        return _lone_post(page.elements, page, set())
    return _opening_post(best, page) + best


def _kind(element: Element) -> tuple[str, str]:
    """Numbers and later classes tell posts apart (`post bg2 unread`), so they are no part of the template."""
    label = next(iter(element.get("class", "").split()), "") or element.get("id") or element.get("itemprop") or ""
    return element.tag, re.sub(r"\d+|odd|even", "", label)


def _groups(page: Measures) -> list[list[Element]]:
    """Elements of a kind: anywhere, under a kind of parent, and at one place in that parent."""
    groups: dict[tuple, list[Element]] = defaultdict(list)
    paths: dict[Element, int] = {}
    kinds = {element: _kind(element) for element in page.elements}
    places = Counter[tuple]()
    for element, kind in kinds.items():
        parent = element.getparent()
        paths[element] = hash((kind, paths.get(parent)) if not kind[1] else kind)
        places[parent, kind] += 1
        if element.tag in _INLINE or element in page.aside:
            continue
        groups["kind", paths[element]].append(element)
        groups["under", kind, paths.get(parent)].append(element)
        groups["place", kind, paths.get(parent), places[parent, kind]].append(element)
    distinct = {tuple(group) for group in groups.values() if len(group) > 1 and any(map(page.prose.get, group))}
    found = (outermost(group) for group in sorted(distinct, key=lambda group: [page.order[each] for each in group]))
    return [group for group in found if len(group) > 1]


def _promise(group: list[Element], page: Measures) -> float:
    """Length counts for less and less, so that many short posts outweigh one long article."""
    prose = sum(page.prose[element] ** 0.6 for element in group)
    # A body holds no date or name of its own. What surrounds a body holds both.
    bare = mean(1 - 0.3 * bool(page.dates[each]) - 0.2 * bool(page.people[each]) for each in group)
    pure = mean((page.prose[each] + 1) / (page.prose[each] + 2 * page.labels[each] + 1) for each in group)
    named = 1.0 if _BODY.search(names(group[0])) else 0.8
    siblings = len({element.getparent() for element in group}) / len(group)
    paragraphs = siblings if group[0].tag in ("p", "li", "span", "font") and not group[0].get("class") else 1
    return prose * bare * pure * named * paragraphs


def _framed(bodies: list[Element], page: Measures) -> list[Cut]:
    """Each body with all that surrounds no other, and with its neighbours if they hold the date or the name."""
    holds = Counter(above for body in bodies for above in body.iterancestors())
    tops = []
    for top in bodies:
        while holds[top.getparent()] == 1:
            top = top.getparent()
        tops.append(top)
    taken = set(tops) | set(holds)
    frames = [[top] for top in tops]
    for counts in (page.dates, page.people):
        for backwards in (True, False):
            found = [_beside(counts, frame, body) for frame, body in zip(frames, bodies, strict=True)]
            if mean(found) > 0.7:
                break
            more = [_neighbours(frame, backwards, taken, counts) for frame in frames]
            if more[0 if backwards else -1] and mean(map(bool, more)) > 0.6:
                frames = [some + frame if backwards else frame + some for some, frame in zip(more, frames, strict=True)]
                taken.update(*more)
    # A post that is the only one in its part of the page would take in all of that part.
    usual = sorted(sum(page.size[top] for top in frame) - page.size[body] for frame, body in zip(frames, bodies))
    limit = 4 * usual[(len(usual) - 1) // 2] + 200
    return [
        Cut(frame if sum(map(page.size.__getitem__, frame)) - page.size[body] <= limit else [_around(body, page)], body)
        for frame, body in zip(frames, bodies, strict=True)
    ]


def _beside(counts: dict[Element, int], frame: list[Element], body: Element) -> bool:
    return sum(counts[top] for top in frame) > counts[body]


def _neighbours(
    frame: list[Element], backwards: bool, taken: set[Element], counts: dict[Element, int]
) -> list[Element]:
    found: list[Element] = []
    for sibling in frame[0 if backwards else -1].itersiblings(preceding=backwards):
        if sibling in taken or len(found) == _NEIGHBOURS:
            break
        found.append(sibling)
        if counts[sibling]:
            return found[::-1] if backwards else found
    return []


def _around(body: Element, page: Measures, outside: Iterable[Element] = ()) -> Element:
    """The nearest element around a body to add a date and a name, or as many of them as it can."""
    best, most = body, 0
    for top in body.iterancestors():
        if top in outside or top.tag == "body" or most == 2:
            break
        if (found := _beside(page.dates, [top], body) + _beside(page.people, [top], body)) > most:
            best, most = top, found
    return best


def _support(cuts: list[Cut], page: Measures) -> float:
    """How much the frames look like posts', from 0 to 1."""
    dated = mean(_beside(page.dates, cut.frame, cut.body) for cut in cuts)
    signed = mean(_beside(page.people, cut.frame, cut.body) for cut in cuts)
    if max(dated, signed) < 0.5:
        return 0
    # A list of other threads has a linked heading over each extract.
    teasers = mean(_beside(page.headlines, cut.frame, cut.body) for cut in cuts)
    return (0.2 + 0.5 * dated + 0.3 * signed) * (1 - 0.8 * teasers)


def _opening_post(replies: list[Cut], page: Measures) -> list[Cut]:
    """The question above the answers, where it has a template of its own."""
    start = replies[0].frame[0]
    outside = set(start.iterancestors())
    above = [each for each in page.elements[: page.order[start]] if each not in outside]
    titles = [page.order[each] for each in above if each.tag == "h1"]
    return _lone_post([each for each in above if page.order[each] > min(titles, default=0)], page, outside)


def _lone_post(elements: list[Element], page: Measures, outside: set[Element]) -> list[Cut]:
    """The longest run of prose that has a date and a name near it."""

    def worth(element: Element) -> float:
        bare = 1 - 0.3 * bool(page.dates[element]) - 0.2 * bool(page.people[element])
        named = 1.0 if _BODY.search(names(element)) else 0.6
        return (page.prose[element] - 2 * page.labels[element]) * bare * named

    choices = [each for each in elements if page.flow[each] and each.tag not in _INLINE and each not in page.aside]
    for body in sorted(reversed(choices), key=worth, reverse=True)[:3]:
        cut = Cut([_around(body, page, outside)], body)
        byline = read_byline(cut, {body})
        if worth(body) > 0 and byline.date and byline.author and _beside(page.people, cut.frame, body):
            return [cut]
    return []
