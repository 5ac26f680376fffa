"""Comparing features and learners."""

import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerpulse.cli.label_options import Book, labelled_file, study_if_given
from peerpulse.cli.options import models, shared
from peerpulse.cli.terminal import TerminalProgress, command_line, console, say, show_table
from peerpulse.errors import PeerpulseError

if TYPE_CHECKING:
    from peerpulse.api.study import Study

app = typer.Typer()
_DESIGNS = "A TOML file, or a preset: quick, paper-000, paper-002 or paper-003."


@app.command(rich_help_panel="Your own codebook")
@shared(columns=labelled_file, study=study_if_given, models=models)
def experiment(
    study: "Study | None",
    columns: dict[str, Any],
    file: Annotated[Path | None, typer.Argument(help="A table of texts and labels, in place of a study's.")] = None,
    design: Annotated[str, typer.Option(metavar="NAME", help=_DESIGNS)] = "quick",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder for the results.")] = None,
    codebook: Book = None,
    code: Annotated[str | None, typer.Option(help="Learn this one code, where items have several.")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the design: protocol.folds=10.")
    ] = None,
    save: Annotated[
        str | None, typer.Option(metavar="TRIAL", help="Save this trial (a number, or best) for `classify --model`.")
    ] = None,
) -> None:
    """Compare features and learners on people's labels."""
    from peerpulse.api import experiments
    from peerpulse.pipeline.training_files import LabelledFile
    from peerpulse.report.experiment_tables import leaders, summary

    options: dict[str, Any] = {"code": code, "changes": dict(map(_change, changes or [])), "save": save}
    if file and (out or study):
        if study and study.selection().filters:
            raise PeerpulseError("Filters choose among a study's posts, not a FILE's rows. Leave them out.")
        table = LabelledFile(file.expanduser(), name=codebook, **columns)
        folder = out or Path(
            study.path if study else "", "experiments", f"{file.name.partition('.')[0]}-{Path(design).stem}"
        )
        results = experiments.experiment(table, design, out=folder, progress=TerminalProgress(), **options)
        say(f"Wrote {folder / experiments.PAGE}")
    elif study and columns == labelled_file():
        results = study.experiment(design, codebook=codebook, out=out, **options)
    else:
        raise PeerpulseError("Give a FILE of labels with --out DIR; or --study DIR, with no --unit or column options.")
    console().print(f"{summary(results)}\n", soft_wrap=True)
    best = leaders(results)
    show_table(best.columns, best.rows())
    if save:
        model = out / experiments.MODEL if out else "FOLDER"
        later = command_line("classify", study=study.path if study else "DIR", model=model)
        say(f"Saved `{experiments.MODEL}` beside the results. Next: {later}")


def _change(setting: str) -> tuple[str, Any]:
    """A value is TOML, except that text needs no quotes."""
    key, equals, value = setting.partition("=")
    if not equals:
        raise PeerpulseError(f"--set {setting!r} has no '='. Write it as in --set protocol.folds=10.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value
