"""Options of the commands that learn from labels, which are in a study or in a file."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerpulse.cli.options import filtered_study
from peerpulse.errors import PeerpulseError

if TYPE_CHECKING:
    from peerpulse.api.study import Study

_FILE = "Training from a file"

Book = Annotated[str | None, typer.Option(metavar="NAME", help="Needed when the study has several.")]
AnyBook = Annotated[
    str | None, typer.Option(metavar="NAME", help="Yours, or polarity, factuality or themes. By default, the only one.")
]


def study_if_given(folder: Path | None, **filters: Any) -> "Study | None":
    if folder is None and any(filters.values()):
        raise PeerpulseError("Filters choose among a study's posts. Add --study DIR, or leave them out.")
    return filtered_study(folder, **filters) if folder else None


_folder, *_filters = inspect.signature(filtered_study).parameters.values()
_optional = Annotated[Path | None, typer.Option("--study", metavar="DIR", help="The study folder.")]
study_if_given.__signature__ = inspect.Signature([_folder.replace(annotation=_optional, default=None), *_filters])  # type: ignore[attr-defined]


def _of_file(text: str) -> Any:
    return typer.Option(metavar="NAME", help=text, rich_help_panel=_FILE)


def labelled_file(
    label_column: Annotated[str | None, _of_file("The column with the codes; several are parted by |.")] = None,
    text_column: Annotated[str | None, _of_file("The column with the text.")] = None,
    group_column: Annotated[str | None, _of_file("Rows with one value here stay on one side of a split.")] = None,
    unit: Annotated[str, _of_file("What a row is, and so what to classify: post or sentence.")] = "post",
) -> dict[str, Any]:
    return {"label_column": label_column, "text_column": text_column, "group_column": group_column, "unit": unit}
