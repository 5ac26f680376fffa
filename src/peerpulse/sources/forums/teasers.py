"""Lists of other threads. Each item has a date, a name and some prose, like a post, but opens with a linked title."""

import re
from collections import Counter, defaultdict
from statistics import median

from peerpulse.sources.forums.byline import AUTHOR, PROFILE
from peerpulse.sources.forums.dates import find_dates
from peerpulse.sources.forums.tree import Element, names, text_of

_REPLY = re.compile(r"(?i)(?:re|aw|sv|odp|r)\b ?[:\[(]|reply|posted")
_LEAD = 50  # characters that may stand before the title: a name, or counts of votes and answers
_ITEM = 700


def teasers(root: Element, size: dict[Element, int]) -> set[Element]:
    links = [(link, text_of(link)) for link in root.iter("a") if size[link] > 8]
    repeats = Counter(label for _, label in links)
    titled: dict[tuple[Element, str], set[Element]] = defaultdict(set)
    for link, label in links:
        if repeats[label] < 3 and _is_title(link, label):
            item, lead = link, 0
            while (parent := item.getparent()) is not None and lead < _LEAD and size[item] < 3 * _ITEM:
                titled[parent, item.tag].add(item)
                lead += len((parent.text or "").strip())
                for before in item.itersiblings(preceding=True):
                    if (lead := lead + size[before] + len((before.tail or "").strip()) + 1) >= _LEAD:
                        break
                item = parent
    found: set[Element] = set()
    for (parent, tag), items in titled.items():
        if len(items) > 2 and tag not in ("a", "p") and median(size[item] for item in items) < _ITEM:
            alike = [child for child in parent.iterchildren(tag) if size[child]]
            if len(items) > 0.7 * len(alike):
                found.update(item for item in alike if size[item] < 3 * _ITEM)
    return found


def _is_title(link: Element, label: str) -> bool:
    """A link to a place on a page is a post's own subject line, and one of two words may be somebody's name."""
    address, parent = link.get("href", "#"), link.getparent()
    heading = parent.tag in ("h2", "h3", "h4", "h5") or "title " in names(link) + names(parent)
    if "#" in address or PROFILE.search(address) or _REPLY.match(label) or label.count(" ") < 2 - heading:
        return False
    return not find_dates(label[:100]) and not (label.count(" ") < 3 and AUTHOR.search(names(link) + names(parent)))
