"""Expand the wordings that ship in `data/`. The notation is described at the top of `symptoms.toml`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.text.words import lexicon


@cache
def shipped(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


def listed(name: str, key: str) -> list[str]:
    return str(shipped(name)[key]).split()


def shipped_terms(name: str) -> pl.DataFrame:
    """Each concept's name and wordings, and idioms with no concept."""
    content = dict(shipped(name))
    parts, idioms = content.pop("parts", {}), content.pop("idioms", "")
    rows: list[tuple[str | None, ...]] = [(term, None, None, None) for term in expand(idioms, parts)]
    for kind, types in content.items():
        for semantic_type, concepts in types.items() if isinstance(types, dict) else ():
            for concept, wordings in concepts.items():
                terms = expand(f"{concept}; {wordings}", parts)
                rows += [(term, concept, kind, semantic_type) for term in terms]
    return pl.DataFrame(rows, dict.fromkeys(["term", "concept", "kind", "semantic_type"], pl.String), orient="row")


def expand(wordings: str, parts: dict[str, str]) -> list[str]:
    """
    >>> expand("{dry|sore} eye; lose+ hair", {})
    ['dry eye', 'lose hair', 'loses hair', 'losing hair', 'lost hair', 'sore eye']
    """
    while "<" in wordings:
        wordings = re.sub(r"<(\w+)>", lambda part: f"{{{parts[part[1]]}}}", wordings)
    wordings = re.sub(r"([a-z]+)\+", lambda verb: f"{{{'|'.join([verb[1], *_forms()[verb[1]]])}}}", wordings)
    return sorted({" ".join(term.split()) for wording in wordings.split(";") for term in _choices(wording)} - {""})


def _choices(wording: str) -> set[str]:
    """Braces may be nested, so each open one has its finished choices and its choice in progress."""
    levels: list[tuple[set[str], set[str]]] = [(set(), {""})]
    for piece in re.split(r"([{|}])", wording):
        if piece == "{":
            levels.append((set(), {""}))
        elif piece == "|":
            levels[-1] = (set.union(*levels[-1]), {""})
        else:
            endings = set.union(*levels.pop()) if piece == "}" else {piece}
            finished, starts = levels[-1]
            levels[-1] = (finished, {start + ending for start in starts for ending in endings})
    return levels[0][1]


@cache
def _forms() -> dict[str, list[str]]:
    return dict(lexicon().filter(kind="verb").group_by("lemma").agg("word").iter_rows())
