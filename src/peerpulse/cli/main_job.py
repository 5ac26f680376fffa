"""The main job, whole and step by step."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerpulse.cli.options import By, Fast, Title, filtered_study, models, reading, shared, whole_study, with_scheduler
from peerpulse.cli.terminal import say, show_table

if TYPE_CHECKING:
    from peerpulse.api.study import Study

app = typer.Typer()
_PANEL = "From posts to a report"


@app.command(rich_help_panel=_PANEL)
@shared(study=with_scheduler(filtered_study), options=reading, models=models)
def run(
    study: "Study",
    options: dict[str, Any],
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE", help="Files of posts to add.")] = None,
    fast: Fast = False,
    follow_links: Annotated[bool, typer.Option("--follow-links", help="Fetch linked pages, for topics.")] = False,
    by: By = None,
    title: Title = None,
) -> None:
    """Import files, analyse them, track topics and write the report. Finished work is never repeated."""
    path = study.run(*files or [], fast=fast, follow_links=follow_links, by=by or (), report_title=title, **options)
    say(f"Report: {path}")


@app.command("import", rich_help_panel=_PANEL)
@shared(study=with_scheduler(whole_study), options=reading)
def import_files(
    study: "Study",
    options: dict[str, Any],
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Files of posts to add.")],
) -> None:
    """Add files of posts to a study, under pseudonyms."""
    study.import_files(*files, **options)


@app.command(rich_help_panel=_PANEL)
@shared(study=with_scheduler(filtered_study), models=models)
def analyze(study: "Study", fast: Fast = False) -> None:
    """Label polarity, factuality, emotions and themes with the built-in models."""
    study.analyze(fast=fast)


@app.command(rich_help_panel=_PANEL)
@shared(study=with_scheduler(filtered_study))
def normalise(
    study: "Study",
    preset: Annotated[str | None, typer.Option(help="topics (the default), paper-002, paper-003, ...")] = None,
    step: Annotated[list[str] | None, typer.Option(help="Run these steps in place of a preset. Repeatable.")] = None,
    abbreviations: Annotated[Path | None, typer.Option(help="A file of short forms and their expansions.")] = None,
    community: Annotated[str | None, typer.Option(help="Also expand this community's own abbreviations.")] = None,
    products: Annotated[Path | None, typer.Option(help="A file of product names to mask, one a line.")] = None,
) -> None:
    """Make a normalised copy of the posts; show lexical richness and the top 50 tokens before and after."""
    from peerpulse.pipeline.words import DEFAULT_PRESET, side_by_side
    from peerpulse.text.normalise import Normaliser

    preset = preset or (None if step else DEFAULT_PRESET)
    normaliser = Normaliser(preset, steps=step, abbreviations=abbreviations, community=community, products=products)
    for frame in (study.normalise(normaliser), side_by_side(study.table("top_tokens"))):
        show_table(frame.columns, frame.rows())


@app.command(rich_help_panel=_PANEL)
@shared(study=filtered_study)
def report(
    study: "Study",
    by: By = None,
    title: Title = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here, not to the study's report.html.")
    ] = None,
) -> None:
    """Write the report of what has been analysed."""
    say(f"Report: {study.report(by=by or (), title=title, out=out)}")


@app.command(rich_help_panel=_PANEL)
@shared(study=whole_study, models=models)
def example(study: "Study", fast: Fast = False) -> None:
    """Make up a synthetic forum and run the main job on it."""
    from peerpulse.example.forum import write_forum

    file = write_forum(study.path / "synthetic-forum.csv")
    say(f"Report: {study.run(file, fast=fast, report_title='Synthetic diabetes forum')}")
