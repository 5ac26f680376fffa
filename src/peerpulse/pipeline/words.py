"""The normalise step: a normalised copy of each post, and what normalising did to the vocabulary."""

from functools import partial

import polars as pl

from peerpulse.frames import evenly
from peerpulse.pipeline.per_post import PerPostStep
from peerpulse.pipeline.units import Output, StepState, Unit, contents, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.text.normalise import Normaliser
from peerpulse.text.richness import STAGES, richness, token_counts, top_tokens

STEP, COPY_STEP = "words", "normalise"
DEFAULT_PRESET = "topics"
# Richness falls as a corpus grows, so a fixed ceiling also keeps large studies comparable.
SAMPLE_POSTS = 20_000


def normalise(folder: StudyFolder, selection: Selection, normaliser: Normaliser, progress: Progress) -> None:
    with folder.writing():
        step = PerPostStep(COPY_STEP, "normalised", normaliser.settings, partial(_copy, normaliser), 20_000_000)
        step.run(folder, selection, progress, "Normalising")
        count_words(folder, selection, progress, normaliser)


def count_words(
    folder: StudyFolder, selection: Selection, progress: Progress, normaliser: Normaliser | None = None
) -> None:
    """Without a normaliser, use the study's last one, or else the default."""
    with folder.writing():
        normaliser = normaliser or _last_normaliser(folder)
        work = partial(_count, selection.posts(), normaliser)
        unit = Unit("all", _fingerprint(folder, selection.settings, normaliser), work)
        settings = {"cohort": selection.settings, "normaliser": normaliser.settings}
        execute(folder, STEP, [unit], progress, title="Counting words", settings=settings)


def is_current(folder: StudyFolder, cohort: dict[str, object]) -> bool:
    expected = _fingerprint(folder, cohort, _last_normaliser(folder))
    return [unit.fingerprint for unit in folder.catalogue.units(STEP)] == [expected]


def state(folder: StudyFolder) -> StepState | None:
    if (settings := folder.catalogue.setting(STEP)) is None:
        return None
    summary = f"preset {settings['normaliser']['preset'] or 'of your own steps'}"
    return StepState(STEP, summary, None if is_current(folder, settings["cohort"]) else "the posts have changed")


def side_by_side(top: pl.DataFrame) -> pl.DataFrame:
    """The table `top_tokens` with a row per rank, for reading."""
    stages = [
        top.filter(stage=stage).select(**{"Rank": "rank", stage.capitalize(): "token", f"Count {stage}": "count"})
        for stage in STAGES
    ]
    return pl.concat(stages, how="align")


def _fingerprint(folder: StudyFolder, cohort: dict[str, object], normaliser: Normaliser) -> str:
    return fingerprint(contents(folder, "posts"), cohort, normaliser.settings)


def _last_normaliser(folder: StudyFolder) -> Normaliser:
    if (stored := folder.catalogue.setting(STEP)) is None:
        return Normaliser(DEFAULT_PRESET)
    last = stored["normaliser"]
    steps = None if last["preset"] else [step["name"] for step in last["steps"]]
    options = {name: last[name] or None for name in ("abbreviations", "community", "products", "subject")}
    return Normaliser(last["preset"], steps=steps, **options)


def _copy(normaliser: Normaliser, posts: pl.DataFrame) -> Output:
    return Output({"normalised": posts.select(post_id="id", text=normaliser(posts["text"]))})


def _count(posts: pl.LazyFrame, normaliser: Normaliser) -> Output:
    sample = evenly(posts, ["text", "author"], SAMPLE_POSTS)
    counts = token_counts(sample["text"], normaliser, sample["author"])
    return Output({"richness": richness(counts), "top_tokens": top_tokens(counts)}, {"posts": len(sample)})
