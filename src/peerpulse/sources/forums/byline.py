"""What is said around a post: who wrote it, when, and its number."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from peerpulse.sources.forums.calendar_words import OTHER_DATE
from peerpulse.sources.forums.dates import Written, find_dates, machine_date
from peerpulse.sources.forums.tree import BLOCKS, Cut, Element, names, walk

PROFILE = re.compile(
    r"(?i)(?:^|[/?&;=_.])(?:members?|memberlist|mitglied(?:er)?|membres?|users?|userinfo|showuser|benutzer|usuarios?"
    r"|utent[ei]|u|people|persona?|authors?|(?:view|show|user)?-?(?:profile?s?|perfil|profiel|profilo)(?:page)?)"
    r"(?:[/.=_;?&-]|$)|/[@~]\w"
)
AUTHOR = re.compile(
    r" (?:\w*author\w*|autor|auteur|\w*username|user name|userlink|user link|poster\w*|nick\w*|pseudo|creator|byline"
    r"|member name|display name|screen name|fn|name|user|member) "
)
SIGNATURE = re.compile(r" (?:\w*signatur\w*|sig|siggy|usersig|postsig|firma) ")
EDITED = re.compile(r" (?:\w*edited\w*|lastedit|last edit|edit (?:date|note|reason|info)|modified|updated|post edit) ")
_ASIDE = re.compile(r" (?:likes|liked|reactions?|thanks|thanked|kudos|join\w*|regist\w*|attachments?|attachbox) ")
_DATED = re.compile(r"date|time|posted|publish|created|permalink")
NOT_POSTING = re.compile(rf"(?i){OTHER_DATE}")
_DATE_ATTRIBUTES = ("datetime", "data-time", "data-timestamp", "data-datetime", "data-date", "data-utc", "date")
_HOLD_DATES = {*_DATE_ATTRIBUTES, "title", "content"}
_NOT_A_NAME = re.compile(
    r"(?i)^\W*$|^#?\d{1,4}$|^re:|\b(?:profile?|posts?|messages?|reply|quote|report|share|follow|offline|online|avatar"
    r"|permalink|like|top|pm|e-?mail|beiträge|zitieren|antworten|citer|répondre)\b"
)
_BY = re.compile(r"(?i)^(?:(?:posted|written|submitted|started) )?(?:by|von|par|por|door|from|author):? +")
SIGNED = re.compile(
    r"(?i)(?:(?:posted|written|submitted|asked) by:?|(?:by|from|author|name|autor|auteur|von):) (?P<name>\S.*?)"
    r"(?: (?:on|at|am|le|-) .*)?$"
)
_NUMBER = re.compile(r"#\s?(\d[\d,.]{0,6})")
_PARTS = 1500  # of one frame, outside its body


class Byline(NamedTuple):
    author: str | None
    date: Written | None
    number: int | None  # as in "#12"


def read_byline(cut: Cut, bodies: Collection[Element]) -> Byline:
    """`bodies` are those of all the page's posts, since a frame may hold its replies."""

    def skip(element: Element) -> bool:
        return element in bodies or (_is_aside(names(element)) and element not in around)

    around = set(cut.body.iterancestors())
    parts = list(islice(walk(cut.frame, skip), _PARTS))
    author = _name(cut.author) if cut.author is not None else None
    date = _date(list(walk([cut.time], lambda _: False)), sure=True) if cut.time is not None else None
    numbers = (_NUMBER.fullmatch(part.strip()) for part in parts if isinstance(part, str) and "#" in part)
    number = next((int(re.sub(r"\D", "", match[1])) for match in numbers if match), None)
    return Byline(author or _author(cut, parts), date or _date(parts), number)


@lru_cache(maxsize=4096)
def _is_aside(words: str) -> bool:
    # hAtom marks a post that was never edited as both `published` and `updated`.
    return " published " not in words and any(kind.search(words) for kind in (SIGNATURE, EDITED, _ASIDE))


def _name(element: Element) -> str | None:
    texts = (" ".join(text.split()) for text in element.itertext())
    name = element.get("content") or next((text for text in texts if text and not _BY.fullmatch(text + " ")), "")
    # Avatars without a picture show the name's first letter, and some names are styled letter by letter.
    if len(name) == 1:
        whole = " ".join("".join(element.itertext()).split())
        name = next((text for text in texts if text[:1].upper() == name.upper()), whole)
    return _BY.sub("", name).strip(" :»").removeprefix("@") or None


def _author(cut: Cut, parts: list[Element | str]) -> str | None:
    for top in cut.frame:
        if name := top.get("data-author") or top.get("data-username"):
            return str(name)
    best, most, around = None, 0.0, set(cut.body.iterancestors())
    for element in parts:
        if isinstance(element, str) or element in around:
            continue
        words, parent = names(element), element.getparent()
        named = AUTHOR.search(words)
        score = 3.0 * bool(element.tag == "a" and PROFILE.search(element.get("href", "")))
        score += 2 * (element.get("rel") == "author") + (0 if not named else 1 if len(element) > 1 else 2)
        score += 0.5 * (element.tag in ("a", "b", "strong", "cite")) + 0.5 * bool(AUTHOR.search(names(parent)))
        score -= 2 * (" avatar " in words)
        # Of two likely names the first stands: later ones are who was answered, or who liked the post.
        if score > most and most < 3 and (name := _name(element)) and _could_be_name(name):
            best, most = name, score
    signed = (SIGNED.match(" ".join(part[:100].split())) for part in parts if isinstance(part, str))
    return best if most > 1 else next((match["name"] for match in signed if match), best)


def _could_be_name(name: str) -> bool:
    wordy = len(name) > 40 or name.count(" ") > 3
    return not wordy and not _NOT_A_NAME.search(name) and not any(date.detail > 1 for date in find_dates(name))


def _date(parts: list[Element | str], sure: bool = False) -> Written | None:
    """The likeliest time of posting: the fullest date that is not labelled as some other event's."""
    pieces, starts, elements, size = [], [], [], 0
    for part in parts:
        if isinstance(part, str):
            piece = part if part == "\n" else " ".join(part.replace("\u200e", "").split())[:200]
        else:
            starts.append(size)
            elements.append(part)
            piece = "\n" if part.tag in BLOCKS else ""
        if piece:
            pieces.append(piece if piece == "\n" else piece + " ")
            size += len(pieces[-1])
    text = "".join(pieces)

    found: list[tuple[float, int, Written]] = []
    for start, element in zip(starts, elements, strict=True):
        found += [(date.detail + bonus, start, date) for date, bonus in dates_in_attributes(element)]
    for line in re.finditer(r"[^\n]{4,}", text):
        for date in find_dates(line[0][:400].replace(" ,", ",")):
            start = line.start() + date.start
            element = elements[max(0, bisect_right(starts, start) - 1)]
            found.append((date.detail + 1.5 * bool(_DATED.search(names(element))), start, date))
    found = [each for each in found if sure or not NOT_POSTING.search(_label(text, each[1]))]
    return max(found, key=lambda each: (each[0], -each[1]))[2] if found else None


def dates_in_attributes(element: Element) -> Iterator[tuple[Written, float]]:
    if _HOLD_DATES.isdisjoint(element.keys()):
        return
    for name in _DATE_ATTRIBUTES:
        if (value := element.get(name)) and (date := machine_date(value)):
            yield date, 2 + (date.zone is not None)
    value = element.get("title") or (element.get("content") if " date " in names(element) else None)
    date = machine_date(value) if value and len(value) < 70 else None
    if date and date.year and date.day and not NOT_POSTING.search(f"{value} {(element.text or '')[:40]}"):
        yield date, 1.5 + (date.zone is not None)


def _label(text: str, start: int) -> str:
    """The words before a date: on its line and after any earlier date, or else a short line above."""
    *above, line = text[max(0, start - 80) : start].split("\n")
    if earlier := find_dates(line):
        return line[earlier[-1].start :]
    if re.search(r"\w{4}", line):
        return line
    last = next((each for each in reversed(above) if each.strip()), "")
    return line + (last if len(last) < 24 and not re.search(r"\d", last) else "")
