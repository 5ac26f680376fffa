"""Spelling figures that stand together. In a large study the usual decimal places would show "25% to 25%"."""

import math

_MOST_ADDED = 3


def figures(*values: float, usual: int = 2, sign: str = "") -> list[str]:
    """Two values, or an estimate and its interval, with the `usual` places or as many more as tell them apart.

    >>> figures(1.9612, 1.9587, 1.9637, sign="+")
    ['+1.961', '+1.959', '+1.964']
    """
    gap = (max(values) - min(values)) / (len(values) - 1)
    needed = math.ceil(-math.log10(gap)) if 0 < gap < math.inf else usual
    return [f"{value:{sign}.{min(max(usual, needed), usual + _MOST_ADDED)}f}" for value in values]


def percents(*shares: float, usual: int = 0) -> list[str]:
    return [f"{each}%" for each in figures(*(100 * share for share in shares), usual=usual)]
