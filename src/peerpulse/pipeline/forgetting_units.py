"""What becomes of each stored result when posts are forgotten.

A unit stays only if it is known to be safe, so a step that is added later is removed and never leaks. Safe are the
units of a `PerPostStep`, which are told by their fingerprints, and those of the few steps and tables named here.
"""

from dataclasses import replace
from typing import Any

import polars as pl

from peerpulse.pipeline import coding_samples, deaths, intake, links, per_post, topics, words
from peerpulse.pipeline.forgetting_survey import Change, Survey
from peerpulse.pipeline.units import fingerprint
from peerpulse.study import forgetting
from peerpulse.study.catalogue import Finished, Part
from peerpulse.study.folder import StudyFolder

# These list items and cannot be made again. Held-out predictions must last for as long as the predictions do.
_LISTS_OF_POSTS = {coding_samples.TABLE, "held_out"}
_TOPIC_TABLES = ("_topic_model", "_topic_counts")
# Made again at once, or only a stage of a step that people know by another name.
_UNANNOUNCED = {
    links.STEP,
    words.STEP,
    deaths.READING_STEP,
    topics.MODEL_STEP,
    topics.PAGE_STEP,
    topics.POST_STEP,
    "report rows",
}


def sort_units(folder: StudyFolder, found: Survey) -> tuple[dict[str, list[Finished]], list[str]]:
    """The units that can stay in some form, by step; and the steps that lose results which must be made again."""
    catalogue, kept, removed = folder.catalogue, {}, []
    has_posts = sum(part.rows for part in catalogue.parts("posts")) > len(found.gone)
    for step in catalogue.steps():
        units, sources = catalogue.units(step), per_post.sources(folder, step)
        settings = catalogue.setting(step)
        if step in (intake.STEP, forgetting.STEP):
            kept[step] = units
        elif step in (links.FETCH_STEP, topics.MODEL_STEP):
            kept[step] = [unit for unit in units if has_posts and "why" not in unit.details]
        elif forgetting.each_text(settings, found.names.out_of_text) == settings:
            safe = (unit for unit in units if unit.fingerprint in sources or {*unit.parts} <= _LISTS_OF_POSTS)
            kept[step] = [unit for unit in safe if unit.parts and all(_has_ids(folder, p) for p in unit.parts.values())]
        if not kept.get(step) and step not in _UNANNOUNCED:
            removed.append(step)
    return kept, removed


def kept_settings(folder: StudyFolder, units: dict[str, list[Finished]]) -> dict[str, Any]:
    """Any other step's settings may hold a cohort, and a cohort may name people or quote them."""
    names = ["study", intake.STEP, topics.STEP, *(step for step in units if units[step])]
    settings = {name: value for name in names if (value := folder.catalogue.setting(name)) is not None}
    if counting := folder.catalogue.setting(words.STEP):
        settings[words.STEP] = {"cohort": {}, "normaliser": counting["normaliser"]}
    return settings


class Rewriter:
    """Writes the parts of the units that stay. None of them counts until the catalogue lists it."""

    def __init__(self, folder: StudyFolder, found: Survey) -> None:
        self._folder, self._found, self._gone = folder, found, pl.Series(found.gone, dtype=pl.String)
        self._posts = {part: self._without(part, change) for part, change in found.changes.items()}

    def step(self, step: str, units: list[Finished]) -> list[Finished]:
        if step == forgetting.STEP:
            return units
        if step == intake.STEP:
            return [self._imported(unit) for unit in units]
        if step == links.FETCH_STEP:
            return [self._fetched(unit) for unit in units]
        if step == topics.MODEL_STEP:  # no fingerprint matches the empty one, so the next run refits from it
            return [replace(u, fingerprint="", parts={name: u.parts[name] for name in _TOPIC_TABLES}) for u in units]
        sources, settings = per_post.sources(self._folder, step), self._folder.catalogue.setting(step)
        rewritten = (self._per_post(unit, sources.get(unit.fingerprint), settings) for unit in units)
        return [unit for unit in rewritten if unit]

    def _without(self, part: Part, change: Change) -> Part | None:
        posts = self._read(part).filter(~pl.col("id").is_in(change.gone.implode()))
        edited = posts.update(change.edited, on="id", include_nulls=True)
        return self._folder.write_part("posts", edited) if len(edited) else None

    def _imported(self, unit: Finished) -> Finished:
        name = self._found.names.out_of_file_name(unit.details["file"])
        details: dict[str, Any] = unit.details | {"file": name}
        parts = dict(unit.parts)
        if (old := parts.get("posts")) in self._posts:
            count = len(self._found.changes[old].gone)
            details |= {"added": details["added"] - count, "forgotten": details.get("forgotten", 0) + count}
            del parts["posts"]
            parts |= {"posts": new} if (new := self._posts[old]) else {}
        if part := parts.get("rejected"):
            rows = self._read(part)
            parts["rejected"] = self._changed(part, rows, intake.without_records(rows).with_columns(file=pl.lit(name)))
        return replace(unit, details=details, parts=parts)

    def _fetched(self, unit: Finished) -> Finished:
        if not (part := unit.parts.get("pages")):
            return unit
        pages = self._read(part)
        cleaned = pages.with_columns(self._found.clean(pages[name]) for name in ("title", "text"))
        return replace(unit, parts=unit.parts | {"pages": self._changed(part, pages, cleaned)})

    def _per_post(self, unit: Finished, source: Part | None, settings: Any) -> Finished | None:
        """An edited post loses its results too, and the step works on it again."""
        unwanted = self._gone
        if source:
            if source not in self._posts:
                return unit
            if (new := self._posts[source]) is None:
                return None
            change = self._found.changes[source]
            unwanted = pl.concat([change.gone, change.edited["id"]])
            counts = {name: value for name, value in unit.details.items() if isinstance(value, int | float)}
            unit = replace(unit, fingerprint=fingerprint(new.sha256, settings), details=counts)
        parts = {}
        for table, part in unit.parts.items():
            rows = self._read(part)
            parts[table] = self._changed(part, rows, rows.filter(~pl.col("post_id").is_in(unwanted.implode())))
        return replace(unit, parts=parts)

    def _read(self, part: Part) -> pl.DataFrame:
        return self._folder.scan_parts([part]).collect()

    def _changed(self, part: Part, old: pl.DataFrame, new: pl.DataFrame) -> Part:
        return part if new.equals(old) else self._folder.write_part(part.table, new)


def trim_topic_models(folder: StudyFolder) -> None:
    """Leave each model only words that the study still has. Its topics keep their numbers, and so their names."""
    if not (units := folder.catalogue.units(topics.MODEL_STEP)):
        return
    from peerpulse.pipeline.topics_documents import Documents
    from peerpulse.topics.corpus import prepare

    posts = folder.scan("posts")
    sources = [Documents(posts)]
    if folder.has("pages") and folder.has("post_pages"):
        sources.append(Documents(posts, folder.scan("pages"), folder.scan("post_pages")))
    tokens = (prepare(each.sample(each.page_dates()))["tokens"].explode().drop_nulls() for each in sources)
    known = pl.concat(tokens).unique().implode()
    label_words = pl.col("label").str.replace_all(", ", " ").str.split(" ")
    intact = label_words.list.eval(pl.element().is_in(known)).list.all()
    for unit in units:
        model, counts = (folder.scan_parts([unit.parts[name]]).collect() for name in _TOPIC_TABLES)
        model = model.with_columns(
            label=pl.when(intact).then("label").otherwise(pl.format("Topic {}", "topic")),
            words=pl.col("words").list.filter(pl.element().is_in(known)),
        )
        frames = zip(_TOPIC_TABLES, (model, counts.filter(pl.col("word").is_in(known))), strict=True)
        parts = {name: folder.write_part(name, frame) for name, frame in frames}
        folder.catalogue.commit(topics.MODEL_STEP, replace(unit, parts=parts))


def _has_ids(folder: StudyFolder, part: Part) -> bool:
    return "post_id" in folder.scan_parts([part]).collect_schema()
