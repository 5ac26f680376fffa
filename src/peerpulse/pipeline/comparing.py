"""The compare step: each post's word categories, then one unit for each grouping that was asked for."""

from dataclasses import asdict, dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from peerpulse.comparing.result import Comparison
from peerpulse.errors import PeerpulseError
from peerpulse.frames import hashed, picked
from peerpulse.pipeline import analysing
from peerpulse.pipeline.groupings import Grouping
from peerpulse.pipeline.per_post import PerPostStep
from peerpulse.pipeline.units import Output, StepState, Unit, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.catalogue import Finished
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.text.dictionaries import dictionary_digest, load_dictionary
from peerpulse.text.normalise import VERSION as NORMALISER_VERSION
from peerpulse.workers import one_at_a_time

if TYPE_CHECKING:
    import numpy as np

    from peerpulse.text.categories import CategoryCounter

STEP, COUNT_STEP = "compare", "categories"
_TABLES = ("compared_groups", "comparison", "distinctive_words")
# Raise it when the counting or the statistics change, so that stored results are redone.
_VERSION = 1


@dataclass(frozen=True)
class Request:
    grouping: Grouping
    reference: str | None
    dictionary: Path | None
    models: bool
    reposts: bool
    vader_posts: int


def compare(
    folder: StudyFolder, selection: Selection, request: Request, progress: Progress, *, fast: bool, replace: bool
) -> Comparison:
    """Earlier comparisons by other groupings stay, unless `replace` is set."""
    with folder.writing():
        counting: dict[str, Any] = {
            "dictionary": dictionary_digest(request.dictionary),
            "version": [_VERSION, NORMALISER_VERSION],
        }
        work = partial(_count, request.dictionary, counting["dictionary"])
        step = PerPostStep(COUNT_STEP, "categories", counting, work, unit_bytes=4_000_000)
        step.run(folder, selection, progress, "Counting word categories")

        if request.models or request.grouping.kind == "label":
            # Another tier would replace every label that the study has.
            last = folder.catalogue.setting(analysing.STEP)
            analysing.analyse(folder, selection, last["fast"] if last else fast, progress)

        details = asdict(request) | {
            "dictionary": request.dictionary.name if request.dictionary else None,
            "cohort": selection.settings,
            "inputs": request.grouping.inputs(folder, request.models),
        }
        name, posts = request.grouping.title, selection.posts()
        if not posts.head(1).collect().height:
            raise PeerpulseError("No post passes the filters, so there is nothing to compare.")
        scans = {
            table: folder.scan(table) for table in ("posts", "categories", *(["analysis"] if request.models else []))
        }
        contrast = partial(_contrast, request, request.grouping.assign(folder, posts), scans, details)
        others = [] if replace else [unit.name for unit in folder.catalogue.units(STEP) if unit.name != name]
        unit = Unit(name, fingerprint(details, counting), contrast)
        execute(folder, STEP, [unit], progress, title="Comparing", keep=others)
        return stored(folder, next(unit for unit in folder.catalogue.units(STEP) if unit.name == name))


def stored(folder: StudyFolder, unit: Finished) -> Comparison:
    groups, measures, words = (folder.scan_parts([unit.parts[table]]).drop("by").collect() for table in _TABLES)
    return Comparison(groups, measures, words, unit.details["notes"])


def is_current(folder: StudyFolder, unit: Finished) -> bool:
    return bool(unit.details["inputs"] == Grouping(**unit.details["grouping"]).inputs(folder, unit.details["models"]))


def state(folder: StudyFolder) -> StepState | None:
    if not (units := folder.catalogue.units(STEP)):
        return None
    stale = "; ".join(unit.name for unit in units if not is_current(folder, unit))
    why = f"the posts or labels have changed for: {stale}" if stale else None
    return StepState(STEP, "; ".join(unit.name for unit in units), why)


@one_at_a_time
@cache
def _counter(dictionary: Path | None, digest: str) -> "CategoryCounter":
    """`digest` keeps an edited file from being served from the cache."""
    from peerpulse.text.categories import CategoryCounter

    return CategoryCounter(load_dictionary(dictionary))


def _count(dictionary: Path | None, digest: str, posts: pl.DataFrame) -> Output:
    from peerpulse.comparing.measures import score_posts

    scores = score_posts(posts["text"], _counter(dictionary, digest))
    return Output({"categories": scores.insert_column(0, posts["id"].alias("post_id"))})


def _contrast(request: Request, posts: pl.LazyFrame, scans: dict[str, pl.LazyFrame], details: dict[str, Any]) -> Output:
    """Memory holds a few numbers per post: ids and authors are hashed, and the measures are read one at a time."""
    from peerpulse.comparing import measures
    from peerpulse.comparing.comparison import contrast, plan

    grouping, post = request.grouping, pl.col("id").hash().alias("post")
    chosen = posts.select(post, "group", "is_repost", author=hashed("author"))
    frame = chosen.collect(engine="streaming")
    for table, columns in {"categories": ["words", "english"], "analysis": []}.items():
        if table in scans:
            rows = scans[table].select(*columns, post=pl.col("post_id").hash()).with_row_index(table)
            frame = frame.join(rows.collect(engine="streaming"), on="post", maintain_order="left")
    if request.reposts or grouping == Grouping("column", "is_repost"):
        frame = frame.drop("is_repost")
    design = plan(frame, request.reference, english_only=request.dictionary is None)
    del frame

    def column(table: str, name: str) -> pl.Series:
        return scans[table].select(name).collect().to_series().gather(design.posts[table])

    def texts(rows: "np.ndarray") -> pl.Series:
        wanted = design.posts["post"].gather(rows)
        found = scans["posts"].select(post, "text").filter(pl.col("post").is_in(wanted.implode()))
        return wanted.to_frame().join(picked(found), on="post", maintain_order="left")["text"]

    found = measures.counted_measures(scans["categories"].collect_schema().names(), partial(column, "categories"))
    if request.models:
        # Groups made by a label would differ in that label by construction.
        heads = [head for head in ("polarity", "emotion") if grouping != Grouping("label", head)]
        found = chain(measures.label_measures(partial(column, "analysis"), heads), found)
    result = contrast(design, found, texts, request.vader_posts)
    frames = (
        each.select(pl.lit(grouping.title).alias("by"), pl.all())
        for each in (result.groups, result.measures, result.words)
    )
    return Output(dict(zip(_TABLES, frames, strict=True)), details | {"notes": result.notes})
