"""Folds for cross-validation that are stratified by code and keep each thread and each author on one side."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from peerpulse.errors import PeerpulseError
from peerpulse.inputs import as_list


class Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def group_numbers(groups: Any, size: int) -> np.ndarray:
    """A row of numbers for each kind of group. `groups` is None, one column, or a frame or dict of columns.

    An item with a missing value is in a group of its own.
    """
    if groups is None:
        return np.arange(size)[None]
    names = list(groups) if isinstance(groups, Mapping) else getattr(groups, "columns", None)
    rows = []
    for column in [groups] if names is None else [groups[name] for name in names]:
        values, numbers = as_list(column, "groups"), dict[Any, int]()
        if len(values) != size:
            raise PeerpulseError(f"There are {size:,} items but {len(values):,} groups. Give one for each.")
        rows.append([numbers.setdefault(object() if value is None else value, len(numbers)) for value in values])
    return np.array(rows, dtype=np.int64).reshape(len(rows), size)


def make_folds(flags: np.ndarray, groups: np.ndarray, count: int = 5, seed: int = 0) -> list[Fold]:
    """Folds that test every item once, and never train on an item that shares a group with a tested one.

    Authors write in many threads, which can chain most of a forum into one lump that no fold could hold. The split
    is then made by one kind of group, and items that are tied to the test side by another are left out of training.
    """
    partitions = [_lumps(groups), *groups] if len(groups) > 1 else list(groups)
    choices = [_purged(_deal(flags, each, count, np.random.default_rng(seed)), groups) for each in partitions]
    usable = [folds for folds in choices if all(len(fold.train) for fold in folds)]
    if not usable:
        raise PeerpulseError(
            "The labelled items cannot be split for validation: they all share a thread, an author or a text."
            " Label items from more of them."
        )
    return max(usable, key=lambda folds: sum(len(fold.train) * len(fold.test) for fold in folds))


def _lumps(groups: np.ndarray) -> np.ndarray:
    kinds, size = groups.shape
    items, nodes = np.tile(np.arange(size), kinds), (groups + size * np.arange(1, kinds + 1)[:, None]).ravel()
    graph = sparse.coo_array((np.ones(len(items)), (items, nodes)), shape=(nodes.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1][:size]


def _deal(flags: np.ndarray, group: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Give each group, those with most of a code first, to the fold that has least of what the group brings."""
    _, group = np.unique(group, return_inverse=True)
    columns = np.column_stack([flags, np.ones(len(flags))])
    shares = np.zeros((group.max() + 1, columns.shape[1]))
    np.add.at(shares, group, columns / np.maximum(1, columns.sum(axis=0)))
    order = random.permutation(len(shares))
    held, home = np.zeros((count, shares.shape[1])), np.empty(len(shares), int)
    for each in order[np.argsort(-shares[order].max(axis=1), kind="stable")]:
        home[each] = np.argmin(held @ shares[each])
        held[home[each]] += shares[each]
    return home[group]


def _purged(home: np.ndarray, groups: np.ndarray) -> list[Fold]:
    tests = [np.flatnonzero(home == number) for number in np.unique(home)]
    return [Fold(np.flatnonzero(~np.any([np.isin(g, g[test]) for g in groups], axis=0)), test) for test in tests]
