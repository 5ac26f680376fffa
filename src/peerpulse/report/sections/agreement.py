"""How people coded each codebook, and how well they agreed."""

import polars as pl

from peerpulse.coding.codebook import Codebook
from peerpulse.coding.settling import KEY
from peerpulse.pipeline import coding_progress, labels
from peerpulse.report.blocks import Block, Note, Section, Table
from peerpulse.report.privacy import GAPS, TOO_FEW, voices
from peerpulse.report.source import Source
from peerpulse.text.richness import MIN_AUTHORS

TITLE = "Coder agreement"
_INTRO = (
    "Kappa and alpha are 1 when coders always agree and 0 when they agree no more than chance would have them. By"
    " Krippendorff's rule of thumb, a code can be relied on from an alpha of 0.8, and tentatively from 0.67."
)
_RULES = (
    "A majority of coders settled each label and an adjudicator decided ties; an item stayed unlabelled if half its"
    " coders or more were unsure. Agreement counts items with two labels or more. With over two coders kappa is"
    " Conger's form of Cohen's, and for multiple choice both coefficients are pooled over codes. Their 95% intervals"
    " come from a Bayesian bootstrap over items."
)


def build(source: Source) -> Section | None:
    books = labels.codebooks(source.folder).values()
    if not books:
        return None
    blocks: list[Block] = []
    findings, methods = [], []
    for book in books:
        answers = coding_progress.coders_labels(source.folder, source.selection, book)
        authors = source.posts.select("post", "author")
        answers = answers.join(authors, left_on=pl.col("post_id").hash(), right_on="post", maintain_order="left")
        shared = answers.filter(pl.len().over(KEY) > 1)
        if _voices(answers) >= MIN_AUTHORS:
            methods.append(_method(source, book, answers["coder"].n_unique()))
        if shared.is_empty():
            blocks.append(
                Note(f"Codebook {book.name}: no {book.unit} has labels from two coders, so agreement is unknown.")
            )
        elif _voices(shared) < MIN_AUTHORS:
            blocks.append(Note(f"Agreement on {book.name}. {TOO_FEW}"))
        else:
            table, finding = _agreement(book, shared)
            blocks.append(table)
            findings += finding
    return Section(TITLE, _INTRO, blocks, findings, [*methods, _RULES] if methods else [])


def spelt(agreement: pl.DataFrame) -> pl.DataFrame:
    """A table for reading."""

    def measure(name: str, form: str) -> list[str]:
        return [
            "undefined" if value is None else f"{value:{form}} ({low:{form}} to {high:{form}})"
            for value, low, high in agreement[name, f"{name}_low", f"{name}_high"].rows()
        ]

    figures = {"Raw": measure("raw", ".1%"), "Kappa": measure("kappa", ".2f"), "Alpha": measure("alpha", ".2f")}
    return pl.DataFrame({"Code": agreement["label"], "Items": agreement["chosen"], **figures})


def _voices(answers: pl.DataFrame) -> int:
    return answers.unique("post_id").select(voices()).item()


def _agreement(book: Codebook, shared: pl.DataFrame) -> tuple[Table, list[str]]:
    figures, given = coding_progress.measure_agreement(shared, book), shared.explode("labels")
    rare = [
        code for code in book.codes if _voices(given.filter(pl.col("labels").is_in(book.family(code)))) < MIN_AUTHORS
    ]
    shown, overall = figures.filter(~pl.col("label").is_in(rare)), figures.row(0, named=True)
    caption = (
        f"{shared['coder'].n_unique()} coders and {overall['items']:,} {book.unit}s, with 95% intervals. Items are"
        f" those to which any coder gave the code. {GAPS}"
    )
    table = Table(f"Agreement on {book.name}", caption, spelt(shown))
    if overall["alpha"] is None:
        return table, []
    finding = (
        f"On {book.name}, Krippendorff's alpha is {overall['alpha']:.2f} (95% interval {overall['alpha_low']:.2f} to"
        f" {overall['alpha_high']:.2f}) over {overall['items']:,} {book.unit}s."
    )
    return table, [finding]


def _method(source: Source, book: Codebook, coders: int) -> str:
    items = source.selection.restrict(labels.outcomes(source.folder, book).lazy()).collect()
    counts = coding_progress.outcome_counts(items)
    outcomes = ", ".join(f"{count:,} {coding_progress.OUTCOME_NAMES[name]}" for name, count in counts.items())
    samples = coding_progress.sample_table(source.folder, book)
    drawn = "; ".join(
        f"{count:,} of {population:,} ({method}{f', from posts that {posts}' * (posts != 'all')})"
        for count, population, method, posts in samples["drawn", "population", "method", "posts"].rows()
    )
    return (
        f"The codebook {book.name} has {len(book.codes)} codes, with {book.choice} choice."
        f"{f' Its samples were: {drawn}.' * bool(drawn)} {coders} coder{'s' * (coders > 1)} answered for"
        f" {len(items):,} {book.unit}s: {outcomes}."
    )
