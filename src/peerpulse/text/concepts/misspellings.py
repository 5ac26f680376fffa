"""Read a misspelt word as the one vocabulary word that it can be."""

import re
from collections import defaultdict
from collections.abc import Mapping, Set
from functools import lru_cache
from string import ascii_lowercase

from peerpulse.text.drugs import is_drug

SHORTEST, _LONGEST = 6, 30
_SHORTEST_BY_SOUND = 7
_SOUNDS = [
    ("ph", "f"),
    ("(?<=[rt])h", ""),
    ("[ckq]", "k"),
    ("z", "s"),
    (r"(.)\1+", r"\1"),
    ("(?<=.)[aeiouy]+", "a"),
]


class Speller:
    """`meanings` has the words that a slip may stand for; two with one meaning are not rivals.

    `real` words are never changed, and a slip that is as near to one of them is left alone. So a listed drug never
    becomes another, and nor does a slip that lies between two drugs.
    """

    def __init__(self, meanings: Mapping[str, str], real: Set[str]) -> None:
        self._meanings, self._real = meanings, real
        self._by_sound: dict[str, list[str]] = defaultdict(list)
        for word in meanings:
            if len(word) >= _SHORTEST_BY_SOUND:
                self._by_sound[_sound(word)].append(word)
        self._outlines = {outline for word in meanings for outline in _outlines(word)}
        self.correct = lru_cache(200_000)(self._correct)

    def _correct(self, word: str) -> str:
        if not (SHORTEST <= len(word) <= _LONGEST and word.isascii() and word.isalpha()) or word in self._real:
            return word
        alike = self._by_sound.get(_sound(word), []) if len(word) >= _SHORTEST_BY_SOUND else []
        if not alike and self._outlines.isdisjoint(_outlines(word)):
            return word
        edits = _edits(word)
        near = self._meanings.keys() & edits or {other for other in alike if not edits.isdisjoint(_edits(other))}
        if len({self._meanings[other] for other in near}) != 1:
            return word
        best = min(near, key=lambda other: (_sound(other) != _sound(word), other))
        rivals = {other for other in edits & self._real if other not in near and other.rstrip("s") != best.rstrip("s")}
        # A word may also be two run together, or a drug too new to be listed. Then it must sound the same as well.
        joined = any(word[:at] in self._real and word[at:] in self._real for at in range(4, len(word) - 3))
        return word if rivals or ((joined or is_drug(word)) and _sound(word) != _sound(best)) else best


def _outlines(word: str) -> list[str]:
    """The word, and the word without any one later letter. Two words that are one slip apart have one in common."""
    return [word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))]


def _edits(word: str) -> set[str]:
    """The words that are one slip away and start with the same letter."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    edits = {head + letter + rest for head, tail in cuts for rest in (tail, tail[1:]) for letter in ascii_lowercase}
    edits.update(head + rest for head, tail in cuts for rest in (tail[1:], tail[1:2] + tail[:1] + tail[2:]))
    return edits


def _sound(word: str) -> str:
    for letters, sound in _SOUNDS:
        word = re.sub(letters, sound, word)
    return word
