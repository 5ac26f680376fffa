"""Units with a damaged part, while a command has the chance to do their work again.

A writer takes them out of the catalogue, so that their steps see work to do. What is done again gets the old unit's
place, which keeps every table's rows in their order. What the command does not touch goes back, still damaged: so
nothing is ever quietly left out, and a part can still be put back from a backup.
"""

from dataclasses import dataclass, replace
from typing import Any

#: The step whose units are named `SOURCE/N`, and list the batches of their source that they hold.
IMPORT = "import"

Batch = tuple[str, int]


@dataclass(frozen=True)
class Loss:
    step: str
    name: str
    fingerprint: str
    details: str  # as the catalogue had them
    parts: list[list[Any]]  # the fields of each
    damaged: str  # the file
    number: int | None  # its place in the catalogue, while it can be had again
    batches: list[Batch]  # of an import: those still to be read again
    waiting: bool = True  # whether its tables lack rows that no step has set about making


def after_work(losses: list[Loss], step: str, name: str) -> tuple[Loss | None, list[Loss]]:
    """The loss that a new unit of any other step makes good, and those that are left."""
    same = next((loss for loss in losses if (loss.step, loss.name) == (step, name)), None)
    return same, [loss for loss in losses if loss is not same]


def after_import(losses: list[Loss], name: str, fingerprint: str, read: list[Batch]) -> tuple[Loss | None, list[Loss]]:
    """As `after_work`. An import numbers its units afresh, so one is known by its batches.

    Names are given back only in their old order, so that none is one that the import has yet to give out.
    """
    source = name.partition("/")[0]
    own = [loss for loss in losses if loss.step == IMPORT and loss.name.partition("/")[0] == source]
    others = [loss for loss in losses if loss not in own]
    if not own or own[0].fingerprint != fingerprint:  # other options: the new reading replaces the old one whole
        return None, others
    if not read:
        return None, losses
    if own[0].number is not None and own[0].batches == read:
        return own[0], [*others, *own[1:]]
    done = set(read)
    left = (replace(loss, number=None, batches=[each for each in loss.batches if each not in done]) for loss in own)
    return None, [*others, *(loss for loss in left if loss.batches)]
