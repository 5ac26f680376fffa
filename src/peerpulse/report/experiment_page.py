"""An experiment as one HTML page, under the report's look and its privacy rules."""

from datetime import UTC, datetime

import polars as pl
from markupsafe import Markup

from peerpulse import __version__
from peerpulse.experiments.registry import LEARNERS, build, title
from peerpulse.experiments.results import Results
from peerpulse.report import experiment_tables as tables
from peerpulse.report.blocks import Block, Chart, Note, Section, Table
from peerpulse.report.charts import capitalised, share_grid
from peerpulse.report.experiment_charts import roc_lines, score_dots
from peerpulse.report.page import environment, library
from peerpulse.report.privacy import GAPS, TOO_FEW, safe_shares, voices
from peerpulse.study.key import PSEUDONYM
from peerpulse.text.richness import MIN_AUTHORS

_MOST_DOTS, _MOST_LABELS, _FEATURES_SHOWN, _ROWS_UNFOLDED = 12, 25, 12, 25
_TESTS = {
    "paired": "a paired t-test of macro recall, over authors or groups where those are known",
    "chi-square": "a chi-square test of the numbers right and wrong",
}


def render(results: Results, pool: int, cohort: list[str]) -> str:
    """`pool` is the number of unlabelled texts that there were to draw from."""
    labelled, sections = results.bench.labelled, [Section.missing("Scores", TOO_FEW)]
    if labelled.select(voices()).item() >= MIN_AUTHORS:
        built = (_scores, _groups, _curves, _confusion, _features, _errors, _not_run)
        sections = [section for make in built if (section := make(results))]
    tiles = [
        (len(labelled), "labelled items"),
        (len(results.bench.truth.codes), "labels"),
        (len(results.table), "trials"),
    ]
    page = environment().get_template("report.html")
    return page.render(
        title=results.design.title,
        made=datetime.now(UTC).date(),
        span="",
        tiles=tiles,
        cohort=cohort,
        synthetic="synthetic" in labelled,
        findings=[section for section in sections if section.findings],
        sections=sections,
        methods=_methods(results, pool),
        library=Markup(library().read_text(encoding="utf-8")),
    )


def _scores(results: Results) -> Section:
    ranked = results.table.sort("f1", descending=True, maintain_order=True)
    first = next(iter(results.entries.values())).trial.protocol
    alike = ranked.filter(pl.col("trial").is_in([n for n, e in results.entries.items() if e.trial.protocol == first]))
    distinct = alike.unique(["features", "learner", "settings", "f1"], keep="first", maintain_order=True)
    shown = distinct.filter((pl.int_range(pl.len()) < _MOST_DOTS) | (pl.col("learner") == "majority"))
    names = [f"{row['trial']}. {tables.name(row)}" for row in shown.iter_rows(named=True)]
    caption = "The best trials among those tested on the same items, and the majority baseline, with 95% intervals."
    blocks: list[Block] = [Chart("The best trials", caption, score_dots(shown, names), shown)] if len(shown) else []
    for (run,), rows in results.table.group_by("run", maintain_order=True):
        if len(rows) == 1:  # only the baseline could be run
            continue
        protocol = results.entries[rows["trial"][0]].trial.protocol.description(results.bench.labelled)
        caption = (
            f"{rows['items'][0]:,} items, by {protocol}. F1 and AUC are macro averages; Low and High bound F1. q is"
            " the adjusted p-value of the difference from the trial under Against, whether better or worse."
        )
        blocks.append(Table(run, caption, tables.scores(rows, results.design.test), folded=len(rows) > _ROWS_UNFOLDED))
    tested = results.table.drop_nulls("significant")
    better = tested.filter(
        "significant", pl.col("recall_gain" if results.design.test == "paired" else "accuracy_gain") > 0
    )
    verdict = f"{len(better):,} of {len(tested):,} trials are significantly better than their baseline."
    return Section("Scores", results.design.about, blocks, [tables.summary(results), verdict])


def _groups(results: Results) -> Section | None:
    if results.by_group.is_empty():
        return None
    rows = results.by_group.join(
        results.table["trial", "features", "learner", "settings"], on="trial", maintain_order="left"
    )
    blocks: list[Block] = []
    for (column,), some in rows.group_by("column", maintain_order=True):
        heard = results.bench.labelled.group_by(pl.col(column).cast(pl.String).alias("value")).agg(voices().alias("n"))
        some = some.join(heard.filter(pl.col("n") >= MIN_AUTHORS), on="value", how="semi", maintain_order="left")
        some = some.filter(~pl.col("value").str.contains(PSEUDONYM))
        if column in ("text", "post_id", "thread_id", "parent_id", "author") or some.is_empty():
            blocks.append(Note(f"Scores by {column} are in by_group.csv alone: they could identify people."))
            continue
        shown = tables.names(some).with_columns(Group=some["value"], Items=some["items"])
        shown = shown.hstack(tables.spelt(some, "accuracy", "f1"))
        blocks.append(Table(f"By {column}", f"With 95% intervals. {GAPS}", shown, folded=len(some) > _ROWS_UNFOLDED))
    return Section("By group", blocks=blocks)


def _curves(results: Results) -> Section:
    rows = results.roc.filter(pl.col("trial").is_in(results.leaders))
    mean = rows.group_by("trial", "false_rate", maintain_order=True).agg(pl.col("true_rate").mean())
    figure = roc_lines({_title(results, number): mean.filter(trial=number) for number in results.leaders})
    caption = "The best trial of each leading learner: each label against the rest, averaged over labels."
    return Section("ROC curves", blocks=[Chart("True against false positives", caption, figure, mean)])


def _confusion(results: Results) -> Section:
    codes, blocks = results.bench.truth.codes, list[Block]()
    if len(codes) > _MOST_LABELS:
        return Section.missing("Confusion", f"There are over {_MOST_LABELS} labels. The counts are in confusion.csv.")
    for number in results.leaders[:2]:
        items = results.predictions(number).select("author", "predicted", coded="label", cluster="row", one=1)
        given = {code: (pl.col("predicted") == code).cast(pl.Int64) for code in codes}
        cells = safe_shares(items, given, pl.col("one"), ["coded"]).sort("coded", maintain_order=True)
        caption = f"Each row is a label that people gave, shared out by what was predicted. {GAPS}"
        headings = pl.col("label").replace({code: capitalised(code) for code in codes})
        grid = share_grid(cells.with_columns(predicted=headings, label="coded"), "predicted", "Predicted")
        chart = Chart(_title(results, number), caption, grid, cells, wide=len(codes) > 3)
        blocks.append(chart if len(cells) else Note(TOO_FEW))
    return Section("Confusion", blocks=blocks)


def _features(results: Results) -> Section:
    having = results.table.filter(pl.col("trial").is_in(results.top_features["trial"].implode()))
    best = having.sort("f1", descending=True, maintain_order=True).unique("learner", keep="first", maintain_order=True)
    blocks: list[Block] = []
    for number in best["trial"]:
        rows = results.top_features.filter(trial=number).group_by(
            Label=pl.col("code").fill_null("any"), maintain_order=True
        )
        listed = rows.agg(Features=pl.col("feature").head(_FEATURES_SHOWN).str.join(", "))
        caption = f"The heaviest first, by mean weight over the folds. Only those of {MIN_AUTHORS} or more authors."
        blocks.append(Table(_title(results, number), caption, listed))
    why = "Only linear learners, naive Bayes and forests have weights, and only TF-IDF and counts have names."
    return Section("Top features", blocks=blocks or [Note(why)])


def _errors(results: Results) -> Section | None:
    if (count := len(results.leaders)) < 2 or (errors := results.shared_errors).is_empty():
        return None
    by_models = errors.group_by("models").len("Items").sort("models", descending=True)
    shared = len(errors.filter(models=count))
    finding = (
        f"{shared:,} items are wrong in all {count} leading models, out of {len(errors):,} that any gets wrong. These"
        " are the first labels to read again: shared_errors.csv lists them."
    )
    caption = f"The models are: {'; '.join(_title(results, number) for number in results.leaders)}."
    table = Table("Errors that the models share", caption, by_models.rename({"models": "Models wrong"}), wide=False)
    return Section("Shared errors", blocks=[table], findings=[finding])


def _not_run(results: Results) -> Section | None:
    if results.not_run.is_empty():
        return None
    # A reason may quote a path or a value of the data, so the page names only what was not run.
    rows = results.not_run.group_by(Run="run", maintain_order=True).agg(
        Trials=pl.len(), Features=pl.col("features").unique(maintain_order=True).str.join("; ")
    )
    finding = f"{len(results.not_run):,} trials lacked something and were not run. Nothing was put in their place."
    return Section(
        "Not run", blocks=[Table("Trials not run", "not_run.csv says what to supply.", rows)], findings=[finding]
    )


def _methods(results: Results, pool: int) -> list[str]:
    trials = [entry.trial for entry in results.entries.values()]
    learners = (named for trial in trials for named in (trial.learner, trial.final) if named)
    lengths = {(title(*n), getattr(build(LEARNERS, n[1], 0), "length", None)) for n in learners}
    cut = sorted(f"{name} {length}" for name, length in lengths if length)
    normalisers = " or ".join(sorted({trial.normalise for trial in trials if trial.features} or {"model"}))
    return [
        f"Texts were normalised by the preset {normalisers}, and the seed was {results.design.seed}. Features, grid"
        " searches, resampling, early stopping and self-training used the training fold alone. Where unlabelled texts"
        f" were used, they were {len(results.bench.pool):,} of {pool:,}, less any tied to a tested item."
        + (f" Networks read only the start of a text, in tokens: {', '.join(cut)}." if cut else ""),
        "Scores are of all held-out predictions together. Intervals are 95%: Wilson's for accuracy, and a bootstrap for"
        " the averages. They allow for related items, but not for the luck of the split or the seed. Each trial was"
        f" compared with its baseline by {_TESTS[results.design.test]}, and p-values were adjusted over the whole"
        " experiment by the method of Benjamini and Hochberg.",
        f"The analysis used peerpulse {__version__}. This page holds no post text, id or pseudonym.",
    ]


def _title(results: Results, number: int) -> str:
    return f"{tables.name(results.entries[number].names)}, trial {number}"
