"""Death candidates as a reviewer meets them: with their evidence, and with what has been decided."""

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.deaths import DISMISSAL_COVERS, EVIDENCE, FINDINGS
from peerpulse.study import verdicts
from peerpulse.study.folder import StudyFolder

NEW, WAITING = "new", "waiting"


def candidates(folder: StudyFolder) -> pl.DataFrame:
    """Everyone who is flagged or has a verdict. `status` is `new`, `waiting`, `confirmed` or `dismissed`."""
    decided = verdicts.verdicts(folder).rename({"last_report": "judged"})
    flagged = pl.col("deceased") | pl.col("subject").is_in(decided["subject"].implode())
    rows = _findings(folder).filter(flagged).collect().join(decided, on="subject", how="full", coalesce=True)
    unjudged = pl.col("renewed") & (pl.col("last_report") > pl.col("judged") + DISMISSAL_COVERS)
    lapsed = ((pl.col("verdict") == verdicts.DISMISSED) & unjudged).fill_null(False)
    seen = pl.when(pl.col("subject").is_in(verdicts.listed(folder))).then(pl.lit(WAITING)).otherwise(pl.lit(NEW))
    status = pl.coalesce(pl.when(~lapsed).then("verdict"), seen)
    rest = pl.exclude("subject", "verdict", "judged", "renewed", "deceased")
    return rows.select("subject", status.alias("status"), rest).sort(
        "probability", "subject", descending=[True, False], nulls_last=True
    )


def evidence(folder: StudyFolder) -> pl.LazyFrame:
    """The posts behind each finding: `subject`, `post_id`, `time`, `author`, `text`, `probability` and `words`."""
    posts = folder.scan("posts").select("time", "author", "text", post_id="id")
    rows = posts.join(folder.scan(EVIDENCE).rename({"author": "subject"}), on="post_id")
    return rows.select("subject", "post_id", "time", "author", "text", "probability", "words").sort(
        "subject", "time", "post_id"
    )


def decide(folder: StudyFolder, subject: str, verdict: str | None, note: str | None = None) -> bool:
    """Record a verdict, or withdraw it if None. False if the last search did not meet this person."""
    found = _findings(folder).filter(subject=subject).collect()
    if found.is_empty() and subject not in verdicts.verdicts(folder)["subject"]:
        return False
    if verdict is None:
        verdicts.withdraw(folder, [subject])
    else:
        latest = folder.scan("posts").select(pl.col("time").max()).collect().item()
        last_report = found["last_report"][0] if len(found) else None
        verdicts.record(folder, subject, verdict, last_report=last_report or latest, note=note)
    return True


def _findings(folder: StudyFolder) -> pl.LazyFrame:
    if not folder.has(FINDINGS):
        raise PeerpulseError(f"Nobody has been assessed yet. Run: peerpulse deaths --study {folder.path}")
    return folder.scan(FINDINGS).rename({"author": "subject"})
