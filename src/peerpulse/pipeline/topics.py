"""The topics step: a model of the whole span, then each part of pages and posts read by it, then the events.

Tables whose names start with an underscore pass between these stages and are not offered to users.
"""

from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.topics_documents import SAMPLE_BYTES, Documents, text_bytes
from peerpulse.pipeline.units import Output, StepState, Unit, contents, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.study import topic_names
from peerpulse.study.catalogue import Finished
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.text.normalise import VERSION as NORMALISER_VERSION
from peerpulse.topics.epochs import Calendar, choose_calendar, duration
from peerpulse.topics.settings import VERSION, check_coverage, check_method

STEP, MODEL_STEP, PAGE_STEP, POST_STEP = "topics", "topic model", "page topics", "post topics"
DEFAULTS: dict[str, Any] = {
    "epoch": None,
    "step": None,
    "method": "evidence",
    "seed": 0,
    "coverage": 0.9,
    "pages": True,
}
_INPUTS = ("posts", "pages", "post_pages")
_MOST_NEW = 0.05  # of the text that a model was fitted for


def track(folder: StudyFolder, selection: Selection, given: dict[str, Any], progress: Progress, *, refit: bool) -> None:
    """Bring the topics up to date. An option that is None keeps the value that it last had in this study."""
    with folder.writing():
        options, last = _options(folder, given), result(folder)
        details = {"cohort": selection.settings, "inputs": _inputs(folder), "options": options}
        whole = fingerprint(details, VERSION, NORMALISER_VERSION)
        if last and last.fingerprint == whole and not refit and _is_complete(folder, last):
            return
        documents = Documents(selection.posts())
        if options["pages"] and folder.has("pages") and folder.has("post_pages"):
            documents = Documents(selection.posts(), folder.scan("pages"), folder.scan("post_pages"))
        times = documents.posts.select("time").collect().to_series().drop_nulls()
        calendar = choose_calendar(times, epoch=options["epoch"], step=options["step"]) if len(times) else None
        folder.catalogue.commit(STEP, drop=[STEP], settings=options)
        work = _prepare(folder, selection, documents, calendar, details, progress, refit=refit)
        execute(folder, STEP, [Unit(STEP, whole, work)], progress, title="Finding topic events")


def result(folder: StudyFolder) -> Finished | None:
    """The last result. Its details hold `why` if no topics could be found."""
    return next(iter(folder.catalogue.units(STEP)), None)


def is_current(folder: StudyFolder, unit: Finished) -> bool:
    return bool(unit.details["inputs"] == _inputs(folder))


def named(folder: StudyFolder, table: str) -> pl.LazyFrame:
    """A result with people's own names in place of generated labels."""
    rows, unit = folder.scan(table), result(folder)
    names = topic_names.names(folder, unit.details["family"]) if unit else {}
    if not names or table not in ("topics", "topic_events", "topic_undated"):
        return rows
    if table == "topics":
        return rows.with_columns(label=pl.col("topic").replace_strict(names, default=pl.col("label")))
    labels = {
        label: names[t] for t, label in folder.scan("topics").select("topic", "label").collect().rows() if t in names
    }
    quoted = pl.col("evidence").str.replace_many({f"“{old}”": f"“{new}”" for old, new in labels.items()})
    return rows.with_columns(pl.col("label").replace(labels), quoted) if labels else rows


def rename(folder: StudyFolder, topic: int, name: str) -> None:
    unit = result(folder)
    if unit is None or "why" in unit.details:
        raise PeerpulseError("This study has no topics to name. Run `peerpulse topics` first.")
    if topic not in folder.scan("topics").collect()["topic"].to_list():
        raise PeerpulseError(f"There is no topic {topic}. `peerpulse topics` lists their numbers.")
    topic_names.set_name(folder, unit.details["family"], topic, " ".join(name.split()))


def state(folder: StudyFolder) -> StepState | None:
    if (unit := result(folder)) is None:
        return StepState(STEP, "unfinished", "run `peerpulse topics`") if folder.catalogue.setting(STEP) else None
    summary = unit.details.get("why") or f"{unit.parts['topics'].rows} topics, {unit.parts['topic_events'].rows} events"
    return StepState(STEP, summary, None if is_current(folder, unit) else "the posts or pages have changed")


def _options(folder: StudyFolder, given: dict[str, Any]) -> dict[str, Any]:
    chosen = {name: value for name, value in given.items() if value is not None}
    if chosen.keys() & {"epoch", "step"}:  # each one's default follows the other, so they are set together
        chosen |= {name: None for name in ("epoch", "step") if chosen.get(name, "auto") == "auto"}
    options = DEFAULTS | (folder.catalogue.setting(STEP) or {}) | chosen
    for name in ("epoch", "step"):
        if options[name] is not None:
            duration(name, options[name])
    check_method(options["method"])
    check_coverage(options["coverage"])
    return options


def _inputs(folder: StudyFolder) -> str:
    return fingerprint(contents(folder, *_INPUTS))


def _is_complete(folder: StudyFolder, unit: Finished) -> bool:
    """A damaged part takes its unit out of the catalogue."""
    has_model = any(each.details["family"] == unit.details.get("family") for each in folder.catalogue.units(MODEL_STEP))
    return bool(
        len(_batches(folder)) == unit.details.get("batches", 0) and (has_model or "batches" not in unit.details)
    )


def _batches(folder: StudyFolder) -> list[Finished]:
    return [*folder.catalogue.units(PAGE_STEP), *folder.catalogue.units(POST_STEP)]


def _prepare(
    folder: StudyFolder,
    selection: Selection,
    documents: Documents,
    calendar: Calendar | None,
    details: dict[str, Any],
    progress: Progress,
    *,
    refit: bool,
) -> partial[Output]:
    """Run the earlier stages, and return the work of the last."""
    options = details["options"]
    fitting = {"seed": options["seed"], "coverage": options["coverage"], "sweeps": None}
    details = details | {"pages": documents.pages is not None}
    if calendar is None:
        work = partial(Output, {}, details | {"why": "No selected post has a date, so topics cannot be tracked."})
    elif options["method"] == "recipe":
        work = partial(
            _work, "recipe", documents, calendar, fitting, details | {"family": fingerprint(details)}, folder.workers
        )
    else:
        model = _fit(folder, selection, documents, fitting, details, progress, refit=refit)
        if "why" not in model.details:
            _read(folder, selection, documents, model, calendar, progress)
            batches = [_scans(folder, unit) for unit in _batches(folder)]
            details |= {"family": model.details["family"], "batches": len(batches)}
            details |= {"kept": model.fingerprint != _model_fingerprint(model.name, details["inputs"])}
            return partial(_work, "conclude", batches, _scans(folder, model), calendar, fitting, details)
        work = partial(Output, {}, details | {"why": model.details["why"]})
    for step in (PAGE_STEP, POST_STEP):
        execute(folder, step, [], progress, title="")
    return work


def _fit(
    folder: StudyFolder,
    selection: Selection,
    documents: Documents,
    fitting: dict[str, Any],
    details: dict[str, Any],
    progress: Progress,
    *,
    refit: bool,
) -> Finished:
    """A model extends the last one of the same cohort and options. Other cohorts' models are kept for their return."""
    name = fingerprint(details["cohort"], details["pages"], fitting)
    made_from = _model_fingerprint(name, details["inputs"])
    units = {unit.name: unit for unit in folder.catalogue.units(MODEL_STEP)}
    last = None if refit or name not in units or "why" in units[name].details else units[name]
    if refit:
        folder.catalogue.commit(MODEL_STEP, drop=[name])
    if last and last.fingerprint != made_from and _still_serves(folder, selection, last):
        progress.say("The new posts are few and bring no new subject, so the topics stay as they were fitted.")
        return last
    about = {"family": last.details["family"] if last else made_from, "parts": len(folder.catalogue.parts("posts"))}
    work = partial(_work, "fit", documents, fitting, _scans(folder, last) if last else None, about)
    execute(folder, MODEL_STEP, [Unit(name, made_from, work)], progress, title="Finding topics", keep=units.keys())
    return next(unit for unit in folder.catalogue.units(MODEL_STEP) if unit.name == name)


def _model_fingerprint(name: str, inputs: str) -> str:
    return fingerprint(name, inputs, VERSION, NORMALISER_VERSION)


def _still_serves(folder: StudyFolder, selection: Selection, model: Finished) -> bool:
    """Whether a model of a sample can read the posts that came since. A new one would have to read all posts again."""
    parts, fitted = folder.catalogue.parts("posts"), model.details.get("parts", 0)
    earlier = fingerprint([*(part.sha256 for part in parts[:fitted]), *contents(folder, *_INPUTS[1:])])
    if model.details.get("bytes", 0) <= SAMPLE_BYTES or model.fingerprint != _model_fingerprint(model.name, earlier):
        return False
    new = selection.narrow(folder.scan_parts(parts[fitted:]))
    share = text_bytes(new) / model.details["bytes"]
    return share <= _MOST_NEW and not _module().brings_new_words(Documents(new), _scans(folder, model), share)


def _read(
    folder: StudyFolder,
    selection: Selection,
    documents: Documents,
    model: Finished,
    calendar: Calendar,
    progress: Progress,
) -> None:
    scans = _scans(folder, model)
    shared = model.fingerprint, [part.sha256 for part in model.parts.values()], calendar.settings
    units = [
        Unit(part.file, fingerprint(shared), partial(_work, "read_pages", folder.scan_parts([part]), scans, calendar))
        for part in (folder.catalogue.parts("pages") if documents.pages is not None else [])
    ]
    execute(folder, PAGE_STEP, units, progress, title="Giving pages their topics", workers=folder.workers)
    page_topics, units = folder.scan("page_topics") if units else None, []
    for part in folder.catalogue.parts("posts"):
        batch = replace(documents, posts=selection.narrow(folder.scan_parts([part])), pages=None)
        work = partial(_work, "read_posts", batch, page_topics, scans, calendar)
        units.append(Unit(part.file, fingerprint(shared), work, part.rows))
    execute(folder, POST_STEP, units, progress, title="Giving posts their topics", workers=folder.workers)


def _scans(folder: StudyFolder, unit: Finished) -> dict[str, pl.LazyFrame]:
    return {table: folder.scan_parts([part]) for table, part in unit.parts.items()}


def _work(name: str, *arguments: Any) -> Output:
    output: Output = getattr(_module(), name)(*arguments)
    return output


def _module() -> Any:
    return import_module("peerpulse.pipeline.topics_work")
