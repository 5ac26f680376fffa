"""Writing the report, unless the one that is there is current."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from peerpulse import __version__
from peerpulse.files import replacing
from peerpulse.pipeline.units import StepState, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder

STEP = "report"


def write_report(
    folder: StudyFolder,
    selection: Selection,
    *,
    by: Sequence[str],
    title: str | None,
    out: Path | None,
    progress: Progress,
) -> Path:
    path = out or folder.path / "report.html"
    options = {"cohort": selection.settings, "by": list(by), "title": title or folder.path.resolve().name}
    with folder.writing():
        if out is None and folder.catalogue.setting(STEP) == _record(folder, options):
            return path
        from peerpulse.report.page import render
        from peerpulse.report.source import Source

        source = Source(folder, selection, by)
        if out is None:
            source.rows.store(progress)
        folder.check_whole()
        html = render(source, str(options["title"]))
        with replacing(path) as draft:
            draft.write_text(html, encoding="utf-8")
        if out is None:
            folder.catalogue.commit(STEP, settings=_record(folder, options))
    return path


def state(folder: StudyFolder) -> StepState:
    last, path = folder.catalogue.setting(STEP), folder.path / "report.html"
    if last is None or not path.is_file():
        return StepState(STEP, "not written", "run `peerpulse report`")
    return StepState(STEP, str(path), None if last == _record(folder, last["options"]) else "the study has changed")


def _record(folder: StudyFolder, options: dict[str, Any]) -> dict[str, Any]:
    path = folder.path / "report.html"
    written = [hashlib.sha256(file.read_bytes()).hexdigest() for file in (path, folder.entries) if file.is_file()]
    units = [
        (unit.name, unit.fingerprint, [p.sha256 for p in unit.parts.values()]) for unit in folder.catalogue.units()
    ]
    return {"options": options, "fingerprint": fingerprint(__version__, units, written)}
