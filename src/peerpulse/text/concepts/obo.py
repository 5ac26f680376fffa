"""Read an ontology in the OBO flat file format, such as HPO, Mondo, the Disease Ontology or ChEBI."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.text.concepts.drug_names import synonym_rule

_KINDS = {"symptom": "HP SYMP OAE", "condition": "MONDO DOID ORDO", "drug": "CHEBI DRON", "procedure": "MAXO"}
_KIND_OF_PREFIX = {prefix: kind for kind, prefixes in _KINDS.items() for prefix in prefixes.split()}
_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*([A-Z]*)\s*([^\s\[]*)')
_VALUE = re.compile(r"(?:[^!{\\]|\\.)*")  # up to a comment or trailing modifiers


@dataclass
class Term:
    code: str = ""
    name: str = ""
    obsolete: bool = False
    parents: list[str] = field(default_factory=list)
    synonyms: list[tuple[str, str]] = field(default_factory=list)  # the exact ones, each with its type


def read_obo(path: Path) -> pl.DataFrame:
    """Names and exact synonyms. A term's kind comes from the prefix of its id."""
    terms = list(obo_terms(path))
    named = [(term.name, term) for term in terms] + [(text, term) for term in terms for text, _ in term.synonyms]
    rows = [(text, term.name, _KIND_OF_PREFIX.get(term.code.split(":")[0], "other"), term.code) for text, term in named]
    frame = pl.DataFrame(rows, dict.fromkeys(["term", "concept", "kind", "code"], pl.String), orient="row")
    return frame.with_columns(rule=synonym_rule())


def obo_terms(path: Path) -> Iterator[Term]:
    """The terms that have a name and are not obsolete."""
    try:
        with path.open(encoding="utf-8-sig") as lines:
            yield from (term for term in _stanzas(path, lines) if term.name and not term.obsolete)
    except UnicodeDecodeError as error:
        raise PeerpulseError(f"{path} is not UTF-8, as an OBO file must be. Save it as UTF-8.") from error


def _stanzas(path: Path, lines: Iterator[str]) -> Iterator[Term]:
    term = None
    for number, line in enumerate(lines, 1):
        tag, _, value = line.strip().partition(":")
        if tag.startswith("["):
            if term:
                yield term
            term = Term() if tag == "[Term]" else None
        elif term is None:
            continue
        elif tag in ("synonym", "exact_synonym"):
            if not (synonym := _SYNONYM.match(value.strip())):
                raise PeerpulseError(f'{path}, line {number}: write a synonym as in synonym: "tummy ache" EXACT []')
            if synonym[2] == "EXACT" or tag == "exact_synonym":
                term.synonyms.append((_unescaped(synonym[1]), synonym[3]))
        elif tag == "id":
            term.code = _value(value)
        elif tag == "name":
            term.name = _value(value)
        elif tag == "is_a":
            term.parents.append(_value(value))
        elif tag == "is_obsolete":
            term.obsolete = _value(value) == "true"
    if term:
        yield term


def _value(text: str) -> str:
    return _unescaped(_VALUE.findall(text)[0].strip())


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nWt" else escape[1], text)
