"""The concepts step: each mention of a drug, symptom, condition or procedure, and the tables drawn from them."""

from functools import partial

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.frames import by_shares, hashed
from peerpulse.pipeline.per_post import PerPostStep
from peerpulse.pipeline.units import Output, StepState
from peerpulse.progress import Progress
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.text.concepts.loading import Sources, load_vocabulary, source_names, vocabulary_digest
from peerpulse.text.richness import MIN_AUTHORS

STEP = TABLE = "concepts"
SEARCHED = "concept_posts"


def _step(sources: list[str]) -> PerPostStep:
    settings = {"vocabulary": sources, "digest": vocabulary_digest(sources)}
    return PerPostStep(STEP, SEARCHED, settings, partial(_find, sources), unit_bytes=20_000_000)


def _find(sources: list[str], posts: pl.DataFrame) -> Output:
    from peerpulse.text.concepts.finding import find_concepts
    from peerpulse.text.language import is_english
    from peerpulse.text.sentences import split_sentences

    sentences = split_sentences(posts["text"]).with_columns(position=pl.int_range(pl.len()).over("row"))
    found = find_concepts(sentences["text"], load_vocabulary(sources))
    within = sentences[found["row"]]
    mentions = found.select(
        posts["id"].gather(within["row"]).alias("post_id"),
        within["position"],
        pl.col("start", "end") + within["start"],
        pl.exclude("row", "start", "end", "text"),
    )
    # As in `sentences`, posts in other languages are left out. Only those with a mention need the check.
    rows = within["row"].unique()
    foreign = rows.filter(~is_english(posts["text"].gather(rows)).fill_null(True))
    mentions = mentions.filter(~within["row"].is_in(foreign.implode()))
    counts = mentions.group_by("post_id").len("mentions")
    searched = posts.select(post_id="id").join(counts, on="post_id", how="left", maintain_order="left").fill_null(0)
    return Output({TABLE: mentions, SEARCHED: searched})


def find(folder: StudyFolder, selection: Selection, vocabulary: Sources | None, progress: Progress) -> None:
    """Without a vocabulary, use the study's last one, or else the default."""
    with folder.writing():
        last = folder.catalogue.setting(STEP) or {}
        _step(source_names(vocabulary or last.get("vocabulary"))).run(
            folder, selection, progress, "Finding drugs and symptoms"
        )


def state(folder: StudyFolder) -> StepState | None:
    if (settings := folder.catalogue.setting(STEP)) is None:
        return None
    mentions, searched, posts = (
        sum(part.rows for part in folder.catalogue.parts(table)) for table in (TABLE, SEARCHED, "posts")
    )
    summary = f"{mentions:,} mentions in {searched:,} posts"
    try:
        step = _step(settings["vocabulary"])
    except PeerpulseError:
        return StepState(STEP, summary, "a vocabulary file is missing")
    if step.settings != settings:
        return StepState(STEP, summary, "the vocabulary has changed")
    missing = posts - step.covered(folder)
    return StepState(STEP, summary, f"{missing:,} posts not searched" if missing else None)


def totals(mentions: pl.DataFrame) -> pl.LazyFrame:
    """A row per concept: the `authors` and `posts` that affirm it, and its `mentions`, of which some are `negated`."""
    affirmed = ~pl.col("negated")
    counts = {
        "authors": pl.col("author").filter(affirmed).drop_nulls().n_unique(),
        "posts": pl.col("post").filter(affirmed).n_unique(),
        "mentions": pl.len(),
        "negated": pl.col("negated").sum(),
    }
    return (
        by_shares(mentions, pl.col("concept"), lambda some: some.group_by("kind", "concept").agg(**counts))
        .lazy()
        .cast({"kind": pl.String, "concept": pl.String})
        .sort("authors", "posts", "concept", "kind", descending=[True, True, False, False])
    )


def drug_symptoms(mentions: pl.DataFrame) -> pl.LazyFrame:
    """`disproportionality` of the mentions that are not negated."""
    from peerpulse.stats.disproportionality import disproportionality

    affirmed = mentions.lazy().filter(~pl.col("negated")).drop_nulls("author")
    drugs, symptoms = (
        affirmed.filter(kind=kind).select("author", "post", **{kind: "concept"}).collect()
        for kind in ("drug", "symptom")
    )
    return disproportionality(drugs, symptoms, MIN_AUTHORS).cast({"drug": pl.String, "symptom": pl.String}).lazy()


def mentions(folder: StudyFolder, selection: Selection) -> pl.DataFrame:
    """The cohort's, with `post` and `author` as hashes."""
    authors = selection.posts().select(post=pl.col("id").hash(), author=hashed("author")).collect(engine="streaming")
    found = folder.scan(TABLE).select(
        pl.col("concept", "kind").cast(pl.Categorical), "negated", post=pl.col("post_id").hash()
    )
    return voiced(found.join(authors.lazy(), on="post").collect(engine="streaming"), authors)


def voiced(mentions: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Where no post's `author` is known at all, each post stands for one."""
    return mentions if posts["author"].count() else mentions.with_columns(author="post")
