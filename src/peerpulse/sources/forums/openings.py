"""Posts that no repetition gives away: a question styled apart from its answers, and one that has none."""

import heapq
from collections.abc import Collection

from peerpulse.sources.forums.byline import read_byline
from peerpulse.sources.forums.frames import beside, nearest_frame
from peerpulse.sources.forums.measures import NEVER_BODIES, Measures
from peerpulse.sources.forums.tree import Cut, Element

_LEAST_PROSE = 25  # characters; less is a badge or a notice
_TRIED = 25


def lone_posts(page: Measures) -> list[Cut]:
    """The likeliest post, and one that closely follows it: a question and its only answer share no template."""
    cuts = _best(page.elements, page, ())
    if cuts and (parent := cuts[0].frame[-1].getparent()) is not None:
        after = [each for sibling in cuts[0].frame[-1].itersiblings() for each in sibling.iter()]
        cuts += [cut for cut in _best(after, page, {parent}) if 0 < beside(page.people, cut) < 5]
    return cuts


def opening_post(replies: list[Cut], page: Measures) -> list[Cut]:
    """What stands between the thread's title and the first reply, if it is a post."""
    start = replies[0].frame[0]
    shared = set(start.iterancestors())
    above = [each for each in page.elements[: page.order[start]] if each not in shared]
    title = min((page.order[each] for each in above if each.tag == "h1" and each not in page.aside), default=0)
    return _best([each for each in above if page.order[each] >= title], page, shared)


def _best(elements: list[Element], page: Measures, shared: Collection[Element]) -> list[Cut]:
    """The longest run of prose that has a date and a name close by."""

    def promise(body: Element) -> float:
        return page.prose[body] * page.worth(body) ** 2

    def score(cut: Cut) -> float:
        return promise(cut.body) / (1 + beside(page.size, cut) / 400) ** 2

    choices = [
        each
        for each in reversed(elements)  # of a wrapper and its content, the content comes first
        if page.prose[each] >= _LEAST_PROSE and page.flow[each] and each.tag not in NEVER_BODIES
        if each not in page.aside and page.worth(each) > 0.3
    ]
    tops = [each for each in elements if each.getparent() in shared and each not in page.aside and page.size[each]]
    cuts = [_framed(body, page, shared, tops) for body in heapq.nlargest(_TRIED, choices, promise)]
    for cut in sorted(cuts, key=score, reverse=True):
        if beside(page.dates, cut) and beside(page.size, cut) < 1500 and beside(page.people, cut) < 15:
            byline = read_byline(cut, {cut.body})
            if byline.date and byline.author and (beside(page.people, cut) or beside(page.size, cut) < 200):
                return [cut]
    return []


def _framed(body: Element, page: Measures, shared: Collection[Element], tops: list[Element]) -> Cut:
    """The byline may stand with the thread's title, in nothing that sets it apart from the replies."""
    cut = nearest_frame(body, page, shared)
    around = {body, *body.iterancestors()}
    place = next((place for place, top in enumerate(tops) if top in around), None)
    if place is None or (beside(page.dates, cut) and beside(page.people, cut)):
        return cut
    return Cut(tops[max(0, place - 3) : place + 2], body)
