"""The deaths steps: read the mentions in each part of posts, then weigh each person's mentions together.

In the stored tables, `author` is the person who is mentioned.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from peerpulse.deaths.identity import BASE_RATE, model_digest
from peerpulse.errors import PeerpulseError
from peerpulse.frames import picked
from peerpulse.pipeline.units import Output, StepState, Unit, contents, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.study import verdicts
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import key_path
from peerpulse.text.accounts import account

if TYPE_CHECKING:
    from peerpulse.deaths.mentions import Roster

STEP, READING_STEP = "deaths", "death mentions"
MENTIONS, FINDINGS, EVIDENCE = "death_mentions", "death_findings", "death_evidence"
#: A dismissal also covers the stragglers who repeat a rumour for this long.
DISMISSAL_COVERS = timedelta(days=7)
_VERSION = 2
_BATCH_MENTIONS = 200_000


@dataclass(frozen=True)
class Search:
    """`members` leads from a handle or name to that person's other names; None screens everyone mentioned."""

    members: Mapping[str, Sequence[str]] | None = None
    model: Path | None = None
    base_rate: float = BASE_RATE
    thorough: bool = False

    @property
    def screens(self) -> bool:
        return self.members is None and not self.thorough


def find_deaths(folder: StudyFolder, selection: Selection, search: Search, progress: Progress) -> None:
    with folder.writing():
        folder.scan("posts")
        model = _own_digest(search.model) if search.model else model_digest()
        reading = {"version": _VERSION, "model": model, "screened": search.screens and not search.model}
        posts = fingerprint(contents(folder, "posts"))
        asked = fingerprint(posts, selection.settings, search.members, reading, key_path(folder).is_file())
        done = folder.catalogue.setting(READING_STEP) or {}
        if done.get("asked") != asked or done.get("made") != contents(folder, MENTIONS):
            _read_mentions(folder, selection, search, reading, progress)
            folder.catalogue.commit(READING_STEP, settings={"asked": asked, "made": contents(folder, MENTIONS)})

        dismissed = verdicts.verdicts(folder).filter(verdict=verdicts.DISMISSED).select("subject", "last_report")
        settings = reading | {
            "posts": posts,
            "cohort": selection.settings,
            "listed": None if search.members is None else len(search.members),
            "own_model": bool(search.model),
            "base_rate": search.base_rate,
        }
        work = partial(_weigh, folder.scan(MENTIONS), selection.posts(), folder.scan("posts"), dismissed, search)
        unit = Unit("all", fingerprint(contents(folder, MENTIONS), settings, dismissed.rows()), work)
        execute(folder, STEP, [unit], progress, title="Weighing mentions", settings=settings)


def why_stale(folder: StudyFolder) -> str | None:
    settings = folder.catalogue.setting(STEP)
    if not folder.has(FINDINGS) or settings["posts"] != fingerprint(contents(folder, "posts")):
        return "the posts have changed"
    return None if settings["own_model"] or settings["model"] == model_digest() else "the model has changed"


def state(folder: StudyFolder) -> StepState | None:
    if folder.catalogue.setting(STEP) is None:
        return None
    people = sum(part.rows for part in folder.catalogue.parts(FINDINGS))
    decided = len(verdicts.verdicts(folder))
    return StepState(STEP, f"{people:,} people assessed, {decided:,} reviewed", why_stale(folder))


def _own_digest(model: Path) -> str:
    if not model.exists():
        raise PeerpulseError(f"There is no model in {model}. Make one with `peerpulse train`.")
    files = sorted(path for path in [model, *model.rglob("*")] if path.is_file())
    return fingerprint([hashlib.sha256(path.read_bytes()).hexdigest() for path in files])


def _read_mentions(
    folder: StudyFolder, selection: Selection, search: Search, reading: dict[str, Any], progress: Progress
) -> None:
    """A new member's name may turn up in old posts. So all parts are searched, and those that differ are read."""
    from peerpulse.pipeline import deaths_members

    if not deaths_members.knows_names(folder):
        progress.say("Without the study's key, members are found by @mention only, and shown by pseudonym.")
    roster = deaths_members.roster(folder, search.members)
    deaths_members.remember(folder, search.members or ())
    units, parts = [], folder.catalogue.parts("posts")
    with progress.task("Finding mentions", sum(part.rows for part in parts)) as advance:
        for part in parts:
            posts = selection.narrow(folder.scan_parts([part]))
            found = _find(posts, roster)
            digest = hashlib.sha256(found.write_csv().encode()).hexdigest()
            work = partial(_read, posts, roster, search)
            units.append(Unit(part.file, fingerprint(digest, reading), work, len(found) + 1))
            advance(part.rows)
    execute(folder, READING_STEP, units, progress, title="Reading mentions", settings={})


def _find(posts: pl.LazyFrame, roster: "Roster") -> pl.DataFrame:
    from peerpulse.deaths.mentions import find_mentions

    found = find_mentions(posts.select("id", "author", "text").collect(), roster)
    return found.select(post_id="id", author="subject", masked="masked")


def _read(posts: pl.LazyFrame, roster: "Roster", search: Search) -> Output:
    from peerpulse.deaths.reading import choose_reader, read_mentions

    found, reader = _find(posts, roster), choose_reader(search.model, screen=search.screens)
    some = [*found.iter_slices(20_000)] or [found]
    return Output({MENTIONS: found.hstack(pl.concat(read_mentions(each["masked"], reader) for each in some))})


def _weigh(
    stored: pl.LazyFrame, cohort: pl.LazyFrame, posts: pl.LazyFrame, dismissed: pl.DataFrame, search: Search
) -> Output:
    """A person's own later posts count whatever the filters, since no filter should make the living look dead."""
    from peerpulse.deaths.assessing import FINDING, assess, with_unsuspected
    from peerpulse.deaths.reading import choose_reader
    from peerpulse.deaths.threads import COLUMNS, with_replies
    from peerpulse.deaths.weighing import SUSPICIOUS

    reader, subject = choose_reader(search.model), pl.col("subject")
    read = stored.rename({"post_id": "id", "author": "subject"})
    counts = read.group_by("subject").agg(pl.col("concern").max(), mentions=pl.len()).sort("subject").collect()
    suspects = counts.filter(pl.col("concern") >= SUSPICIOUS)
    found = [FINDING.to_frame()]
    for _, batch in suspects.group_by(pl.col("mentions").cum_sum() // _BATCH_MENTIONS):
        chosen = subject.is_in(batch["subject"].implode())
        mentions = picked(posts.select(COLUMNS).join(read.filter(chosen), on="id"))
        own = posts.select("time", subject=account(pl.col("author"))).filter(chosen).collect(engine="streaming")
        mentions = with_replies(mentions, cohort, reader)
        everything = assess(mentions, own, reader, search.base_rate)
        later = mentions.join(dismissed, on="subject").filter(pl.col("time") > pl.col("last_report") + DISMISSAL_COVERS)
        renewed = assess(later.drop("last_report"), own, reader, search.base_rate).filter("deceased")
        found += [everything.join(renewed, on="subject", how="anti"), renewed.with_columns(renewed=True)]
    quiet = counts.join(suspects, on="subject", how="anti").drop("concern")
    assessed = pl.concat(found, how="diagonal")
    findings = with_unsuspected(assessed.select(FINDING.names()), quiet, search.base_rate).rename({"subject": "author"})
    again = assessed.filter("renewed")["subject"].to_list() if "renewed" in assessed.columns else []
    evidence = findings.select("author", "evidence").explode("evidence").drop_nulls().unnest("evidence")
    return Output(
        {
            FINDINGS: findings.drop("evidence").with_columns(renewed=pl.col("author").is_in(again)),
            EVIDENCE: evidence.select("author", "probability", "words", post_id="id"),
        }
    )
