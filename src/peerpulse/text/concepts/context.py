"""What the words round a match say: that it is denied, or that an everyday word names a drug."""

import numpy as np

from peerpulse.text.concepts.tokens import DOSE, Tokens
from peerpulse.text.concepts.wordings import listed


def negated(tokens: Tokens, first: np.ndarray, last: np.ndarray, drug: np.ndarray) -> np.ndarray:
    """Whether each match is denied, after NegEx (Chapman et al. 2001). Matches are in order and do not overlap."""
    denial, linking = tokens.among(listed("cues", "denials")), tokens.among(listed("cues", "linking"))
    denial[_covered(first, last)] = False  # "no appetite" denies nothing that follows
    linking_drugs = linking | tokens.among(listed("cues", "linking_drugs"))
    reached = np.where(drug, _reach(tokens, first, linking_drugs), _reach(tokens, first, linking))
    denied = _at(tokens, denial, first, reached - first)

    # A denial runs along a list that closes with "or": "no nausea, cramps or rash". It stops at "no nausea, tired".
    comma, either = tokens.among([","]), tokens.among(["or", "nor", "/"])
    between = np.append(np.where(tokens.row[first[1:]] == tokens.row[last[:-1]], first[1:] - last[:-1] - 1, 0), 0)
    by_comma = (between == 1) & _at(tokens, comma, last, 1)
    by_either = (between == 1) & _at(tokens, either, last, 1)
    by_either |= (between == 2) & _at(tokens, comma, last, 1) & _at(tokens, either, last, 2)
    by_either |= (between == 2) & _at(tokens, either, last, 1) & _at(tokens, linking, last, 2)
    matches = np.arange(len(first))
    closing = np.minimum.accumulate(np.where(by_comma, len(first), matches)[::-1])[::-1]
    opens_list = ~np.append(False, by_either[closing])[:-1]
    denied |= denied[np.maximum.accumulate(np.where(opens_list, matches, 0))]

    # "Pain free", but not "insulin free of charge".
    denied |= _at(tokens, tokens.among(["free"]), last, 1) & ~drug
    ruled, out = tokens.among(["ruled"]), tokens.among(["out"])
    denied |= _at(tokens, ruled, first, -2) & _at(tokens, out, first, -1)
    denied |= _at(tokens, tokens.among(["was", "were"]), last, 1) & _at(tokens, ruled, last, 2)
    return denied


def named_as_drug(tokens: Tokens, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Whether each match has a dose beside it, is prescribed, or has a capital and is taken."""
    dose = tokens.among([DOSE])
    dosed = _at(tokens, dose, last, 1) | _at(tokens, dose, first, -1)
    dosed |= _at(tokens, dose, first, -2) & _at(tokens, tokens.among(["of"]), first, -1)
    taking, escorting, before_on = (tokens.among(listed("cues", name)) for name in ("taking", "escorting", "before_on"))
    lower = tokens.where(tokens.written.str.contains("^[a-z]"))
    taken = _at(tokens, taking & lower, first, -1) & ~_at(tokens, escorting, last, 1)
    taken |= _at(tokens, tokens.among(["on"]) & lower, first, -1) & _at(tokens, before_on, first, -2)
    return dosed | _at(tokens, tokens.among(["prescribed"]), first, -1) | (taken & ~lower[first])


def _at(tokens: Tokens, flags: np.ndarray, places: np.ndarray, step: int | np.ndarray) -> np.ndarray:
    """The flag of the token `step` away from each place, if that is in the same text."""
    there = np.clip(places + step, 0, len(flags) - 1)
    return flags[there] & (there == places + step) & (tokens.row[there] == tokens.row[places])


def _reach(tokens: Tokens, places: np.ndarray, linking: np.ndarray) -> np.ndarray:
    """The nearest token before each place that is not a linking word, or -1."""
    return np.append(-1, np.maximum.accumulate(np.where(linking, -1, np.arange(len(tokens.row)))))[places]


def _covered(first: np.ndarray, last: np.ndarray) -> np.ndarray:
    lengths = last - first + 1
    return np.repeat(first - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
