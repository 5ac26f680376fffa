"""The workbench in the browser, and checking a quote."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from peerpulse.cli.options import filtered_study, shared, whole_study
from peerpulse.cli.terminal import console, say

if TYPE_CHECKING:
    from peerpulse.api.study import Study

app = typer.Typer()
_PANEL = "Reading posts"


@app.command(rich_help_panel=_PANEL)
@shared(study=filtered_study)
def serve(
    study: "Study",
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, any free one.", show_default=False)] = 0,
    coder: Annotated[
        str | None, typer.Option(metavar="NAME", help="Offer only coding, as this person: no results, no other labels.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the browser.")] = True,
) -> None:
    """Open the study in your browser: read the posts behind any figure, code, review, and check quotes."""
    from peerpulse.web.server import Workbench

    with Workbench(study, port=port, coder=coder) as workbench:
        console().print(workbench.url, soft_wrap=True)
        say("That address works on this machine only, and whoever has it can read the posts. Ctrl+C stops it.")
        if browser:
            workbench.open_browser()
        workbench.wait()


@app.command(rich_help_panel=_PANEL)
@shared(study=whole_study)
def quote(
    study: "Study",
    text: Annotated[str, typer.Argument(help="The quote as you would publish it.")],
    source: Annotated[str | None, typer.Option(metavar="ID", help="The id of the post that it comes from.")] = None,
) -> None:
    """Check whether a quote would lead a reader to its author."""
    for finding in study.check_quote(text, source=source).findings():
        # A post's id comes from the imported file, and must not send commands to the terminal.
        console().print(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", finding), soft_wrap=True)
