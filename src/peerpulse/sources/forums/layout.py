"""Finding the posts on a page whose layout is unknown.

A thread is one template, repeated. Elements are grouped by their place in the template, and the bodies are the group
that holds the most prose, holds the least of the template's own wording, and has a date and a name beside each member.
"""

import heapq
import re
from collections import Counter, defaultdict
from statistics import fmean, median

from peerpulse.sources.forums.byline import read_byline
from peerpulse.sources.forums.frames import beside, framed
from peerpulse.sources.forums.loose import loose_holders, wrap_loose_text
from peerpulse.sources.forums.measures import NEVER_BODIES, Measures
from peerpulse.sources.forums.openings import lone_posts, opening_post
from peerpulse.sources.forums.tree import Cut, Element, outermost

_FORUM = re.compile(
    r"(?i)\bfor(?:ums?|o|en)\b|thread|viewtopic|\btopic[.=]|/(?:discussions?|questions|community|boards?|posts)/"
    r"|//(?:community|boards?|discuss\w*)\."
)
_FINALISTS = 25
_LEAST_PROSE = 15  # characters in the longest post; a group of shorter ones is a set of badges


def layout_cuts(root: Element) -> list[Cut]:
    page, forum = Measures(root), _is_forum(root)
    cuts, score = _best_group(page, forum)
    holders = loose_holders(page)
    if _misses_loose_text(cuts, holders, page):
        wrap_loose_text(root, holders)
        page = Measures(root)
        cuts, score = _best_group(page, forum)
    if forum and not (cuts and _is_thread(cuts, page, forum=False)):
        # A thread with no replies repeats nothing, so any doubtful list at its side would win.
        lone = lone_posts(page)
        if lone and page.prose[lone[0].body] ** 0.6 > score * (2 if len(cuts) > 2 else 0.5):
            cuts = lone
    return opening_post(cuts, page) + cuts if cuts else []


def _best_group(page: Measures, forum: bool) -> tuple[list[Cut], float]:
    ranked = heapq.nlargest(_FINALISTS, ((_promise(group, page), group) for group in _groups(page)), lambda x: x[0])
    best: list[Cut] = []
    most = 0.0
    for promise, group in ranked:
        if promise > most:
            cuts = framed(_narrowed(group, page), page)
            if (score := promise * _support(cuts, page)) > most and _is_thread(cuts, page, forum):
                best, most = cuts, score
    return best, most


def _misses_loose_text(cuts: list[Cut], holders: list[Element], page: Measures) -> bool:
    """Whether the bodies have their dates inside them, or more prose lies beside dates than the bodies hold."""
    if cuts and fmean(bool(page.dates[cut.body]) for cut in cuts) > 0.8:
        return bool(holders)
    inside = {each for cut in cuts for each in cut.body.iter()}
    return (
        sum(page.flow[each] for each in holders if each not in inside) > sum(page.prose[cut.body] for cut in cuts) / 2
    )


def _groups(page: Measures) -> list[list[Element]]:
    """Elements of a kind: anywhere, under a kind of parent, and at one place in that parent."""
    groups: dict[tuple, list[Element]] = defaultdict(list)
    paths: dict[Element, int] = {}  # a number for the way down from the nearest element that has a name
    numbers: dict[tuple, int] = {}
    places = Counter[tuple]()
    for element, kind in page.kinds.items():
        parent = element.getparent()
        paths[element] = numbers.setdefault((kind, None if kind[1] else paths.get(parent)), len(numbers))
        if element.tag in NEVER_BODIES:
            continue
        places[parent, element.tag] += 1
        groups["kind", paths[element]].append(element)
        groups["under", kind, paths.get(parent)].append(element)
        groups["place", element.tag, paths.get(parent), places[parent, element.tag]].append(element)
    for key, group in list(groups.items()):
        # The rows of a table may all look alike, and take turns at being a byline and a body.
        bodies = [each for each in group if not page.dates[each] or page.prose[each] > 60]
        if len(bodies) <= 0.7 * len(group):
            groups["between", key] = [each for each in bodies if page.prose[each]]
    distinct = dict.fromkeys(
        tuple(each) for each in groups.values() if len(each) > 1 and any(map(page.prose.get, each))
    )
    return [group for group in map(outermost, distinct) if len(group) > 1]


def _promise(group: list[Element], page: Measures) -> float:
    """Length counts for less and less, so that many short posts outweigh one long article."""
    prose = sum(page.prose[element] ** 0.6 for element in group)
    worth = fmean(page.worth(element) for element in group)
    paragraphs = group[0].tag in ("p", "li", "span", "font") and not group[0].get("class")
    return prose * worth * (max(0.3, len({each.getparent() for each in group}) / len(group)) if paragraphs else 1)


def _narrowed(bodies: list[Element], page: Measures) -> list[Element]:
    """Goes inside wrappers, for as long as every body has one child of the same kind that holds all its prose."""
    while all(map(len, bodies)):
        inner = [max(body, key=lambda child: (page.prose[child], page.size[child])) for body in bodies]
        whole = all(page.prose[child] == page.prose[body] for child, body in zip(inner, bodies, strict=True))
        if not whole or len({page.kinds[child] for child in inner}) > 1 or inner[0].tag in (*NEVER_BODIES, "p"):
            break
        bodies = inner
    return bodies


def _support(cuts: list[Cut], page: Measures) -> float:
    """How much the frames look like posts', from 0 to 1."""
    dated, signed = _share(page.dates, cuts), _share(page.people, cuts)
    # Prose that is left in the frames means that the group has only a part of each post.
    inside = sum(page.prose[cut.body] ** 0.6 for cut in cuts)
    whole = sum((page.prose[cut.body] + beside(page.prose, cut)) ** 0.6 for cut in cuts)
    return (0.1 + 0.55 * dated + 0.35 * signed) * (inside / whole) ** 0.5


def _share(counts: dict[Element, int], cuts: list[Cut]) -> float:
    return fmean(bool(beside(counts, cut)) for cut in cuts)


def _is_thread(cuts: list[Cut], page: Measures, forum: bool) -> bool:
    """Any page repeats something. One that does not call itself a forum has to show more."""
    dated, signed = _share(page.dates, cuts), _share(page.people, cuts)
    worded = fmean(page.prose[cut.body] > 0 and cut.body not in page.aside for cut in cuts)
    if max(page.prose[cut.body] for cut in cuts) < _LEAST_PROSE:
        return False
    if forum:
        return worded > 0.5 and (dated >= 0.5 or signed >= 0.8)
    if len(cuts) > 3 and min(worded, signed) > 0.9 and median(page.prose[cut.body] for cut in cuts) > 80:
        return True
    sizes = [beside(page.size, cut) + 50 for cut in cuts]
    alike = len(cuts) > 3 or max(sizes) < 6 * min(sizes)
    compact = median(beside(page.prose, cut) for cut in cuts) < 300
    if worded <= 0.6 or dated < 0.7 or not compact or not alike:
        return False
    bodies = {cut.body for cut in cuts}
    return signed >= 0.6 or fmean(bool(read_byline(cut, bodies).author) for cut in cuts[:10]) >= 0.8


def _is_forum(root: Element) -> bool:
    """By its title, its own address, or the addresses that it links to."""
    own = root.xpath("//link[@rel='canonical']/@href | //meta[@property='og:url']/@content")
    if re.search(r"(?i)for[ou]m|\bforo\b|message ?board", root.findtext(".//title") or ""):
        return True
    return any(map(_FORUM.search, own)) or sum(map(bool, map(_FORUM.search, root.xpath("//a/@href")))) > 4
