"""How coding rounds, agreement and prevalence look in the terminal."""

from typing import TYPE_CHECKING

from peerpulse.cli.terminal import command_line, console, show_table

if TYPE_CHECKING:
    import polars as pl

    from peerpulse.api.study import Study

_FEW = 10


def show_round(study: "Study", name: str | None, *, details: bool = False) -> None:
    from peerpulse.coding.builtin import BUILT_IN
    from peerpulse.pipeline import coding_progress, labels
    from peerpulse.study.labels import LabelStore

    book = labels.find_codebook(study.folder, name)
    items = labels.outcomes(study.folder, book)
    counts = coding_progress.outcome_counts(items)
    outcomes = ", ".join(f"{count:,} {coding_progress.OUTCOME_NAMES[outcome]}" for outcome, count in counts.items())
    lines = [f"{book.name}: {len(items):,} {book.unit}s answered{': ' * bool(counts)}{outcomes}."]
    if "tied" in counts:
        later = command_line("code adjudicate --coder NAME", codebook=book.name, study=study.path)
        lines.append(f"Send the ties to an adjudicator: {later}")
    elif counts:
        step = "prevalence" if book.name in BUILT_IN else "train"
        lines.append(f"When coding is done: {command_line(step, codebook=book.name, study=study.path)}")
    console().print("\n".join(lines), soft_wrap=True)
    if details:
        console().print()
        coders = LabelStore(study.folder).current(book.name).group_by("coder").len("answers").sort("coder")
        used = dict(items["labels"].explode().value_counts().rows())
        for table in (coding_progress.sample_table(study.folder, book), coders):
            if len(table):
                show_table([column.capitalize() for column in table.columns], table.rows())
        show_table(["Code", "Labels"], [(code, used.get(code, 0)) for code in book.codes])


def show_agreement(agreement: "pl.DataFrame") -> None:
    from peerpulse.report.sections.agreement import spelt

    table = spelt(agreement)
    show_table(table.columns, table.rows(), f"Agreement on {agreement['items'][0]:,} items, with 95% intervals")


def show_prevalence(shares: "pl.DataFrame") -> None:
    from peerpulse.report.prevalence_charts import spelt

    for (by,), rows in shares.group_by("by", maintain_order=True):
        if by is None:
            name, items, coded = rows["codebook", "items", "coded"].row(0)
            table = spelt(rows, accuracy=True)
            show_table(table.columns, table.rows(), f"{name}: {items:,} items, {coded:,} coded at random")
            continue
        # A few stray posts from years before would otherwise fill the screen with shares of one or two.
        tiny = (rows["items"] < _FEW) & ~rows["corrected"] & bool(rows["corrected"].any())
        left_out, rows = rows.filter(tiny)["group"].n_unique(), rows.filter(~tiny)
        # A group with no figure at all gets one line.
        rows = rows.filter(rows["raw"].is_not_null() | rows["corrected"] | rows["group"].is_first_distinct())
        table, heads = spelt(rows, accuracy=False), rows["group", "items", "coded"].fill_null("(blank)").rows()
        lines = [
            (*(head if first else [None] * 3), code if raw is not None or corrected else None, *figures)
            for head, first, (raw, corrected), (code, *figures) in zip(
                heads, rows["group"].is_first_distinct(), rows["raw", "corrected"].rows(), table.rows(), strict=True
            )
        ]
        show_table([str(by).capitalize(), "Items", "Coded", *table.columns], lines)
        if left_out:
            note = (
                f"Not shown: {left_out:,} group(s) of under {_FEW} items each, which are in the table `prevalence`.\n"
            )
            console().print(note, soft_wrap=True)
