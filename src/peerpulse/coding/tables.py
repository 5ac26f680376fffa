"""Making sense of people's tables: a codebook, and labels from a sheet, Label Studio, doccano or anywhere else."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from peerpulse.coding.codebook import SUB, UNSURE, fold
from peerpulse.errors import PeerpulseError

Row = tuple[int, Mapping[str, str | None]]  # its number, and its cells under their folded headings

CODE_HEADINGS = ("code", "label", "category", "theme", "name")
ITEM_HEADINGS = ("item", "text", "post id", "id")
_DEFINITIONS = ("definition", "description", "meaning")
_SUB_CODES = r"sub[ -]?(?:code|category|theme)s?"
_LABELS = r"(?:codes?|labels?|cats|choice)(?: ?\d+)?"


def definitions(rows: list[Row], heading: str) -> dict[str, str]:
    """A codebook's codes. A row with a sub-code and no code belongs to the code above it, as under merged cells."""
    found: dict[str, str] = {}
    listed, code = set(), None
    for number, cells in rows:
        sub = next((cell for name, cell in cells.items() if re.fullmatch(_SUB_CODES, name)), None)
        meaning = next((cells[name] for name in _DEFINITIONS if name in cells), None) or ""
        if not (cells[heading] or sub or meaning):
            continue
        code = cells[heading] or (code if sub else None)
        if not code:
            raise PeerpulseError(f"row {number} has no {heading}. Fill it in, or delete the row.")
        top, _, rest = (" ".join(part.split()) for part in code.partition(SUB))
        top = next((known for known in found if fold(known) == fold(top)), top)
        name = SUB.join(filter(None, [top, rest, " ".join((sub or "").split())]))
        if fold(name) in listed:
            raise PeerpulseError(f"row {number} repeats the code {name!r}. Keep one.")
        listed.add(fold(name))
        found.setdefault(top, "")
        found[name] = meaning
    return found


@dataclass(frozen=True)
class Answer:
    """What one row says, before it is matched to an item and to the codebook. With no `cells` it was left blank."""

    row: int
    cells: list[str]
    about: dict[str, str] = field(default_factory=dict)  # item, id, position, text, coder, role, codebook, note


@dataclass(frozen=True)
class Columns:
    """Headings that the user has named."""

    label: str | None = None
    id: str | None = None
    text: str | None = None


def answers(rows: list[Row], named: Columns) -> Iterator[Answer]:
    headings = list(rows[0][1])
    tasks = "annotations" in headings and any(name.startswith("data.") for name in headings)
    known = [name.removeprefix("data.") for name in headings if name.startswith("data.")] if tasks else headings
    for given in (named.id, named.text, None if tasks else named.label):
        if given and fold(given) not in known:
            raise PeerpulseError(f"there is no column {given!r}. It has: {', '.join(known[:30])}.")
    labels = [fold(named.label)] if named.label else [name for name in known if re.fullmatch(_LABELS, name)]
    if not labels and not tasks:
        raise PeerpulseError(f"no column is headed code or label. Name one with --column: {', '.join(known[:30])}.")
    # The `id` of Label Studio and doccano counts their own tasks, and would match the wrong post.
    foreign = not tasks and bool({"annotation id", "comments", "meta", "cats"} & {name.split(".")[0] for name in known})
    places = {name: [name] for name in ("item", "position", "role", "codebook", "note")} | {
        "id": [fold(named.id)] if named.id else ["post id", "meta.post id", *([] if foreign else ["id"])],
        "text": [fold(named.text)] if named.text else ["text", "data", "body"],
        "coder": ["coder", "annotator"],
    }
    for number, row in rows:
        cells = {name: row[f"data.{name}"] for name in known} if tasks else row
        about = {key: cell for key, names in places.items() for name in reversed(names) if (cell := cells.get(name))}
        if tasks:
            yield from _annotations(number, row["annotations"] or "[]", about, named.label)
        else:
            if "annotation id" in cells and "coder" in about:
                about["coder"] = _annotator(about["coder"])
            yield Answer(number, [part for name in labels for part in listed(cells[name])], about)


def listed(cell: str | None) -> list[str]:
    """The labels in a cell, which may hold a list as JSON or as Python prints it, or Label Studio's choices."""
    if cell and cell[0] + cell[-1] in ("[]", "{}"):
        try:
            value = ast.literal_eval(cell) if "'" in cell[:2] else json.loads(cell)
        except (ValueError, SyntaxError, RecursionError):
            return [cell]
        value = value.get("choices") if isinstance(value, dict) else value
        if isinstance(value, list):
            return [str(each) for each in value]
    return [cell] if cell else []


def _annotations(number: int, cell: str, about: dict[str, str], question: str | None) -> Iterator[Answer]:
    """A task of Label Studio's JSON export. Skipping a task is taken for doubt."""
    try:
        annotations = json.loads(cell)
        for annotation in annotations:
            results = [
                result
                for result in annotation.get("result") or []
                if result.get("type") in ("choices", "taxonomy") and question in (None, result["from_name"])
            ]
            if len(questions := sorted({result["from_name"] for result in results})) > 1:
                raise PeerpulseError(
                    f"task {number} has several questions. Choose with --column: {', '.join(questions)}."
                )
            cells = [choice for result in results for choice in result["value"].get("choices", [])]
            cells += [SUB.join(path) for result in results for path in result["value"].get("taxonomy", [])]
            who = {"coder": _annotator(person)} if (person := annotation.get("completed_by")) else {}
            yield Answer(number, [UNSURE] if annotation.get("was_cancelled") else list(map(str, cells)), about | who)
    except (json.JSONDecodeError, AttributeError, KeyError, TypeError):
        raise PeerpulseError(f"task {number} does not have Label Studio's annotations. Export it as JSON.") from None


def _annotator(person: Any) -> str:
    """Label Studio gives a number, or an object that holds it, by version and format."""
    return f"annotator {person['id'] if isinstance(person, dict) else person}"
