"""From a post's body to its frame: the elements around it that hold its date and its author's name."""

from collections import Counter
from collections.abc import Container
from statistics import fmean, median_low

from peerpulse.sources.forums.measures import Measures
from peerpulse.sources.forums.tree import Cut, Element

_NEIGHBOURS = 8


def framed(bodies: list[Element], page: Measures) -> list[Cut]:
    """Each body with all that surrounds no other, and with its neighbours if they hold the date or the name."""
    holds = Counter(above for body in bodies for above in body.iterancestors())
    cuts = []
    for body in bodies:
        top = body
        while holds[top.getparent()] == 1:
            top = top.getparent()
        cuts.append(Cut([top], body))

    # A post that is the only one in its part of the page would take in all of that part.
    shared = {above for above, count in holds.items() if count > 1}
    limit = 4 * median_low(beside(page.size, cut) for cut in cuts) + 200
    cuts = [cut if beside(page.size, cut) <= limit else nearest_frame(cut.body, page, shared) for cut in cuts]

    taken = {cut.frame[0] for cut in cuts} | shared
    for counts in (page.dates, page.people):
        for backwards in (True, False):
            lacking = [cut for cut in cuts if not beside(counts, cut)]
            more = [_neighbours(cut, backwards, taken, counts) for cut in lacking]
            # Bylines lie between bodies either way. The one at the end shows which side they belong to.
            if lacking and more[0 if backwards else -1] and fmean(map(bool, more)) > 0.6:
                for cut, some in zip(lacking, more, strict=True):
                    cut.frame[:] = some + cut.frame if backwards else cut.frame + some
                taken.update(*more)
    return cuts


def beside(counts: dict[Element, int], cut: Cut) -> int:
    """How much of something is in the frame but not in the body."""
    return sum(counts[top] for top in cut.frame) - counts[cut.body]


def nearest_frame(body: Element, page: Measures, shared: Container[Element] = ()) -> Cut:
    """The least around a body that adds a date and a name, or one of them. `shared` elements hold other posts too."""
    best, most = Cut([body], body), 0
    for top in body.iterancestors():
        if top.getparent() is None or most == 2 or top in shared:
            break
        cut = Cut([top], body)
        if (found := bool(beside(page.dates, cut)) + bool(beside(page.people, cut))) > most:
            best, most = cut, found
    return best


def _neighbours(cut: Cut, backwards: bool, taken: set[Element], counts: dict[Element, int]) -> list[Element]:
    found: list[Element] = []
    for sibling in cut.frame[0 if backwards else -1].itersiblings(preceding=backwards):
        if sibling in taken or len(found) == _NEIGHBOURS:
            break
        found.append(sibling)
        if counts[sibling]:
            return found[::-1] if backwards else found
    return []
