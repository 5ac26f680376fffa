"""Taking in people's labels from a file or from a column of the posts. A file is stored whole or not at all."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from peerpulse.coding.builtin import BUILT_IN
from peerpulse.coding.codebook import MOST_CODES, NONE, SUB, UNSURE, Codebook, fold, parent
from peerpulse.coding.settling import KEY
from peerpulse.coding.tables import Answer, Columns, listed
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.pipeline.coding_files import about, read_answers
from peerpulse.pipeline.coding_samples import declare_random
from peerpulse.pipeline.coding_sheets import item_codes
from peerpulse.pipeline.labels import codebooks, find_codebook, item_batches
from peerpulse.sources.posts import FIXED
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.study.labels import Label, LabelStore

Item = tuple[str, int | None]
_SHOWN = 5


@dataclass(frozen=True)
class Intake:
    """What the user says about labels, where the labels do not say it themselves."""

    codebook: str | None = None
    coder: str | None = None
    random: bool = False
    blank_is_none: bool = False
    columns: Columns = field(default_factory=Columns)


@dataclass(frozen=True)
class Received:
    source: str
    codebook: str
    new: int
    changed: int
    known: int
    blank: int
    unmatched: int = 0

    def __str__(self) -> str:
        more = {"changed": self.changed, "read before": self.known, "blank": self.blank, "unmatched": self.unmatched}
        rest = "".join(f", {count:,} {what}" for what, count in more.items() if count)
        return f"{self.source}: {self.new:,} new labels for {self.codebook}{rest}."


def read_file(folder: StudyFolder, selection: Selection, path: Path, intake: Intake) -> Received:
    answers = [
        each for each in read_answers(path, intake.columns) if each.cells or each.about.keys() & {"item", "id", "text"}
    ]
    with about(path):
        named = sorted({each.about["codebook"] for each in answers if "codebook" in each.about})
        if len({*named, *filter(None, [intake.codebook])}) > 1:
            raise PeerpulseError(f"its labels are for {' and '.join(named)}. Read each under its own codebook.")
        book = find_codebook(folder, named[0] if named else intake.codebook)
        items = _match(folder, selection, book, answers)
        lost = [each.row for each, item in zip(answers, items, strict=True) if item is None]
        if lost and not any(items):
            raise PeerpulseError(
                f"no row matches a {book.unit} of {folder.path} by its item, id or text. Check --study, or import the"
                " texts first."
            )
        matched = [(item, each) for item, each in zip(items, answers, strict=True) if item]
        received = _store(folder, selection, book, matched, intake, path.name, len(lost))
    if lost:
        rows = ", ".join(map(str, lost[:_SHOWN])) + ", …" * (len(lost) > _SHOWN)
        message = f"{path}: {len(lost):,} row(s) match no {book.unit} of the study and were not stored: {rows}."
        warnings.warn(message, PeerpulseWarning, stacklevel=2)
    return received


def read_column(folder: StudyFolder, selection: Selection, column: str, intake: Intake, multiple: bool) -> Received:
    """Without a codebook of the name, the column's values become one."""
    others = [name for name in folder.scan("posts").collect_schema() if name not in (*FIXED, "author_role")]
    if (heading := next((name for name in others if fold(name) == fold(column)), None)) is None:
        raise PeerpulseError(f"The posts have no column {column!r}. They have: {', '.join(others) or 'no other'}.")
    cells = selection.posts().select("id", pl.selectors.by_name(heading).as_expr().alias("cell"))
    rows = (cells if intake.blank_is_none else cells.drop_nulls("cell")).collect(engine="streaming")
    name = intake.codebook or re.sub(r"\W+", " ", heading).strip()[:50]
    with about(f"Column {heading!r}"):
        book = (BUILT_IN | codebooks(folder)).get(name) or _made_from(name, rows["cell"], multiple)
        if book.unit != "post":
            raise PeerpulseError(f"it labels posts, but {name} is for sentences. Give another name with --codebook.")
        about_all = {"coder": re.sub(r"\W+", " ", f"column {heading}")[:60].strip()}
        answers = [((post, None), Answer(0, listed(cell), about_all)) for post, cell in rows.iter_rows()]
        return _store(folder, selection, book, answers, intake, f"column {heading}", 0)


def _made_from(name: str, cells: pl.Series, multiple: bool) -> Codebook:
    codes: dict[str, str] = {}
    for cell in cells.drop_nulls().unique(maintain_order=True):
        parts = [part.strip() for each in listed(cell) for part in re.split("[|;,]" if multiple else "[|]", each)]
        if len(parts) > 1 and not multiple:
            raise PeerpulseError(f"{cell[:60]!r} holds several codes. Add --multiple.")
        for part in filter(None, parts):
            top = codes.setdefault(fold(parent(part)), parent(part))
            codes.setdefault(fold(part), top + part.removeprefix(parent(part)) if SUB in part else top)
        if len(codes) > MOST_CODES:
            raise PeerpulseError(f"it has over {MOST_CODES} different values, so it does not hold codes.")
    kept = sorted(code for folded, code in codes.items() if folded not in (NONE, UNSURE))
    return Codebook(name, dict.fromkeys(kept, ""), multiple)


def _store(
    folder: StudyFolder,
    selection: Selection,
    book: Codebook,
    answers: Sequence[tuple[Item, Answer]],
    intake: Intake,
    source: str,
    unmatched: int,
) -> Received:
    """An item may fill several rows, as a long text does: its rows are read together."""
    if intake.blank_is_none and not book.multiple:
        raise PeerpulseError(f"--blank-is-none needs multiple choice, and {book.name} takes one code.")
    if intake.coder and len(named := {each.about.get("coder", "").casefold() for _, each in answers} - {""}) > 1:
        raise PeerpulseError(f"it names {len(named)} coders, whose labels --coder would mix. Leave that out.")
    grouped = defaultdict(list)
    for item, each in answers:
        grouped[item, intake.coder or each.about.get("coder"), each.about.get("role") == "adjudicator"].append(each)
    labels, faults = [], []
    for (item, coder, adjudicator), rows in grouped.items():
        cells = [cell for each in rows for cell in each.cells]
        if not cells and not intake.blank_is_none:
            continue
        if coder is None:
            raise PeerpulseError(f"row {rows[0].row} does not say who coded it. Give --coder NAME.")
        note = " ".join(each.about["note"] for each in rows if "note" in each.about)
        try:
            labels.append(Label(*item, coder, book.answer(cells), adjudicator, note))
        except PeerpulseError as error:
            faults.append(f"row {rows[0].row}: {error}" if rows[0].row else f"post {item[0]}: {error}")
            if len(faults) == _SHOWN:
                break
    if faults:
        raise PeerpulseError("\n".join(["nothing was stored. Mend the following, and read it again.", *faults]))
    store = LabelStore(folder)
    store.save_codebook(book)
    new, changed = store.record(book.name, labels, source, replay=True)
    if intake.random:
        items = pl.DataFrame([item for item, *_ in grouped], {"post_id": pl.String, "position": pl.Int64}, orient="row")
        declare_random(folder, selection, book, items)
    return Received(source, book.name, new, changed, len(labels) - new - changed, len(grouped) - len(labels), unmatched)


def _match(folder: StudyFolder, selection: Selection, book: Codebook, answers: Sequence[Answer]) -> list[Item | None]:
    """By the sheet's item code, or else by text and id. An id alone counts only where the row has no text: another
    tool's row number may happen to be some post's id."""
    store = LabelStore(folder)
    known = pl.concat([store.sampled(book.name).select(KEY), store.history(book.name).select(KEY)]).unique()
    by_code: dict[str, Item] = dict(zip(item_codes(folder, known), known.rows(), strict=True))
    found = [by_code.get(each.about.get("item", "").lower()) for each in answers]
    if all(found):
        return found

    rows = pl.DataFrame(
        [[each.about.get(name) for name in ("id", "position", "text")] for each in answers],
        dict.fromkeys(("id", "position", "text"), pl.String),
        orient="row",
    ).with_columns(
        _squeezed(), pl.col("id").str.replace(r"^(\d+)\.0$", "$1"), pl.col("position").cast(pl.Float64, strict=False)
    )
    wanted = pl.col("post_id").is_in(rows["id"].implode()) | pl.col("text").is_in(rows["text"].implode())
    texts: dict[Item, str] = {}
    for batch in item_batches(folder, selection, book.unit):
        texts |= {(post, at): text for post, at, text in batch.select(*KEY, _squeezed()).filter(wanted).rows()}
    by_text, sampled = defaultdict(list), set(by_code.values())
    for item in sorted(texts, key=lambda item: item not in sampled):
        by_text[texts[item]].append(item)

    for place, (post, position, text) in enumerate(rows.iter_rows()):
        item = (post, int(position) if book.unit == "sentence" and position is not None else None)
        if item in texts and (text is None or _alike(text, texts[item])):
            found[place] = found[place] or item
        elif text in by_text:
            found[place] = found[place] or by_text[text][0]
    return found


def _squeezed() -> pl.Expr:
    return pl.col("text").str.replace_all(r"\s+", " ")


def _alike(given: str, held: str) -> bool:
    """Import may have added a title, cut a quotation or put in pseudonyms, so most words will do."""
    words = sorted((set(given.split()), set(held.split())), key=len)
    return 2 * len(words[0] & words[1]) > len(words[0])
