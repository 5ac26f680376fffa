"""What to say of a damaged part, and whether a command can make it again."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from peerpulse.errors import PeerpulseError
from peerpulse.study.catalogue import Catalogue, Part
from peerpulse.study.losses import IMPORT, Loss

#: These record how things once stood, which no step can work out afresh.
RECORDS = {
    "blocklist": "It keeps what was forgotten from being imported again, so put it back from a backup",
    "sample_frames": "It lists what a sample was drawn from. Run `peerpulse prevalence` with the sample's filters,"
    " or if the posts have changed since, put it back from a backup",
}
# `links` reads what is left of these to see what it has yet to fetch.
_READ_TO_RESUME = ("visits", "pages")
# Steps that are a stage of a command. Any other step's first word is its command.
_COMMANDS = {
    "categories": "compare",
    "death mentions": "deaths",
    "fetch": "links",
    "page topics": "topics",
    "post topics": "topics",
    "topic model": "topics",
    "words": "report",
}


@dataclass(frozen=True)
class Damage:
    study: Path
    file: str
    table: str
    step: str
    source: str | None = None  # of an import: the name of what was read

    def __str__(self) -> str:
        found = f"{self.study / self.file} is missing or damaged"
        otherwise = f"To go on without it: peerpulse drop-damaged --study {self.study}"
        if self.step == IMPORT:
            return f"{found}. Import or collect {self.source} again as before, which restores it. {otherwise}"
        if self.table in RECORDS:
            return f"{found}. {RECORDS[self.table]}. {otherwise}"
        command = _COMMANDS.get(self.step) or self.step.partition(" ")[0]
        return f"{found}. Run `peerpulse {command}` again, which redoes its work."


def of_parts(study: Path, catalogue: Catalogue, parts: Iterable[Part]) -> list[Damage]:
    """A part that the catalogue no longer lists was replaced, not damaged."""
    holders = ((part, catalogue.holder(part.file)) for part in parts)
    return [Damage(study, part.file, part.table, unit[0], unit[1].get("file")) for part, unit in holders if unit]


def of_losses(study: Path, catalogue: Catalogue) -> list[Damage]:
    return [_of_loss(study, loss) for loss in catalogue.losses() if loss.waiting]


def lacking(study: Path, catalogue: Catalogue) -> dict[str, list[Damage]]:
    """The tables that are short of rows which no step has set about making again, and why."""
    tables = defaultdict(list)
    for loss in catalogue.losses():
        for table, *_ in loss.parts:
            if loss.waiting and table not in _READ_TO_RESUME:
                tables[table].append(_of_loss(study, loss))
    return tables


def outcome(before: Sequence[Damage], after: Sequence[Damage]) -> str:
    """What to tell at the end of a command that began with damage."""
    if after:
        return _described(after)
    more = f", as were {len(before) - 1:,} more" if len(before) > 1 else ""
    return f"{before[0].study / before[0].file} was missing or damaged{more}. It has been replaced."


def _described(damage: Sequence[Damage]) -> str:
    more = f" ({len(damage) - 1:,} more: see `peerpulse status`)" if len(damage) > 1 else ""
    return f"{damage[0]}{more}"


def refuse(damage: Sequence[Damage]) -> None:
    if damage:
        raise PeerpulseError(_described(damage))


def _of_loss(study: Path, loss: Loss) -> Damage:
    table = next(table for table, file, *_ in loss.parts if file == loss.damaged)
    return Damage(study, loss.damaged, table, loss.step, json.loads(loss.details).get("file"))
