"""The forget step. Whatever stops it, the next writer takes it up from the start of the stage that it was in.

1. The request is recorded.
2. What needs the posts' words is done: entries are erased and new parts written. One transaction makes those current.
3. What no post leads to any more is cleared away, and the record of the request with it.
"""

import shutil
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseWarning
from peerpulse.pipeline import deaths_members, forgetting_units, links
from peerpulse.pipeline.forgetting_request import Request, resolve
from peerpulse.pipeline.forgetting_survey import Survey, survey
from peerpulse.progress import Progress
from peerpulse.study import blocklist, forgetting, verdicts
from peerpulse.study.catalogue import Finished
from peerpulse.study.folder import StudyFolder
from peerpulse.study.forgetting import STEP
from peerpulse.study.key import keeps_identities, key_path, pseudonyms_in
from peerpulse.study.losses import IMPORT

_DERIVED_FOLDERS = ("cache", "experiments")
_OWN_FILES = {"catalogue.sqlite", "entries.sqlite", "parts", "report.html", *_DERIVED_FOLDERS}


@dataclass(frozen=True)
class Forgotten:
    """What goes, or went. `posts` includes `reposts`, which are other people's copies of the chosen posts."""

    authors: int
    ids: int
    before: str | None
    posts: int
    reposts: int
    edited: int  # other posts that quoted or named what goes
    labels: int
    pages: int  # those that only these posts led to
    rejected: int  # rows whose content is erased
    steps: list[str]  # those whose results are removed
    other_files: list[str]  # in the study's folder, but neither read nor changed


def preview(
    folder: StudyFolder, authors: Sequence[str], posts: Sequence[str], before: str | date | None, progress: Progress
) -> Forgotten:
    folder.check_settled()
    typed = pl.select(blocklist.account(pl.lit(pl.Series(authors, dtype=pl.String)))).to_series().to_list()
    found = survey(folder, resolve(folder, authors, posts, before), progress, typed)
    return _described(folder, _counted(folder, found))


def forget(
    folder: StudyFolder, authors: Sequence[str], posts: Sequence[str], before: str | date | None, progress: Progress
) -> Forgotten:
    with folder.writing():
        _give_up_damaged_results(folder)
        request = resolve(folder, authors, posts, before)
        deaths_members.remember(folder, authors)  # so that a resumed act still knows the names to look for
        folder.catalogue.commit(STEP, settings={"request": asdict(request)})
        return finish(folder, progress)


def finish(folder: StudyFolder, progress: Progress) -> Forgotten:
    """Carry out the recorded request. The caller is the study's writer."""
    _give_up_damaged_results(folder)
    if request := forgetting.unfinished(folder).get("request"):
        _replace(folder, survey(folder, Request(**request), progress, []), progress)
    with progress.task("Clearing up", None):
        _clear_up(folder, progress)
    folder.catalogue.commit(STEP, settings={})
    if not keeps_identities(folder) and not key_path(folder).is_file():
        warnings.warn(
            "The study's key is not on this machine. It still holds the identities, and names in running text were"
            " not looked for. Run the same command with the key at hand.",
            PeerpulseWarning,
            stacklevel=2,
        )
    return last(folder)


def last(folder: StudyFolder) -> Forgotten:
    return _described(folder, forgetting.log(folder)[-1])


def _give_up_damaged_results(folder: StudyFolder) -> None:
    """What cannot be read cannot be cleaned. Results go, to be made again; anything else must be restored first."""
    folder.catalogue.write_off([loss for loss in folder.catalogue.losses() if loss.step != IMPORT])
    folder.check_whole()


def _is_repeat(folder: StudyFolder, found: Survey) -> bool:
    """Whether earlier acts have done all that this one asks, so that no result need go."""
    accounts = pl.Series(found.request.accounts, dtype=pl.String)
    return bool(forgetting.log(folder)) and not found.changes and blocklist.Blocklist(folder).holds(accounts).all()


def _counted(folder: StudyFolder, found: Survey) -> dict[str, Any]:
    return {
        "authors": len(found.request.accounts),
        "ids": len(found.request.posts),
        "before": found.request.before,
        "posts": len(found.gone),
        "reposts": len(found.reposts),
        "edited": sum(len(change.edited) for change in found.changes.values()),
        "labels": forgetting.count_labels(folder, found.gone, found.resplit),
        "pages": _own_pages(folder, found.gone),
        "rejected": 0 if forgetting.log(folder) else sum(part.rows for part in folder.catalogue.parts("rejected")),
        "steps": [] if _is_repeat(folder, found) else forgetting_units.sort_units(folder, found)[1],
    }


def _own_pages(folder: StudyFolder, gone: list[str]) -> int:
    if not folder.has("post_pages"):
        return 0
    goes = pl.col("post_id").is_in(pl.Series(gone, dtype=pl.String).implode())
    return int(folder.scan("post_pages").group_by("url").agg(goes.all()).collect()["post_id"].sum())


def _described(folder: StudyFolder, counts: dict[str, Any]) -> Forgotten:
    others = sorted(path.name for path in folder.path.iterdir() if path.name not in _OWN_FILES and path.name[0] != ".")
    return Forgotten(**{name: value for name, value in counts.items() if name != "time"}, other_files=others)


def _replace(folder: StudyFolder, found: Survey, progress: Progress) -> None:
    # The labels go before the posts do, so an act that is resumed must not count them again.
    record = forgetting.unfinished(folder)
    counts = record.get("counts") or _counted(folder, found)
    folder.catalogue.commit(STEP, settings=record | {"counts": counts})
    _erase_from_databases(folder, found)

    blocked = folder.write_part(blocklist.TABLE, _digests(folder, found).to_frame())
    details = {"time": datetime.now(UTC).isoformat(timespec="seconds")} | counts
    act, replaced = Finished(blocked.file, "", details, {blocklist.TABLE: blocked}), {"replaced": True}
    if _is_repeat(folder, found):
        folder.catalogue.commit(STEP, act, settings=replaced)
        return
    kept, units = forgetting_units.sort_units(folder, found)[0], {}
    with progress.task("Rewriting the study", len(kept)) as advance:
        rewriter = forgetting_units.Rewriter(folder, found)
        for step in kept:
            units[step] = rewriter.step(step, kept[step])
            advance(1)
    units.setdefault(STEP, []).append(act)
    folder.catalogue.replace_all(units, forgetting_units.kept_settings(folder, units) | {STEP: replaced})


def _erase_from_databases(folder: StudyFolder, found: Survey) -> None:
    gone = found.gone
    forgetting.erase_entries(folder, gone, found.resplit, found.request.accounts, found.clean)
    forgetting.erase_from_journal(folder, found.names, found.clean)
    # Replies may still point to these ids, so the last stage would take them to be in use.
    ids = pseudonyms_in(pl.DataFrame({"id": pl.Series(gone, dtype=pl.String)}))
    forgetting.erase_identities(
        folder, lambda name, identity: name in ids or (name.startswith("post_") and found.names.are_in(identity))
    )


def _digests(folder: StudyFolder, found: Survey) -> pl.Series:
    """An account or a date blocks all its posts, but the posts are also known singly, should their account go."""
    blocked, request = blocklist.Blocklist(folder), found.request
    digests = [blocked.of_accounts(pl.Series(request.accounts, dtype=pl.String))]
    for part, change in found.changes.items():
        posts = folder.scan_parts([part]).filter(pl.col("id").is_in(change.gone.implode()), ~request.by_date)
        digests.append(blocked.of_posts(posts.select("id", "author", "text").collect()))
    return pl.concat(digests).sort()


def _clear_up(folder: StudyFolder, progress: Progress) -> None:
    for path in (folder.path / "report.html", *folder.path.glob(".*.draft")):
        path.unlink(missing_ok=True)
    for name in _DERIVED_FOLDERS:
        if (folder.path / name).exists():
            shutil.rmtree(folder.path / name)
    links.match_posts(folder, progress)
    forgetting_units.trim_topic_models(folder)
    folder.sweep()
    if key_path(folder).is_file():
        used = {*verdicts.verdicts(folder)["subject"], *verdicts.listed(folder)}
        for part in folder.catalogue.parts("posts"):
            used |= pseudonyms_in(folder.scan_parts([part]).collect())
        forgetting.erase_identities(folder, lambda name, identity: name not in used)
    forgetting.erase_rejected(folder)
    forgetting.compact(folder)
