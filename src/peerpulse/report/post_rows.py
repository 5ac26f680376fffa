"""The few numbers that the report keeps of each post and mention, worked out a part of posts at a time.

Writing a report stores them, so that the next one works out only those of new parts. A reader that finds them missing
or stale works them out in memory.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import polars as pl

from peerpulse.frames import hashed
from peerpulse.models.identity import EMOTIONS, FACTUALITIES, POLARITIES, THEMES
from peerpulse.pipeline import analysing, concepts
from peerpulse.pipeline.per_post import by_part
from peerpulse.pipeline.units import Output, Unit, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.catalogue import Finished
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.workers import Threads

STEP, POSTS, MENTIONS = "report rows", "_report_posts", "_report_mentions"
_VERSION = 2, pl.__version__  # ids are kept as Polars' hashes, which its versions may change
_LABELS = {"polarity": pl.Enum(POLARITIES), "factuality": pl.Enum(FACTUALITIES), "emotion": pl.Enum(EMOTIONS)}
_COUNTS = {
    f"{polarity} {factuality}": (pl.col("polarity") == polarity) & (pl.col("factuality") == factuality)
    for polarity in POLARITIES
    for factuality in FACTUALITIES
} | {emotion: pl.col("emotion") == emotion for emotion in EMOTIONS if emotion != "none"}
_NAMES = {"concept": pl.String(), "kind": pl.String()}
#: What is read of each table, by the step that makes it.
_READ = {
    "analysis": (analysing.STEP, {"english": pl.Boolean(), "sentences": pl.UInt32(), "themes": pl.List(pl.String)}),
    "sentences": (analysing.STEP, {"position": pl.Int64(), **dict.fromkeys(_LABELS, pl.String())}),
    concepts.TABLE: (concepts.STEP, {"position": pl.Int64(), **_NAMES, "negated": pl.Boolean()}),
    concepts.SEARCHED: (concepts.STEP, {}),
}
_POST = pl.col("post_id").hash().alias("post")


class PostRows:
    """`POSTS` has `post`, `author` and `thread` as hashes, `cluster` (the author, or else the post), `day`, a column
    `by NAME` for each of `groups`, and whether it was `searched` for concepts. Where a post is analysed it also has
    `english`, `sentences`, a flag per theme, and sentence counts named for an emotion or as `POLARITY FACTUALITY`.

    `MENTIONS` has a row per mention of a concept, with who wrote it and its sentence's `polarity` and `factuality`.
    """

    def __init__(self, folder: StudyFolder, selection: Selection, groups: Sequence[str]) -> None:
        self._folder, self._units = folder, list[Unit]()
        made = {step: by_part(folder, step) for step in (analysing.STEP, concepts.STEP)}
        for part in folder.catalogue.parts("posts"):
            inputs = {table: [unit.parts[table] for unit in made[step][part]] for table, (step, _) in _READ.items()}
            sums = [part.sha256, *(each.sha256 for some in inputs.values() for each in some)]
            scans = {table: partial(folder.scan_parts, some) if some else None for table, some in inputs.items()}
            work = partial(_work, partial(folder.scan_parts, [part]), scans, selection, groups)
            self._units.append(
                Unit(part.file, fingerprint(_VERSION, sums, selection.settings, groups), work, part.rows)
            )

    def store(self, progress: Progress) -> None:
        execute(self._folder, STEP, self._units, progress, title="Counting for the report", workers=Threads())

    def read(self, table: str) -> pl.DataFrame:
        stored = {(unit.name, unit.fingerprint): unit for unit in self._folder.catalogue.units(STEP)}
        found = [stored.get((unit.name, unit.fingerprint)) for unit in self._units]
        jobs = (partial(self._rows, table, *each) for each in zip(self._units, found, strict=True))
        return pl.concat(Threads().run(jobs), how="vertical_relaxed")

    def _rows(self, table: str, unit: Unit, stored: Finished | None) -> pl.DataFrame:
        return self._folder.scan_parts([stored.parts[table]]).collect() if stored else unit.work().tables[table]


def narrow(rows: pl.DataFrame, counts: Sequence[str]) -> pl.DataFrame:
    """Counts in as few bytes as hold them."""
    return rows.with_columns(rows[name].shrink_dtype() for name in counts)


def _work(
    posts: Callable[[], pl.LazyFrame],
    scans: Mapping[str, Callable[[], pl.LazyFrame] | None],
    selection: Selection,
    groups: Sequence[str],
) -> Output:
    def read(table: str) -> pl.LazyFrame:
        columns, scan = _READ[table][1], scans[table]
        rows = scan() if scan else pl.LazyFrame(schema={"post_id": pl.String(), **columns})
        return rows.select(_POST, *(pl.col(name).cast(_LABELS.get(name, kind)) for name, kind in columns.items()))

    rows = _described(selection.narrow(posts()), groups).collect().lazy()
    sentences = read("sentences").collect().lazy()
    themes = pl.col("themes").cast(pl.List(pl.Enum(THEMES)))
    flags = {theme: pl.col("themes").list.contains(theme) for theme in THEMES}
    labelled = rows
    for more in (
        read(concepts.SEARCHED).with_columns(searched=True),
        read("analysis").with_columns(themes).select("post", "english", "sentences", **flags),
        sentences.select("post", **_COUNTS).group_by("post").sum(),
    ):
        labelled = labelled.join(more, on="post", how="left", maintain_order="left")
    mentions = (
        read(concepts.TABLE)
        .cast(dict.fromkeys(_NAMES, pl.Categorical))
        .join(rows.select("post", "author", "cluster"), on="post", maintain_order="left")
        .join(sentences.drop("emotion"), on=["post", "position"], how="left", maintain_order="left")
    )
    counted = narrow(labelled.collect(), ["sentences", *_COUNTS])
    return Output({POSTS: counted, MENTIONS: mentions.cast({"position": pl.UInt32}).collect()})


def _described(posts: pl.LazyFrame, groups: Sequence[str]) -> pl.LazyFrame:
    present = posts.collect_schema()
    author = hashed("author")
    values = {name: pl.selectors.by_name(name).as_expr() if name in present else pl.lit(None) for name in groups}
    return posts.select(
        *(value.cast(pl.String).cast(pl.Categorical).alias(f"by {name}") for name, value in values.items()),
        post=pl.col("id").hash(),
        author=author,
        cluster=pl.coalesce(author, pl.col("id").hash(1)),
        thread=hashed("thread_id"),
        day=pl.col("time").dt.date(),
    )
