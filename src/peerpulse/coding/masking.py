"""Finding people's names in running text, so that coders do not see them.

Only names in telling places are found: greetings, sign-offs, titles, introductions, and members' account names. A name
that is found once is masked throughout its text.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from peerpulse.text.drugs import is_drug
from peerpulse.text.entities import decoded
from peerpulse.text.wordlists import shipped_table, shipped_words
from peerpulse.text.words import lexicon

Span = tuple[int, int, str]

_WORD = r"[^\W\d_]{1,30}(?:(?:-|(?<=\b[OD])['’])[^\W\d_]{2,30})?\b"
_NAME = rf"(?P<name>{_WORD}(?: (?=[A-ZÀ-Þ]){_WORD})?)(?!['’][^s]|\d)"
_KISSES = r"[ .!]{0,5}(?:(?i:[xo]{1,8})|[^\w\s]{1,8})?[ \t]{0,9}"
_LAST_WORDS = rf"(?={_NAME}{_KISSES}\s{{0,9}}\Z)"
# "My dr. Started me on it" and "I have MS. Today" hold no title.
_TITLE = r"\b(?:(?i:(?<!my )(?<!the )(?<!our )dr|mrs?|prof)\b\.? ?|Ms\b\.? ?|(?:[Dd]octor|Professor|Miss|Nurse) )"
_HELLO = "hi|hiya|hello|hey|dear|morning|evening|welcome|thanks|thank you|sorry|congrats|congratulations|luck|cheers"
_GOODBYE = r"thanks|thank you|regards|wishes|best|love|hugs|cheers|care|luck|sincerely|yours|blessings|bless|x{1,4}"
_RELATIVE = "husband|wife|partner|son|daughter|sister|brother|friend|boyfriend|girlfriend|grandson|granddaughter"
_CAPITAL = "(?=[A-ZÀ-Þ])"
# For each place: whether an ordinary word with a capital, such as Mark or Grace, counts as a name there.
_PLACES = {
    rf"(?i:\b(?:{_HELLO})(?: there| again| so much)?),? (?={_NAME} ?(?:[,.!:;\n–—-]|$))": True,
    rf"(?i:\b(?:hi|hiya|hello|hey|dear|thanks|thank you)) {_CAPITAL}(?={_NAME})": True,
    rf"(?i:\b(?:{_GOODBYE}))(?:[,.!]\s{{1,9}}|\s{{0,3}}\n\s{{0,3}})(?={_NAME}{_KISSES}$)": True,
    rf"(?:(?i:\b(?:{_GOODBYE})) |(?:^|[.!?] )[–—~-]{{1,2}} ?|\n|[.!?] {{1,9}}){_CAPITAL}{_LAST_WORDS}": False,
    rf"(?:^|[.!?] {{1,9}}){_CAPITAL}(?={_NAME} (?i:x[xo]{{0,7}}) {{0,9}}$)": True,
    rf"{_TITLE}(?:[A-Z]\. ?)?{_CAPITAL}(?={_NAME})": True,
    rf"(?i:\bdr\b\.? ?)(?={_NAME})": False,
    rf"(?i:\bmy name(?: is|['’]s)) (?={_NAME})": True,
    rf"(?i:\bmy (?:{_RELATIVE}),?) (?=[A-ZÀ-Þ][a-zß-ÿ])(?={_NAME})": True,
}
_NOT_NAMES = """everyone everybody anyone anybody guys folks ladies gents friends friend people team peeps fellow
    members group community forum reddit op doc dr doctor mr mrs ms prof god lord heavens goodness pepper mum mom dad
    sir madam mate man dude bro yall lol ok okay thanks thanx thx tia ty cheers hugs x xx xxx xo xoxo edit
    cannot thankyou gals grats haha hello"""
# The words of drug names include Sam, Jones and Heather, so only longer ones are taken for drugs.
_LIKELY_A_DRUG, _SURELY_A_DRUG = 6, 8


class Masker:
    def __init__(self, members: Iterable[str] = (), patterns: Mapping[str, str] | None = None) -> None:
        """`members` are account names. `patterns` adds regular expressions, each with the word that replaces it."""
        self._members = {name.casefold() for name in members if len(name) > 2 and not name.isdigit()}
        self._patterns = [(re.compile(pattern, re.I), word) for pattern, word in (patterns or {}).items()]
        self._places = [(re.compile(pattern, re.M), ordinary) for pattern, ordinary in _PLACES.items()]

    def __call__(self, text: str) -> str:
        """
        >>> Masker()("Hi Priya, Dr. Stone halved it. Thanks, Tom")
        'Hi [name], Dr. [name] halved it. Thanks, [name]'
        """
        return masked(text, self.spans(text))

    def spans(self, text: str) -> list[Span]:
        """Where to mask and with what word, in order."""
        found = [(*match.span(), word) for pattern, word in self._patterns for match in pattern.finditer(text)]
        names = {name for place, ordinary in self._places for m in place.finditer(text) for name in _names(m, ordinary)}
        folded = {name.casefold() for name in names if not _is_ordinary(name)}
        found += [
            (*word.span(), "name")
            for word in re.finditer(_WORD, text)
            if word[0] in names or word[0].casefold() in folded
        ]
        return sorted([*found, *self._accounts(text)], key=lambda span: (span[0], -span[1]))

    def _accounts(self, text: str) -> Iterator[Span]:
        """Account names of up to three words. One that is an ordinary word would mask too much."""
        words = list(re.finditer(r"\w+(?:[.-]\w+)*", text))
        for place, first in enumerate(words):
            for last in words[place : place + 3]:
                run = text[first.start() : last.end()]
                if run.casefold() in self._members and not _is_ordinary(run):
                    yield first.start(), last.end(), "name"


def masked(text: str, spans: Iterable[Span], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` as a coder reads it, with the spans replaced. A first name and a surname become one mask."""
    end = len(text) if end is None else end
    pieces: list[str] = []
    at = start
    for left, right, word in spans:
        if right <= at or left >= end:
            continue
        if not pieces or (left >= at and (text[at:left], pieces[-1]) != (" ", f"[{word}]")):
            pieces += [text[at:left], f"[{word}]"]
        at = right
    return decoded("".join([*pieces, text[at:end]]))


def _names(match: re.Match[str], ordinary: bool) -> Iterator[str]:
    for word in match["name"].split():
        capitalised = word[0].isupper() and not word.isupper()
        acronym = word[-1].isupper() and not (word.isupper() and len(word) > 4)
        if word.casefold() in _never() or _is_drug(word, _SURELY_A_DRUG) or acronym:
            return
        if _is_ordinary(word) and not (ordinary and capitalised):
            return
        yield word


@cache
def _never() -> frozenset[str]:
    short = {name.casefold() for table in ("abbreviations", "slang") for name in shipped_table(table)}
    return (shipped_words("stop_words") - {"will", "may", "don"}) | short | set(_NOT_NAMES.split())


@cache
def _dictionary() -> frozenset[str]:
    return frozenset([*lexicon()["word"].drop_nulls(), *shipped_words("health_words"), *shipped_words("stop_words")])


def _is_drug(word: str, letters: int) -> bool:
    return word.lower() in shipped_words("brands") or (len(word) >= letters and is_drug(word.lower()))


def _is_ordinary(word: str) -> bool:
    lower = word.casefold()
    return lower in _dictionary() or lower in _never() or _is_drug(word, _LIKELY_A_DRUG)
