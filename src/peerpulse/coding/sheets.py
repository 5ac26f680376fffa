"""What coders are given: a workbook with drop-downs, or tasks for Label Studio or doccano."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.coding.codebook import NONE, UNSURE, Codebook
from peerpulse.files import replacing

FORMATS = {"xlsx": ".xlsx", "label-studio": ".json", "doccano": ".jsonl"}
_MOST_CHOICES = 6
# Excel shows about 27 lines of a cell, however much it holds, so a long text goes on in further rows.
_LINE, _LINES, _LINE_POINTS = 85, 24, 15
_WIDTHS = {"item": 13, "text": 90, "context": 90, "coders chose": 30, "note": 30}


def write_sheet(path: Path, items: pl.DataFrame, book: Codebook, coder: str, *, adjudicator: bool = False) -> None:
    """`items` has `item`, `text`, and other columns of text to show. The file's ending chooses the format."""
    # Each row says whose it is, which survives sorting, renaming the file and saving it as CSV.
    about = {"coder": coder, "codebook": book.name, "role": "adjudicator" if adjudicator else "coder"}
    with replacing(path) as draft:
        if path.suffix == ".xlsx":
            _write_workbook(draft, items, book, about)
            return
        tasks = [row | {name: about[name] for name in ("codebook", "role")} for row in items.iter_rows(named=True)]
        if path.suffix == ".json":
            draft.write_text(json.dumps([{"data": task} for task in tasks], indent=1), encoding="utf-8")
        else:
            pl.DataFrame(tasks).write_ndjson(draft)


def _write_workbook(path: Path, items: pl.DataFrame, book: Codebook, about: dict[str, str]) -> None:
    from xlsxwriter import Workbook

    slots = min(len(book.codes), _MOST_CHOICES) if book.multiple else 1
    answers = ["code", *(f"code {number}" for number in range(2, slots + 1))]
    context = [name for name in items.columns if name == "context"]
    columns = [*(name for name in items.columns if name not in context), *answers, "note", *context, *about]
    choices = {**book.definitions, **({NONE: "No code applies."} if book.multiple else {})}
    choices[UNSURE] = "You are in doubt. The item may then stay unlabelled."

    with Workbook(path, {"in_memory": True}) as workbook:
        cell = {"text_wrap": True, "valign": "top", "num_format": "@", "border": 1, "border_color": "#d5dbe0"}
        styles = {
            # Excel shows a long text as #### if its cell has the format "@".
            "text": workbook.add_format(cell | {"num_format": "General"}),
            "aside": workbook.add_format(cell | {"num_format": "General", "font_color": "#5b6b76"}),
            "entry": workbook.add_format(cell | {"bg_color": "#fff8e1"}),
            "head": workbook.add_format({"bold": True, "font_color": "#ffffff", "bg_color": "#1f6f8b"}),
        }
        sheet = workbook.add_worksheet("Coding")
        width = min(40, max(map(len, choices)) + 4)
        for place, name in enumerate(columns):
            sheet.set_column(place, place, _WIDTHS.get(name, width), None, {"hidden": name in about})
            sheet.write_string(0, place, name, styles["head"])
        kinds = ["text" if c == "text" else "entry" if c in (*answers, "note") else "aside" for c in columns]
        number = 0
        for number, (row, lines) in enumerate(_rows(items), 1):
            sheet.set_row(number, _LINE_POINTS * (lines + 1))
            for place, name in enumerate(columns):
                if value := row.get(name) or about.get(name):
                    sheet.write_string(number, place, value, styles[kinds[place]])
                else:
                    sheet.write_blank(number, place, None, styles[kinds[place]])
        first = columns.index("code")
        rule = {"validate": "list", "source": f"=Codebook!$A$2:$A${len(choices) + 1}"}
        # With a warning in place of a refusal, more codes than there are columns can be typed, with | between them.
        rule |= {"error_type": "warning" if book.multiple else "stop", "error_message": "Choose a code from the list."}
        sheet.data_validation(1, first, number, first + slots - 1, rule)
        sheet.freeze_panes(1, 0)
        sheet.set_selection(1, first, 1, first)
        _write_guide(workbook.add_worksheet("Codebook"), book, choices, styles)


def _write_guide(sheet: Any, book: Codebook, choices: dict[str, str], styles: dict[str, Any]) -> None:
    sheet.set_column(0, 0, 36)
    sheet.set_column(1, 1, 100)
    how = "every code that applies, one to a column," if book.multiple else "one code"
    guide = f"Choose {how} for each {book.unit}. A blank means that you have not coded it yet. Work from the top down."
    rows = [("code", "definition"), *choices.items(), ("", ""), ("", guide)]
    for number, row in enumerate(rows):
        for place, value in enumerate(row):
            if value:
                sheet.write_string(number, place, value, styles["text" if number else "head"])


def _rows(items: pl.DataFrame) -> Iterator[tuple[dict[str, str], int]]:
    """The rows of the sheet, each with its number of lines."""
    for item in items.iter_rows(named=True):
        lines = [
            line
            for paragraph in item["text"].splitlines(keepends=True)
            for line in textwrap.wrap(
                paragraph, _LINE, expand_tabs=False, replace_whitespace=False, drop_whitespace=False
            )
        ]
        beside = max(len(item.get("context") or "") // _LINE + 1, (item.get("coders chose") or "").count("\n") + 1)
        for start in range(0, len(lines), _LINES):
            shown = lines[start : start + _LINES]
            text = "".join(shown).strip()
            row = {"item": item["item"], "text": f"(continued) {text}"} if start else item | {"text": text}
            yield row, min(_LINES, max(len(shown), beside))
