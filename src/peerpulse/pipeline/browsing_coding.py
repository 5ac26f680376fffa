"""Coding and adjudicating one item at a time, into the store that the sheets use."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from peerpulse.coding.codebook import NONE, UNSURE, Codebook, check_name
from peerpulse.coding.masking import Masker
from peerpulse.coding.settling import KEY
from peerpulse.errors import PeerpulseError
from peerpulse.pipeline import coding_sheets
from peerpulse.pipeline.units import contents
from peerpulse.study.folder import StudyFolder
from peerpulse.study.labels import Label, LabelStore

SOURCE, UNDO = "workbench", "workbench undo"
LONGEST_NOTE = 2000
_AHEAD = 100
Item = tuple[str, int | None]


@dataclass(frozen=True)
class Role:
    name: str
    adjudicator: bool = False
    # For a coder: pass over what someone else has answered. For an adjudicator: ties only.
    fewer: bool = False


class Texts:
    """Masked texts, fetched many items ahead since each fetch reads the posts. All go when the posts change."""

    def __init__(self, folder: StudyFolder) -> None:
        self._folder = folder
        self._held: tuple[list[str], Masker, dict[tuple[str, str], dict[str, Any]]] | None = None

    def get(self, book: Codebook, items: pl.DataFrame, place: int) -> dict[str, Any]:
        """`text`, and for a sentence its `context`."""
        posts = contents(self._folder, "posts")
        if self._held is None or self._held[0] != posts:
            self._held = posts, coding_sheets.study_masker(self._folder), {}
        _, masker, shown = self._held
        if (key := (book.unit, items["item"][place])) not in shown:
            near = items.slice(max(0, place - _AHEAD // 10), _AHEAD).select(KEY)
            for row in coding_sheets.shown(self._folder, book, near, masker).drop(KEY).iter_rows(named=True):
                shown[book.unit, row["item"]] = row
        return shown.get(key, {"text": None})


class Desk:
    """One person's items and answers at this moment. An item is known by the code that sheets give it."""

    def __init__(self, folder: StudyFolder, book: Codebook, role: Role) -> None:
        check_name("coder", role.name)
        self.book, self.role, self._store = book, role, LabelStore(folder)
        is_own = (pl.col("coder").str.to_lowercase() == role.name.lower()) & (pl.col("adjudicator") == role.adjudicator)
        self._everyones = self._store.current(book.name)
        self._answers, self._undoable = self._replay(self._store.history(book.name).filter(is_own))
        if role.adjudicator:
            open_ = coding_sheets.to_adjudicate(folder, book, disagreements=not role.fewer).select(KEY)
            undoable = pl.DataFrame([(a.post_id, a.position) for a in self._undoable], open_.schema, orient="row")
            items = pl.concat([open_, self._everyones.filter(is_own).select(KEY), undoable]).unique()
            self.items = items.with_columns(coding_sheets.item_codes(folder, items)).sort("item")
        else:
            # Nobody has an empty name, so this is every sampled item.
            items = coding_sheets.to_code(folder, book, "")
            self.items = items.with_columns(coding_sheets.item_codes(folder, items))
        self._keys: list[Item] = self.items.select(KEY).rows()
        taken = self._everyones.select(KEY).rows() if role.fewer and not role.adjudicator else []
        passed = {*self._answers, *taken}
        self.open = [place for place, key in enumerate(self._keys) if key not in passed]
        self.answered = sum(key in self._answers for key in self._keys)

    @property
    def can_undo(self) -> bool:
        return bool(self._undoable)

    def place(self, item: str) -> int:
        if (place := self.items["item"].index_of(item)) is None:
            raise PeerpulseError("That item is no longer yours to answer: it has been settled or removed.")
        return place

    def next_open(self, after: int = -1) -> int | None:
        """Items that were skipped come round again at the end."""
        return next((place for place in [*(p for p in self.open if p > after), *self.open] if place != after), None)

    def chosen(self, place: int) -> tuple[list[str], str]:
        """This person's codes for an item, `(none)` and `(unsure)` among them, and their note."""
        answer = self._answers.get(self._keys[place])
        return (_spelt(answer.codes), answer.note) if answer else ([], "")

    def votes(self, place: int) -> tuple[Counter[str], list[str]]:
        """How many coders gave each code, and their notes, but not who. Only an adjudicator is told."""
        post, position = self._keys[place]
        given = self._everyones.filter(pl.col("position").eq_missing(position), post_id=post, adjudicator=False)
        rows = given.select("labels", "note").rows() if self.role.adjudicator else []
        return Counter(code for codes, _ in rows for code in _spelt(codes)), sorted(note for _, note in rows if note)

    def choose(self, place: int, code: str, note: str) -> None:
        """Give a code. With multiple choice it joins the others, or leaves them if it was there."""
        codes = [code]
        if self.book.multiple and code not in (NONE, UNSURE):
            before = [each for each in self.chosen(place)[0] if each not in (NONE, UNSURE)]
            codes = [each for each in before if each != code] if code in before else [*before, code]
        self._save(place, codes, note)

    def annotate(self, place: int, note: str) -> None:
        self._save(place, self.chosen(place)[0], note)

    def undo(self) -> str | None:
        """Bring back what stood before the last answer given here, and return that item. It can be repeated."""
        if not self._undoable:
            return None
        earlier = self._undoable[-1]
        self._store.record(self.book.name, [earlier], UNDO)
        key = earlier.post_id, earlier.position
        return self.items["item"][self._keys.index(key)] if key in self._keys else None

    def _save(self, place: int, codes: Sequence[str], note: str) -> None:
        if len(note) > LONGEST_NOTE:
            raise PeerpulseError(f"A note may have {LONGEST_NOTE:,} characters, not {len(note):,}. Shorten it.")
        key = self._keys[place]
        if codes:
            label = Label(*key, self.role.name, self.book.answer(codes), self.role.adjudicator, note.strip())
            self._store.record(self.book.name, [label], SOURCE)
        elif key in self._answers:
            self._store.record(self.book.name, [self._withdrawal(key)], SOURCE)

    def _withdrawal(self, key: Item) -> Label:
        return Label(*key, self.role.name, None, self.role.adjudicator, withdrawn=True)

    def _replay(self, history: pl.DataFrame) -> tuple[dict[Item, Label], list[Label]]:
        """The standing answers, and what each undo would record, last first. A sheet's answer is never undone."""
        answers: dict[Item, Label] = {}
        undoable: list[Label] = []
        for post, position, codes, withdrawn, note, source in history[
            *KEY, "labels", "withdrawn", "note", "source"
        ].rows():
            key = post, position
            if source == SOURCE:
                undoable.append(answers.get(key) or self._withdrawal(key))
            elif source == UNDO:
                del undoable[-1:]
            elif key in answers:
                undoable = [label for label in undoable if (label.post_id, label.position) != key]
            if withdrawn:
                answers.pop(key, None)
            else:
                given = None if codes is None else tuple(codes)
                answers[key] = Label(post, position, self.role.name, given, self.role.adjudicator, note)
        return answers, undoable


def _spelt(codes: Sequence[str] | None) -> list[str]:
    return [UNSURE] if codes is None else list(codes) or [NONE]
