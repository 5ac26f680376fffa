"""The concepts command."""

from typing import TYPE_CHECKING, Annotated

import typer

from peerpulse.cli.options import filtered_study, shared, with_scheduler
from peerpulse.cli.terminal import say, show_table

if TYPE_CHECKING:
    from peerpulse.api.study import Study

app = typer.Typer()


@app.command(rich_help_panel="Further analyses")
@shared(study=with_scheduler(filtered_study))
def concepts(
    study: "Study",
    vocabulary: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="A CSV or OBO file, a UMLS folder, or default. Repeatable; the first wins."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many rows of each table to print.")] = 10,
) -> None:
    """Find drugs, symptoms, conditions and procedures. The study remembers the vocabulary."""
    study.find_concepts(vocabulary)
    if "concepts" not in study.tables() or (totals := study.table("concept_totals")).is_empty():
        say("No term of the vocabulary occurs in these posts.")
        return
    for (kind,), rows in totals.sort("kind", maintain_order=True).group_by("kind", maintain_order=True):
        show_table([kind.capitalize(), "Authors", "Posts", "Mentions", "Negated"], rows.drop("kind").head(top).rows())
    raised = study.table("drug_symptoms").filter("raised").head(top)
    if len(raised):
        shown = raised.select("drug", "symptom", "authors", "expected", "ratio", "low", "high").rows()
        show_table(
            ["Drug", "Symptom", "Authors", "Expected", "Odds ratio (95% interval)"],
            [(*row[:3], f"{row[3]:.1f}", "{:.1f} ({:.1f} to {:.1f})".format(*row[4:])) for row in shown],
            "Mentioned together more than expected (mentions, not causes)",
        )
    say(
        f"{totals['mentions'].sum():,} mentions of {len(totals):,} concepts are in the tables concepts, concept_totals"
        f" and drug_symptoms. For charts: peerpulse report --study {study.path}"
    )
