"""How groups differ in their writing: a few blocks for each comparison that was asked for."""

from dataclasses import replace

import polars as pl

from peerpulse.comparing.result import TITLE as MEASURE_TITLE
from peerpulse.comparing.result import Comparison, spelt
from peerpulse.errors import PeerpulseError
from peerpulse.pipeline import comparing
from peerpulse.pipeline.browsing_groups import group_filter
from peerpulse.report import comparison_charts
from peerpulse.report.blocks import Behind, Block, Chart, Note, Section, Table
from peerpulse.report.charts import plain
from peerpulse.report.clouds import word_cloud
from peerpulse.report.privacy import GAPS, TOO_FEW
from peerpulse.report.source import Source
from peerpulse.study.catalogue import Finished
from peerpulse.study.groups import check_groups
from peerpulse.text.richness import MIN_AUTHORS
from peerpulse.text.words import lemmatise, lexicon

TITLE = "Comparison"
_MOST_GROUPS, _MOST_MEASURES, _MOST_CLOUDS, _CLOUD_WORDS, _FEWEST_CLOUD_WORDS = 12, 36, 6, 40, 5
_INTRO = (
    "Each difference is given as Cohen’s d, in standard deviations of posts: about 0.2 is small, 0.5 medium and 0.8"
    " large. A difference says how groups write, not why."
)
_METHODS = (
    "Groups were compared by the mean of each measure over posts. Word categories are percentages of a post’s words,"
    " by {dictionaries}. The analytic-thinking index is the categorical-dynamic index of function words; VADER’s"
    " compound score was called neutral between −0.05 and 0.05. Standard errors allow for authors: each is the larger"
    " of a leave-one-author-out jackknife and a random-intercept estimate, with Satterthwaite’s degrees of freedom."
    " Distinctive words are lemmas ranked by log-odds with an informative Dirichlet prior, whose variance was"
    " multiplied by each word’s design effect over authors. Within each comparison, the false discovery rate was held"
    " at 5% by Benjamini and Hochberg’s procedure, for measures and for words separately."
)


def build(source: Source) -> Section | None:
    if not (units := source.folder.catalogue.units(comparing.STEP)):
        return None
    blocks: list[Block] = []
    findings, dictionaries = [], set()
    for unit in units:
        if why := _why_not(source, unit):
            blocks.append(Note(why))
            continue
        found = comparing.stored(source.folder, unit)
        kind = unit.details["grouping"]["kind"]
        heading = unit.name.capitalize() if kind in ("split", "death") else f"By {unit.name}"
        measures = _publishable(found.measures).with_columns(title=MEASURE_TITLE)
        sizes = found.groups.rename(str.capitalize)
        caption, by = " ".join([found.summary(), *found.notes]), group_filter(unit)
        blocks += [
            Table(f"{heading}: the groups", caption, sizes, folded=len(sizes) > 8, behind=Behind({"Group": by})),
            *_measures(heading, measures, found.groups, by),
            *_words(heading, _without_names(found) if kind == "death" else found, by),
        ]
        findings += _finding(heading, measures)
        own = unit.details["dictionary"]
        dictionaries.add(f"the dictionary {own}" if own else "peerpulse’s open dictionary, which is not LIWC")
    methods = [_METHODS.format(dictionaries=" or ".join(sorted(dictionaries)))] if dictionaries else []
    return Section(TITLE, _INTRO if dictionaries else "", blocks, findings, methods)


def _why_not(source: Source, unit: Finished) -> str | None:
    name, again = f"The comparison “{unit.name}”", "Run “peerpulse compare” again"
    if unit.details["cohort"] != source.selection.settings:
        return f"{name} was made with other filters. {again} with the filters of this report."
    if not comparing.is_current(source.folder, unit):
        return f"{name} is out of date. {again}."
    if unit.details["grouping"]["kind"] == "column":
        try:
            check_groups(source.folder, [unit.name])
        except PeerpulseError:
            return f"{name} is not shown: that column holds texts, ids or accounts. Export the table “comparison”."
    return None


def _publishable(measures: pl.DataFrame) -> pl.DataFrame:
    """Without the means that come from under five authors, nor those that would give them away by subtraction."""
    hidden = pl.col("hidden")
    few = pl.any_horizontal(pl.col("users", "against_users").is_between(1, MIN_AUTHORS - 1))
    whole = pl.col("family").is_in(["vader", "polarity"]) & (pl.col("unit") == "% of posts")
    next_smallest = pl.when(~hidden).then("posts").rank("ordinal").eq(1).fill_null(False)
    return (
        measures.with_columns(hidden=few)
        .with_columns(hidden | ((hidden.sum() == 1) & next_smallest).over("family", "measure"))
        .filter(~(hidden | (whole & hidden.any().over("group", "family"))))
        .drop("hidden", "users", "against_users")
    )


def _measures(heading: str, measures: pl.DataFrame, groups: pl.DataFrame, by: str) -> list[Block]:
    tested = measures.drop_nulls("effect")
    if tested.is_empty():
        return [Note(TOO_FEW)]
    compared = groups.filter(pl.col("group").is_in(tested["group"].implode()))
    drawn = _one_contrast(heading, tested) if len(compared) == 1 else _many_contrasts(heading, tested, compared)
    behind = Behind({"group": by}, rows=groups)
    blocks = [replace(block, behind=behind) if isinstance(block, Chart) else block for block in drawn]
    columns = {"group": "Group", "against": "Against", "title": "Measure", "unit": "Unit", "mean": "Mean"}
    columns |= {"against_mean": "Other mean", "effect": "d", "effect_low": "Low", "effect_high": "High", "q": "q"}
    caption = f"Low and high bound the 95% interval of d; q is the p-value adjusted for false discoveries. {GAPS}"
    rows = measures[list(columns)].rename(columns)
    return [*blocks, Table(f"{heading}: all measures", caption, rows, folded=True, behind=Behind({"Group": by}))]


def _one_contrast(heading: str, tested: pl.DataFrame) -> list[Block]:
    caption = f"Effect sizes with 95% intervals. Filled points are significant. {GAPS}"
    blocks: list[Block] = []
    if len(tone := tested.filter(pl.col("family") != "category")):
        blocks.append(Chart(f"{heading}: feeling and style", caption, comparison_charts.effects(tone), tone))
    if len(words := tested.filter(family="category").with_columns(title="measure")):
        shown = words.top_k(_MOST_MEASURES, by=pl.col("effect").abs()).sort("effect", descending=True)
        cut = f" The {len(shown)} largest of {len(words)} are drawn." if len(shown) < len(words) else ""
        blocks.append(Chart(f"{heading}: word categories", caption + cut, comparison_charts.effects(shown), words))
    return blocks


def _many_contrasts(heading: str, tested: pl.DataFrame, groups: pl.DataFrame) -> list[Block]:
    names = groups.filter(pl.col("posts").rank("ordinal", descending=True) <= _MOST_GROUPS)["group"].to_list()
    rows = tested.filter(pl.col("group").is_in(names))
    largest = (pl.col("effect").abs() * pl.col("significant")).max().over("title")
    rows = rows.filter(largest > 0, largest.rank("dense", descending=True) <= _MOST_MEASURES)
    if rows.is_empty():
        return [Note(f"{heading}: no measure that can be shown differs significantly among the largest groups.")]
    caption = (
        f"Cohen’s d of each group against {rows['against'][0]}, where significant: blue is higher and orange lower."
        f" Up to {_MOST_MEASURES} measures with the largest differences, in up to {_MOST_GROUPS} groups. {GAPS}"
    )
    return [Chart(f"{heading}: what differs", caption, comparison_charts.effect_grid(rows, names), rows)]


def _without_names(found: Comparison) -> Comparison:
    """Many people name the one who died, so the rule of five authors is not enough: only ordinary words are shown."""
    return replace(found, words=found.words.filter(pl.col("word").is_in(lexicon()["lemma"].implode())))


def _words(heading: str, found: Comparison, by: str) -> list[Block]:
    words = found.distinctive(_CLOUD_WORDS)
    if words.is_empty():
        return [Note(f"{heading}: no word is significantly more common in one group.")]
    columns = {"group": "Group", "word": "Word", "count": "Uses", "users": "Authors", "log_odds": "Log-odds"}
    columns |= {"low": "Low", "high": "High", "q": "q"}
    caption = f"Up to {_CLOUD_WORDS} significant words a group, each from at least {MIN_AUTHORS} of its authors."
    words, shown = _with_searches(words), words[list(columns)].rename(columns)
    behind = Behind({"group": by, "search": "search"}, rows=words)
    table = Table(f"{heading}: distinctive words", caption, shown, folded=len(words) > 12, behind=behind)
    listed = [rows for rows in words.partition_by("group") if len(rows) >= _FEWEST_CLOUD_WORDS]
    sized = "Significant words, sized by the evidence (z) that they mark this group."
    if len(listed) > _MOST_CLOUDS:
        sized += f" Only the {_MOST_CLOUDS} groups with the most such words have a cloud."
    clouds = [_cloud(heading, sized, rows, by) for rows in sorted(listed, key=len, reverse=True)[:_MOST_CLOUDS]]
    return [*clouds, table]


def _with_searches(words: pl.DataFrame) -> pl.DataFrame:
    """The words are lemmas, so each gets a `search` for all its forms. A sign cannot be sought, and gets none."""
    forms = lexicon().filter(pl.col("lemma").is_in(words["word"].implode()))["word"]
    forms = pl.concat([words["word"], forms.sort()]).unique(maintain_order=True)
    known = pl.DataFrame({"word": lemmatise(forms), "search": forms})
    own = words.select("word", search="word").filter(pl.col("word").str.contains(r"[\p{L}\p{N}]"))
    searches = pl.concat([own, known.join(own, on="word", how="semi", maintain_order="left")])
    searches = searches.group_by("word").agg(pl.col("search").unique(maintain_order=True).str.join(" OR "))
    return words.join(searches, on="word", how="left", maintain_order="left")


def _cloud(heading: str, caption: str, words: pl.DataFrame, by: str) -> Chart:
    group, weights = words["group"][0], (words["z"] ** 2).to_list()
    cloud = word_cloud(f"{heading}: words of “{group}”", caption, words["word"].to_list(), weights)
    layout, searches = cloud.figure["layout"], {plain(word): search for word, search in words["word", "search"].rows()}
    layout["meta"] = [{"search": searches[placed["text"]]} for placed in layout["annotations"]]
    return replace(cloud, behind=Behind({"search": "search"}, {by: group}, words))


def _finding(heading: str, measures: pl.DataFrame) -> list[str]:
    if (significant := measures.filter("significant")).is_empty():
        return []
    top = significant.top_k(1, by=pl.col("effect").abs()).row(0, named=True)
    mean, other, effect, low, high = spelt(top)
    return [
        f"{heading}, the largest difference is in “{top['title']}” ({top['unit']}): {mean} for {top['group']} and"
        f" {other} for {top['against']} (d = {effect}, 95% interval {low} to {high})."
    ]
