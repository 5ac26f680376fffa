"""Dictionaries of word categories: the open one that ships in `data/`, and a user's own in LIWC's `.dic` format."""

import hashlib
import re
import tomllib
import warnings
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.text.wordlists import DATA, File
from peerpulse.text.words import lexicon

MOST_BYTES, MOST_CATEGORIES, MOST_PHRASE_TOKENS = 20_000_000, 500, 12
_OPEN = DATA / "categories.toml"
_NAMED_LINES = 10
# Without its apostrophe, each of these is another word.
_NEEDS_APOSTROPHE = {"i'll", "i'd", "we're", "we'll", "we'd", "he'll", "she'll", "she'd", "it's", "let's"}


@dataclass(frozen=True)
class Dictionary:
    """`entries` maps a lower-case word or phrase to positions in `categories`. A word may end in the wildcard `*`."""

    name: str
    categories: tuple[str, ...]
    entries: dict[str, set[int]]


def load_dictionary(path: File | None = None) -> Dictionary:
    """A `.dic` file, or without one the open dictionary."""
    return _open_dictionary() if path is None else _read_dic(Path(path).expanduser())


def dictionary_digest(path: File | None = None) -> str:
    return hashlib.sha256(_content(_OPEN if path is None else Path(path).expanduser())).hexdigest()[:16]


@cache
def _open_dictionary() -> Dictionary:
    listed = {name: words.split() for name, words in tomllib.loads(_OPEN.read_text(encoding="utf-8")).items()}
    lemmas = [word[:-1] for words in listed.values() for word in words if word.endswith("+")]
    inflected = lexicon().filter(pl.col("kind").is_in(["noun", "verb"]), pl.col("lemma").is_in(lemmas))
    forms = dict(inflected.group_by("lemma").agg("word").iter_rows())
    members: dict[str, set[str]] = defaultdict(set)
    for name, words in listed.items():
        for word in words:
            if word.startswith("@"):
                members[name] |= members[word[1:]]
            elif word.endswith("+"):
                members[name] |= {word[:-1], *forms.get(word[:-1], ())}
            else:
                members[name] |= {word.replace("_", " ")}
                if "'" in word and word not in _NEEDS_APOSTROPHE:
                    members[name].add(word.replace("'", ""))
    entries: dict[str, set[int]] = defaultdict(set)
    for position, name in enumerate(listed):
        for word in members[name]:
            entries[word].add(position)
    return Dictionary("open dictionary", tuple(listed), dict(entries))


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise PeerpulseError(f"{path}: {error.strerror}. Give the path of a .dic file.") from error
    if len(content) > MOST_BYTES:
        raise PeerpulseError(f"{path} is over {MOST_BYTES // 10**6} MB, the limit for a dictionary.")
    return content


def _read_dic(path: Path) -> Dictionary:
    from charset_normalizer import from_bytes

    decoded = from_bytes(_content(path), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise PeerpulseError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    numbered = enumerate(re.split(r"\r\n?|\n", str(decoded)), 1)
    lines = [(number, line.strip()) for number, line in numbered if line.strip()]
    marks = [at for at, (_, line) in enumerate(lines) if line == "%"]
    if len(marks) < 2:
        raise PeerpulseError(f"{path} is not a .dic file: its numbered categories must stand between two lines of '%'.")
    problems = [(number, "it stands before the first '%'") for number, _ in lines[: marks[0]]]
    names = _categories(path, lines[marks[0] + 1 : marks[1]], problems)
    positions = {code: position for position, code in enumerate(names)}
    entries: dict[str, set[int]] = defaultdict(set)
    for number, line in lines[marks[1] + 1 :]:
        entry, codes = _entry(line)
        if problem := _fault(entry, codes, names):
            problems.append((number, problem))
        else:
            entries[entry] |= {positions[code] for code in codes}
    named = "; ".join(f"line {number}: {why}" for number, why in problems[:_NAMED_LINES])
    if more := [str(number) for number, _ in problems[_NAMED_LINES:]]:
        named += f"; also lines {', '.join(more[:100])}{' and more' if more[100:] else ''}"
    if not entries:
        raise PeerpulseError(f"{path} has no usable entry, such as 'happy', a tab and a category's number. {named}")
    if problems:
        warnings.warn(f"{path}: {len(problems):,} line(s) left out: {named}.", PeerpulseWarning, stacklevel=3)
    return Dictionary(path.name, tuple(names.values()), dict(entries))


def _categories(path: Path, lines: list[tuple[int, str]], problems: list[tuple[int, str]]) -> dict[str, str]:
    names: dict[str, str] = {}
    for number, line in lines:
        # LIWC2015 follows a short name with a long one in brackets.
        if not (match := re.fullmatch(r"([0-9]+) (.+?)(?: \(.*\))?", " ".join(line.split())[:200])):
            problems.append((number, f"{line[:40]!r} is not a number and a category's name"))
            continue
        code, name = match[1].lstrip("0"), match[2]
        if names.get(code, name) != name or (code not in names and name in names.values()):
            raise PeerpulseError(f"{path}, line {number}: the number or name in {line[:40]!r} is taken. Change it.")
        names[code] = name
        if len(names) > MOST_CATEGORIES:
            raise PeerpulseError(f"{path} has over {MOST_CATEGORIES} categories. Keep those that you need.")
    return names


def _entry(line: str) -> tuple[str, list[str]]:
    """A tab ends the entry. On a line without one, the numbers at the end are the categories."""
    if "\t" in line:
        entry, rest = line.split("\t", 1)
        words, codes = entry.split(), rest.split()
    else:
        words = line.split()
        end = len(words)
        while end > 1 and words[end - 1].isdecimal():
            end -= 1
        words, codes = words[:end], words[end:]
    return " ".join(words).lower(), [code.lstrip("0") for code in codes]


def _fault(entry: str, codes: list[str], names: dict[str, str]) -> str | None:
    shown = repr(entry[:40])
    if re.search(r"\(\w[\w ']*\)", entry) or any(re.search("[(<]", code) for code in codes):
        return f"{shown} has a condition on its neighbours, which is not supported"
    if not codes:
        return f"{shown} has no category"
    if unknown := [code for code in codes if code not in names]:
        return f"{shown} names category {unknown[0][:20] or '0'!r}, which is not declared"
    if re.search(r"\*\w|(?:^| )\*", entry):
        return f"{shown} has a * that does not end a word"
    if len(re.findall(r"[\w']+|[^\s*]", entry)) > MOST_PHRASE_TOKENS:
        return f"{shown} is over {MOST_PHRASE_TOKENS} words and marks long"
    return None
