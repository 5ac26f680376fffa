"""Looking into a study, taking tables out of it, and preparing for a machine with no network."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerpulse.cli.options import filtered_study, shared, whole_study
from peerpulse.cli.terminal import console, say, show_table

if TYPE_CHECKING:
    from peerpulse.api.study import Study

app = typer.Typer()
_PANEL = "The study"


@app.command(rich_help_panel=_PANEL)
@shared(study=whole_study)
def status(study: "Study") -> None:
    """Show what a study holds, and what is stale, unfinished or damaged."""
    from peerpulse.study import activity

    damage = study.folder.damage()
    for each in damage:
        say(f"Damaged: {each}")
    if name := activity.unfinished(study.path):
        stopped = f"Unfinished: {name} was stopped. Run it again: it goes on where it stopped."
        console().print(f"Running now: {name}." if study.folder.is_busy() else stopped, soft_wrap=True)
    rows = [(each.step, each.summary, f"stale: {each.stale}" if each.stale else "current") for each in study.status()]
    show_table(["Step", "Holds", "State"], rows)
    key = study.key_file
    privacy = (
        f"Private key: {key}{'' if key.is_file() else ' (not on this machine)'}" if key else "Identities are kept."
    )
    console().print(f"Tables: {', '.join(study.tables())}\n{privacy}", soft_wrap=True)
    if damage:
        raise typer.Exit(1)


@app.command(rich_help_panel=_PANEL)
@shared(study=whole_study)
def drop_damaged(study: "Study") -> None:
    """Give up on the damaged files that `status` names, when they cannot be restored."""
    dropped = study.folder.drop_damaged()
    for file in dropped:
        say(f"Dropped {study.path / file}")
    say("`peerpulse status` shows what to run again." if dropped else "Nothing is damaged.")


@app.command(rich_help_panel=_PANEL)
@shared(study=filtered_study)
def export(
    study: "Study",
    table: Annotated[str, typer.Argument(help="posts, sentences, analysis, ...; `status` lists them.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .xlsx (for Excel), .csv, .parquet or .jsonl.")],
    identities: Annotated[bool, typer.Option("--identities", help="Undo pseudonyms. Needs the study's key.")] = False,
    plain: Annotated[bool, typer.Option("--plain", help="CSV without the guard against spreadsheet formulas.")] = False,
) -> None:
    """Write a table to a file."""
    say(f"Wrote {study.export(table, out, identities=identities, plain=plain)}")
    if out.suffix.lower() == ".csv":
        say("For Excel, export .xlsx instead: Excel rounds long ids when it opens a CSV file.")


@app.command(rich_help_panel=_PANEL)
def models(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to fill.")]) -> None:
    """Download the base model into a folder, for --models on a machine with no network."""
    from peerpulse.models.base import fill_folder

    fill_folder(folder)
    say(f"Copy {folder} to the other machine, and add --models {folder} to commands there.")
