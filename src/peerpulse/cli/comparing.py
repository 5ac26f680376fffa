"""The compare command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerpulse.cli.options import Fast, filtered_study, models, shared, with_scheduler
from peerpulse.cli.terminal import command_line, say, show_table

if TYPE_CHECKING:
    from peerpulse.api.study import Study
    from peerpulse.comparing.result import Comparison

app = typer.Typer()
_MOST_ROWS, _MOST_WORDS = 30, 12
_BY = "A column; day, week, month, quarter or year; polarity, factuality, emotion or themes; or death."


@app.command(rich_help_panel="Further analyses")
@shared(study=with_scheduler(filtered_study), models=models)
def compare(
    study: "Study",
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help=_BY)] = None,
    split: Annotated[
        str | None, typer.Option(metavar="DATE", help="Set posts from this day on against earlier ones.")
    ] = None,
    codebook: Annotated[
        str | None, typer.Option(metavar="NAME", help="Group by this codebook's predicted codes.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Set each group against this one, not the rest.")
    ] = None,
    dictionary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own word categories, as a LIWC .dic file.")
    ] = None,
    labels: Annotated[bool, typer.Option(help="Include the built-in polarity and emotions.")] = True,
    fast: Fast = False,
    reposts: Annotated[bool, typer.Option("--reposts", help="Count reposts as their authors' writing.")] = False,
    vader_posts: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="The most posts for VADER, if not 20,000.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Drop earlier comparisons from the study.")] = False,
) -> None:
    """Contrast how groups write: polarity, emotions, length, word categories and distinctive words."""
    from peerpulse.comparing.result import VADER_POSTS

    found = study.compare(
        by,
        split=split,
        codebook=codebook,
        reference=reference,
        dictionary=dictionary,
        models=labels,
        fast=fast,
        reposts=reposts,
        vader_posts=VADER_POSTS if vader_posts is None else vader_posts,
        replace=replace,
    )
    _show(found)
    table = command_line("export comparison", study=study.path, out="comparison.xlsx")
    say(f"Charts: {command_line('report', study=study.path)}\nAll results: {table} (and distinctive_words)")


def _show(found: "Comparison") -> None:
    from peerpulse.comparing.result import spelt

    for note in found.notes:
        say(note)
    show_table(["Group", "Posts", "Authors"], found.groups.rows())
    differences = found.differences()
    for (group, against), rows in differences.head(_MOST_ROWS).group_by("group", "against", maintain_order=True):
        lines = []
        for row in rows.iter_rows(named=True):
            mean, other, effect, low, high = spelt(row)
            q = "<0.001" if row["q"] < 0.001 else row["q"]
            lines.append((f"{row['title']} ({row['unit']})", mean, other, f"{effect} ({low} to {high})", q))
        show_table(["Measure", group, against, "Cohen's d (95% interval)", "q"], lines)
    if len(words := found.distinctive(_MOST_WORDS).group_by("group", maintain_order=True).agg("word")):
        show_table(["Group", "Distinctive words"], [(group, ", ".join(listed)) for group, listed in words.rows()])
    shown = f" The {_MOST_ROWS} largest differences are shown." if len(differences) > _MOST_ROWS else ""
    say(f"{found.summary()}{shown}")
