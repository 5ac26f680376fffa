"""A codebook: the codes that people choose among, and what each means."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from peerpulse.errors import PeerpulseError

SUB = " > "
NONE, UNSURE = "(none)", "(unsure)"
UNITS = ("post", "sentence")
MOST_CODES, LONGEST_CODE = 500, 120

Codes = tuple[str, ...]


@dataclass(frozen=True)
class Codebook:
    """A sub-code is spelt `code > sub-code`. Its code can also be chosen alone.

    >>> Codebook("needs", {"support": "Asks for comfort", "treatment": "", "treatment > diet": ""}).codes
    ('support', 'treatment', 'treatment > diet')
    """

    name: str
    definitions: dict[str, str]
    multiple: bool = False
    unit: str = "post"

    def __post_init__(self) -> None:
        check_name("codebook", self.name)
        if self.unit not in UNITS:
            raise PeerpulseError(f"--unit {self.unit!r} is unknown. Choose from: {', '.join(UNITS)}.")
        fewest = 1 if self.multiple else 2
        if not fewest <= len(self.codes) <= MOST_CODES:
            raise PeerpulseError(f"A codebook needs {fewest} to {MOST_CODES} codes, not {len(self.codes):,}.")
        for code in self.codes:
            if not code.strip() or len(code) > LONGEST_CODE or "|" in code or fold(code) in (NONE, UNSURE):
                raise PeerpulseError(
                    f"{code[:LONGEST_CODE]!r} cannot be a code. Use up to {LONGEST_CODE} characters without '|',"
                    f" other than {NONE} and {UNSURE}."
                )
            if self._spellings[fold(code)] != code:
                raise PeerpulseError(f"The codes {code!r} and {self._spellings[fold(code)]!r} are alike. Rename one.")
            if parent(code) not in self.definitions:
                raise PeerpulseError(f"The sub-code {code!r} needs the code {parent(code)!r}. Add it.")

    @cached_property
    def codes(self) -> Codes:
        return tuple(self.definitions)

    @property
    def choice(self) -> str:
        return "multiple" if self.multiple else "single"

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """A sub-code may be typed without its code, where that leaves no doubt."""
        short = [fold(code.partition(SUB)[2]) for code in self.codes]
        bare = {name: code for name, code in zip(short, self.codes, strict=True) if name and short.count(name) == 1}
        return bare | {fold(code): code for code in self.codes}

    def family(self, code: str) -> Codes:
        """The labels that count towards a code: itself and its sub-codes."""
        return tuple(each for each in self.codes if code in (each, parent(each)))

    def answer(self, cells: Iterable[str]) -> Codes | None:
        """What a coder typed, as codes in the codebook's order; None if the coder was unsure."""
        given = {fold(part): part for cell in cells for part in self._parts(cell)}
        if (UNSURE in given or NONE in given) and len(given) > 1:
            raise PeerpulseError(f"{' and '.join(map(repr, given.values()))} contradict each other. Keep one.")
        if UNSURE in given:
            return None
        chosen = {self._code(text) for folded, text in given.items() if folded != NONE}
        chosen -= {parent(code) for code in chosen if SUB in code}
        if not self.multiple and len(chosen) != 1:
            raise PeerpulseError(
                f"{self.name} takes exactly one code for each {self.unit}, not {', '.join(sorted(chosen)) or NONE}."
                f" Choose one, or {UNSURE}."
            )
        return tuple(code for code in self.codes if code in chosen)

    def _parts(self, cell: str) -> list[str]:
        """A code may itself hold a comma, a semicolon or doccano's #: those separate only what is no code."""
        parts = [cell]
        for separator in "|;,#":
            parts = [
                piece
                for part in parts
                for piece in ([part] if fold(part) in self._spellings else part.split(separator))
            ]
        return [part.strip() for part in parts if part.strip()]

    def _code(self, text: str) -> str:
        if code := self._spellings.get(fold(text)):
            return code
        near = get_close_matches(fold(text)[:LONGEST_CODE], self._spellings, 1)
        fix = f"Did you mean {self._spellings[near[0]]!r}?" if near else f"Choose from: {', '.join(self.codes[:20])}."
        raise PeerpulseError(f"{text[:60]!r} is not a code of {self.name}. {fix}")


def parent(code: str) -> str:
    return code.partition(SUB)[0]


def fold(text: str) -> str:
    """Letter case and spacing never tell two codes apart, nor does the apostrophe that guards a CSV cell."""
    return " ".join(text.replace(">", " > ").replace("_", " ").replace("’", "'").casefold().split()).removeprefix("'")


def check_name(kind: str, name: str) -> None:
    """Names of codebooks and coders become parts of file names."""
    if not re.fullmatch(r"\w(?:[\w .'@-]{0,58}\w)?", name):
        raise PeerpulseError(f"{name!r} cannot name a {kind}. Use up to 60 letters, digits, spaces and hyphens.")
