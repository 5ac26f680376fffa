"""`peerpulse code`, with a sub-command for each step of a coding round."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerpulse.cli.coding_tables import show_agreement, show_round
from peerpulse.cli.label_options import AnyBook
from peerpulse.cli.options import filtered_study, shared, whole_study
from peerpulse.cli.terminal import command_line, say

if TYPE_CHECKING:
    from peerpulse.api.study import Study

_PANEL = "Your own codebook"
app, code = typer.Typer(), typer.Typer(no_args_is_help=True)
app.add_typer(code, name="code", help="Have people code a sample, and measure their agreement.", rich_help_panel=_PANEL)

Coders = Annotated[
    list[str] | None, typer.Option("--coder", metavar="NAME", help="Write this person a sheet. Repeatable.")
]
Coder = Annotated[str | None, typer.Option("--coder", metavar="NAME", help="Who gave these labels.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for sheets. No file in it is ever replaced.")]
Overlap = Annotated[int | None, typer.Option(metavar="N", help="Give N items to every coder, and share out the rest.")]
Format = Annotated[str, typer.Option("--format", metavar="KIND", help="xlsx, label-studio or doccano.")]
Multiple = Annotated[bool, typer.Option("--multiple", help="An item may have several codes, or none.")]
Random = Annotated[bool, typer.Option("--random", help="These items are a simple random sample of the filtered posts.")]
BlankIsNone = Annotated[bool, typer.Option("--blank-is-none", help="A blank means that no code applies, not uncoded.")]


@code.command()
@shared(study=whole_study)
def add(
    study: "Study",
    file: Annotated[Path, typer.Argument(help="A table with the columns code, definition and, if you wish, sub-code.")],
    name: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the file's name.")] = None,
    multiple: Multiple = False,
    unit: Annotated[str, typer.Option(metavar="UNIT", help="What gets a code: post or sentence.")] = "post",
) -> None:
    """Add a codebook to the study, or revise one."""
    book = study.add_codebook(file, name=name, multiple=multiple, unit=unit)
    say(f"Next: {command_line('code sample --size 1000 --coder NAME', codebook=book.name, study=study.path)}")


@code.command()
@shared(study=filtered_study)
def sample(
    study: "Study",
    codebook: AnyBook = None,
    size: Annotated[int | None, typer.Option(metavar="N", help="How many items. By default 1,000.")] = None,
    every: Annotated[int | None, typer.Option(metavar="N", help="Take every Nth item in order of time.")] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Take as many from each value of a column, a period such as month, or `predicted`."
        ),
    ] = None,
    proportional: Annotated[bool, typer.Option("--proportional", help="With --by: in proportion to size.")] = False,
    informative: Annotated[bool, typer.Option("--informative", help="Take what the model is least sure of.")] = False,
    top_up: Annotated[
        bool, typer.Option("--top-up", help="Only from posts that no random sample could reach.")
    ] = False,
    seed: Annotated[int, typer.Option(help="The same seed draws the same items.")] = 0,
    coders: Coders = None,
    overlap: Overlap = None,
    out: Out = Path("sheets"),
    kind: Format = "xlsx",
) -> None:
    """Draw items to code, at random unless told otherwise, and write a sheet for each coder."""
    from peerpulse.pipeline.coding_sheets import check_handout

    check_handout(coders or [], overlap, kind)
    number = study.sample(
        codebook,
        size=size,
        every=every,
        by=by or (),
        proportional=proportional,
        informative=informative,
        top_up=top_up,
        seed=seed,
    )
    if coders:
        study.write_sheets(*coders, codebook=codebook, out=out, sample=number, overlap=overlap, format=kind)
        say(f"When it is filled in: {command_line('code read FILE', study=study.path)}")
    else:
        later = command_line("code sheets --coder NAME", codebook=codebook, study=study.path)
        say(f"Next, write a sheet for each coder: {later}")


@code.command()
@shared(study=whole_study)
def sheets(
    study: "Study",
    coders: Annotated[
        list[str], typer.Option("--coder", metavar="NAME", help="Write this person a sheet. Repeatable.")
    ],
    codebook: AnyBook = None,
    number: Annotated[
        int | None, typer.Option("--sample", metavar="N", help="Only this sample. By default all.")
    ] = None,
    overlap: Overlap = None,
    out: Out = Path("sheets"),
    kind: Format = "xlsx",
) -> None:
    """Write coders the sampled items that they have yet to answer."""
    study.write_sheets(*coders, codebook=codebook, out=out, sample=number, overlap=overlap, format=kind)


@code.command()
@shared(study=filtered_study)
def read(
    study: "Study",
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Sheets, exports or other tables of labels.")],
    codebook: AnyBook = None,
    coder: Coder = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column, or question, with the labels.")
    ] = None,
    id_column: Annotated[str | None, typer.Option(metavar="NAME", help="The column with the post's id.")] = None,
    text_column: Annotated[str | None, typer.Option(metavar="NAME", help="The column with the text.")] = None,
    random: Random = False,
    blank_is_none: BlankIsNone = False,
) -> None:
    """Read returned sheets, or exports of Label Studio or doccano."""
    received = study.read_labels(
        *files,
        column=column,
        id_column=id_column,
        text_column=text_column,
        codebook=codebook,
        coder=coder,
        random=random,
        blank_is_none=blank_is_none,
    )
    for name in dict.fromkeys(each.codebook for each in received):
        show_round(study, name)


@code.command("column")
@shared(study=filtered_study)
def from_column(
    study: "Study",
    column: Annotated[str, typer.Argument(help="A column of the imported file.")],
    codebook: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="By default the column's name. A new one is made from its values."),
    ] = None,
    coder: Coder = None,
    multiple: Multiple = False,
    random: Random = False,
    blank_is_none: BlankIsNone = False,
) -> None:
    """Take labels from a column of the imported posts."""
    received = study.labels_from_column(
        column, multiple=multiple, codebook=codebook, coder=coder, random=random, blank_is_none=blank_is_none
    )
    show_round(study, received.codebook)


@code.command()
@shared(study=filtered_study)
def agreement(
    study: "Study",
    codebook: AnyBook = None,
    coders: Annotated[
        list[str] | None, typer.Option("--coder", metavar="NAME", help="Only these coders. Repeatable.")
    ] = None,
) -> None:
    """Show raw agreement, Cohen's kappa and Krippendorff's alpha, overall and for each code."""
    show_agreement(study.agreement(codebook, coders=coders or ()))


@code.command()
def compare(
    file: Annotated[Path, typer.Argument(help="A table with a row per item and a column per coder.")],
    columns: Annotated[list[str], typer.Argument(metavar="COLUMN", help="Headings, or numbers if it has none.")],
    multiple: Multiple = False,
) -> None:
    """Show the agreement between columns of any table. This needs no study."""
    from peerpulse.pipeline.coding_files import read_coders
    from peerpulse.stats.agreement import agreement

    show_agreement(agreement(read_coders(file, columns, multiple=multiple)))


@code.command()
@shared(study=whole_study)
def adjudicate(
    study: "Study",
    adjudicator: Annotated[str, typer.Option("--coder", metavar="NAME", help="Who decides.")],
    codebook: AnyBook = None,
    disagreements: Annotated[bool, typer.Option("--disagreements", help="Also what a majority has settled.")] = False,
    out: Out = Path("sheets"),
) -> None:
    """Write the ties to a sheet for an adjudicator. It is read back like any other."""
    study.write_adjudication(adjudicator, codebook=codebook, out=out, disagreements=disagreements)


@code.command()
@shared(study=whole_study)
def progress(study: "Study", codebook: AnyBook = None) -> None:
    """Show each codebook's samples, coders and settled labels."""
    for name in [codebook] if codebook else study.codebooks() or [None]:
        show_round(study, name, details=True)
