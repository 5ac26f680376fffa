"""Following links."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerpulse.cli.options import filtered_study, shared, with_scheduler
from peerpulse.cli.terminal import say, show_table

if TYPE_CHECKING:
    from peerpulse.api.study import Study

app = typer.Typer()


@app.command(rich_help_panel="From posts to a report")
@shared(study=with_scheduler(filtered_study))
def links(
    study: "Study",
    warc: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Take pages from this archive; no network. Repeatable.")
    ] = None,
    delay: Annotated[float, typer.Option(metavar="SECONDS", help="The pause between requests to one host.")] = 1.0,
    workers: Annotated[int, typer.Option(help="How many hosts are asked at once.")] = 16,
    retry: Annotated[bool, typer.Option("--retry", help="Try every failed link again.")] = False,
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="Let links reach this machine and its local network.")
    ] = False,
) -> None:
    """Fetch the pages that posts link to and keep their main text, for topics."""
    counts = study.links(warc=warc or (), allow_private=allow_private, delay=delay, workers=workers, retry=retry)
    if len(counts):
        show_table(["Outcome", "Links"], counts.rows())
        say(f"Each link's outcome: peerpulse export link_outcomes --study {study.path} --out links.csv")
