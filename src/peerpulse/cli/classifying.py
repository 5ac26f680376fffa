"""Training a classifier, applying it, correcting its shares, and explaining it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from peerpulse.cli.coding_tables import show_prevalence
from peerpulse.cli.label_options import AnyBook, Book, labelled_file, study_if_given
from peerpulse.cli.options import filtered_study, models, shared, whole_study, with_scheduler
from peerpulse.cli.terminal import TerminalProgress, command_line, console, say, show_table
from peerpulse.errors import PeerpulseError

if TYPE_CHECKING:
    from peerpulse.api.study import Study
    from peerpulse.pipeline.training import Training

app = typer.Typer()
_PANEL = "Your own codebook"
_DOUBTS_SHOWN, _EXCERPT = 10, 44

Model = Annotated[Path | None, typer.Option(metavar="DIR", help="Use a classifier saved by `train --out`.")]


def _recipe(
    fast: Annotated[bool, typer.Option("--fast", help="Keep a distilled student, for millions of posts.")] = False,
    self_training: Annotated[bool, typer.Option(help="Try learning from unlabelled posts.")] = True,
    threshold: Annotated[float, typer.Option(help="The confidence that self-training asks for.")] = 0.85,
    balanced: Annotated[
        bool, typer.Option("--balanced/--likeliest", help="Favour rare codes, or give the likeliest.")
    ] = True,
    seed: Annotated[int, typer.Option(help="Decides the folds and the unlabelled sample.")] = 0,
) -> dict[str, Any]:
    return {"fast": fast, "self_training": self_training, "threshold": threshold, "balanced": balanced, "seed": seed}


@app.command(rich_help_panel=_PANEL)
@shared(recipe=_recipe, columns=labelled_file, study=study_if_given, models=models)
def train(
    study: "Study | None",
    recipe: dict[str, Any],
    columns: dict[str, Any],
    file: Annotated[Path | None, typer.Argument(help="A table of texts and labels, in place of the study's.")] = None,
    codebook: Book = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save the classifier in this folder.")] = None,
) -> None:
    """Train a classifier on people's labels, and show how good it is."""
    from peerpulse.models.recipe import Recipe
    from peerpulse.models.saving import write_folder
    from peerpulse.pipeline.training_files import LabelledFile

    table = LabelledFile(file.expanduser(), name=codebook, **columns) if file else None
    if table is None and columns != labelled_file():
        raise PeerpulseError("--unit and the column options describe a FILE of labels. Give one, or leave them out.")
    if study:
        result = study.train(codebook, file=table, out=out, **recipe)
    elif table and out:
        result = table.train(Recipe(**recipe), TerminalProgress())
        write_folder(result.files, out.expanduser())
    else:
        raise PeerpulseError("Give --study DIR, or a FILE of labels with --out DIR to save the classifier in.")
    _show(result)
    _show_doubts(result, None if table else study)
    where: dict[str, Any] = {"codebook": codebook, "study": study.path} if study else {"study": "DIR", "model": out}
    say(f"Next: {command_line('classify', **where)}")


@app.command(rich_help_panel=_PANEL)
@shared(study=with_scheduler(filtered_study), models=models)
def classify(
    study: "Study",
    codebook: Book = None,
    model: Model = None,
    min_words: Annotated[int, typer.Option(help="Pass over shorter posts. Athira et al. used 10.")] = 0,
    max_words: Annotated[
        int | None, typer.Option(metavar="N", help="Pass over longer posts. Athira et al. used 500.")
    ] = None,
) -> None:
    """Give every post the codes of a trained classifier."""
    study.classify(codebook, model=model, min_words=min_words, max_words=max_words)
    say(f"Next: {command_line('prevalence', codebook=codebook, study=study.path)}")


@app.command(rich_help_panel=_PANEL)
@shared(study=filtered_study)
def prevalence(
    study: "Study",
    codebook: AnyBook = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column, or day, week, month, quarter or year. Repeatable."),
    ] = None,
) -> None:
    """Show each code's share, corrected for the classifier's errors, with a 95% interval."""
    show_prevalence(study.prevalence(codebook, by=by or ()))


@app.command(rich_help_panel=_PANEL)
@shared(study=whole_study, models=models)
def explain(
    study: "Study",
    post_id: Annotated[str, typer.Argument(help="The post's id, as in the table predictions.")],
    codebook: Book = None,
    model: Model = None,
    position: Annotated[
        int | None, typer.Option(metavar="N", help="The sentence, from 0, if the codes are for those.")
    ] = None,
    code: Annotated[str | None, typer.Option(help="Explain this code, not the predicted ones.")] = None,
    words: Annotated[int, typer.Option(help="How many words to list.")] = 10,
    samples: Annotated[int, typer.Option(help="Altered copies to classify. More is steadier and slower.")] = 500,
) -> None:
    """Show the words that drove a post's prediction (LIME)."""
    found = study.explain(post_id, codebook, model=model, position=position, code=code, words=words, samples=samples)
    for (name, probability), rows in found.group_by("code", "probability", maintain_order=True):
        console().print(f"{name}: probability {probability:.2f}")
        show_table(["Word", "Effect"], [(word, f"{weight:+.3f}") for word, weight in rows["word", "weight"].rows()])


def _show(result: "Training") -> None:
    from peerpulse.report import quality_tables as tables

    tables_shown = {
        "Held out, with 95% intervals": tables.scores(result.per_code, result.overall),
        "Confusion": tables.confusion(result.confusion),
        "Learning curve": tables.curve(result.learning_curve),
    }
    console().print(f"{result.codebook}: {tables.summary(result.facts, result.overall)}\n", soft_wrap=True)
    for title, table in tables_shown.items():
        show_table(table.columns, table.rows(), title)


def _show_doubts(result: "Training", study: "Study | None") -> None:
    """With the start of each post, if the labels are a study's: an id alone does not tell which post is meant."""
    import polars as pl

    doubts = result.label_doubts.head(_DOUBTS_SHOWN)
    doubts = doubts.select(column for column in doubts if column.count())
    if doubts.is_empty():
        return
    if study:
        posts = study.scan("posts").filter(pl.col("id").is_in(doubts["post_id"].implode()))
        starts = posts.select(
            post_id="id", post=pl.col("text").str.replace(rf"(?s)^(.{{{_EXCERPT}}}).+", "$1…")
        ).collect()
        doubts = doubts.join(starts, on="post_id", how="left", maintain_order="left")
    cells = [[" | ".join(v) or "(none)" if isinstance(v, list) else v for v in row] for row in doubts.rows()]
    title = f"Likeliest label errors ({len(doubts)} of {len(result.label_doubts):,} in label_doubts)"
    show_table([name.replace("_", " ").capitalize() for name in doubts.columns], cells, title)
