"""Removing people, posts or a period from a study for good."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerpulse.cli.options import shared, whole_study
from peerpulse.cli.terminal import say, show_table
from peerpulse.errors import PeerpulseError

if TYPE_CHECKING:
    from peerpulse.api.study import Study
    from peerpulse.pipeline.forgetting import Forgotten

app = typer.Typer()


@app.command(rich_help_panel="The study")
@shared(study=whole_study)
def forget(
    study: "Study",
    author: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An account or its pseudonym. Repeatable.")
    ] = None,
    post: Annotated[list[str] | None, typer.Option(metavar="ID", help="A post's id. Repeatable.")] = None,
    posts: Annotated[Path | None, typer.Option(metavar="FILE", help="A text file with one id to a line.")] = None,
    before: Annotated[
        str | None, typer.Option(metavar="DATE", help="Every post from before this day, month or year.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Go ahead without asking.")] = False,
) -> None:
    """Remove authors, posts or old posts for good, and keep them from being imported again."""
    if not dry_run and (finished := study.finish_forgetting()):
        _show(finished, "Gone")
        if not (author or post or posts or before):
            return
    request: dict[str, Any] = {"authors": author or (), "posts": [*(post or ()), *_ids(posts)], "before": before}
    if dry_run or not yes:
        _show(study.forget(**request, dry_run=True), "To go")
        if dry_run:
            return
        if not sys.stdin.isatty():
            raise PeerpulseError("Nothing was changed. To go ahead without being asked, add --yes.")
        typer.confirm("This cannot be undone. Forget them?", abort=True, err=True)
    gone = study.forget(**request)
    if yes:
        _show(gone, "Gone")
    say(f"Forgot {gone.posts:,} post(s). `peerpulse status` shows what to run again.")
    say("The files that you imported, and any exports, sheets, saved models and backups, are unchanged.")


def _ids(path: Path | None) -> list[str]:
    if path is None:
        return []
    try:
        ids = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise PeerpulseError(f"{path} is not UTF-8 text. Save it as plain text, with one id to a line.") from None
    if not (ids := [line for line in ids if line.strip()]):
        raise PeerpulseError(f"{path} lists no ids. Write one to a line.")
    return ids


def _show(result: "Forgotten", heading: str) -> None:
    rows = [
        ("Posts", result.posts - result.reposts),
        ("Other people's reposts of them", result.reposts),
        ("Quotes and mentions, in this many other posts", result.edited),
        ("Coders' labels", result.labels),
        ("Pages that only they linked", result.pages),
        ("The content of rejected rows", result.rejected),
    ]
    show_table([heading, "Count"], rows)
    say(f"Results to be made again: {', '.join([*result.steps, 'report'])}.")
    if result.other_files:
        say(f"Also in the study's folder, and not looked into: {', '.join(result.other_files)}.")
