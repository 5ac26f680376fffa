"""From read mentions to a finding per person: how likely a death is, when, and the posts for and against."""

import numpy as np
import polars as pl

from peerpulse.deaths.dating import likely_day
from peerpulse.deaths.identity import THRESHOLD
from peerpulse.deaths.mentions import written_by_a_relative
from peerpulse.deaths.reading import Reader, telling_words
from peerpulse.deaths.weighing import DAY, REPORT, SUSPICIOUS, voice_weights, weigh
from peerpulse.text.accounts import account

TIME = pl.Datetime("us", "UTC")
_POST: dict[str, pl.DataType] = {"id": pl.String(), "time": TIME, "text": pl.String(), "probability": pl.Float64()}
FINDING = pl.Schema(
    {
        "subject": pl.String(),
        "probability": pl.Float64(),
        "deceased": pl.Boolean(),
        "date": pl.Date(),
        "date_basis": pl.String(),
        "mentions": pl.UInt32(),
        "reports": pl.UInt32(),
        "voices": pl.UInt32(),
        "last_report": TIME,
        "evidence": pl.List(pl.Struct(_POST | {"words": pl.List(pl.String)})),
        "against": pl.List(pl.String),
    }
)
_MOST_EVIDENCE = 5
_FAMILY_DAYS = 30  # for which posts from an account are taken to be the family's, once they have announced the death
_OTHER_READINGS = {
    "another": "about someone else's death",
    "ill": "about illness, not death",
    "figurative": "a figure of speech or fiction",
    "ordinary": "written as if nothing had happened",
}
_SECONDS = pl.col("time").dt.epoch("us") / 1e6


def assess(mentions: pl.DataFrame, own: pl.DataFrame, reader: Reader, base_rate: float) -> pl.DataFrame:
    """A row of `FINDING` per subject, likeliest first.

    `mentions` has a post's columns, `subject`, `masked` and those of `read_mentions`. `own` has the `subject` and
    `time` of posts that the subjects wrote.
    """
    timelines = _timelines(mentions)
    suspect = pl.col("death").max().over("subject") >= SUSPICIOUS
    activity = (
        own.drop_nulls().select("subject", seconds=_SECONDS).sort("seconds").partition_by("subject", as_dict=True)
    )
    found, evidence = [], []
    for key, timeline in timelines.filter(suspect).group_by("subject", maintain_order=True):
        posted = activity[key]["seconds"].to_numpy() if key in activity else np.empty(0)
        finding, posts = _finding(timeline, _not_the_familys(posted, timeline), base_rate)
        found.append(finding)
        evidence.append(posts)
    shown = pl.concat([timelines.clear(), *evidence])
    listed = shown.with_columns(telling_words(shown["masked"], reader), probability="death").group_by("subject")
    findings = pl.DataFrame(found, FINDING).drop("evidence")
    findings = findings.join(listed.agg(evidence=pl.struct(*_POST, "words")), on="subject", how="left")
    counts = timelines.filter(~suspect).group_by("subject").agg(mentions=pl.len())
    return with_unsuspected(findings, counts, base_rate)


def with_unsuspected(findings: pl.DataFrame, counts: pl.DataFrame, base_rate: float) -> pl.DataFrame:
    """Add people, given by `subject` and `mentions`, of whom nothing was said that sounds like a death."""
    quiet = counts.with_columns(
        probability=base_rate / (4 * pl.col("mentions") + 1), deceased=False, reports=0, voices=0
    )
    everyone = pl.concat([FINDING.to_frame(), findings, quiet], how="diagonal_relaxed").cast(FINDING)
    return everyone.with_columns(pl.col("evidence", "against").fill_null([])).sort(
        "probability", "subject", descending=[True, False]
    )


def _timelines(mentions: pl.DataFrame) -> pl.DataFrame:
    named, death = pl.col("named"), pl.col("death")
    theirs = (account(pl.col("author")) == pl.col("subject")).fill_null(False)
    by_family = theirs & written_by_a_relative(pl.col("text"))
    # "She will be missed" is about the subject only where others speak of the subject's death or illness.
    context = pl.col("concern").filter(named).max().over("subject").fill_null(1.0) ** 2
    share = pl.when(by_family).then(1.0).when(theirs).then(0.0).when(named).then(1.0).otherwise(context)
    # A mention with no time joins the latest, since all that is known is that it has been written.
    seconds = _SECONDS.fill_null(_SECONDS.max().over("subject")).fill_null(0.0)
    timelines = mentions.with_columns(
        death * share, seconds=seconds, theirs=theirs, by_family=by_family, named=named & ~theirs
    ).sort("subject", "seconds", "is_repost", "masked", "author")
    return timelines.with_columns(voice_weights(timelines))


def _not_the_familys(posted: np.ndarray, timeline: pl.DataFrame) -> np.ndarray:
    announced = timeline.filter("by_family", pl.col("death") >= REPORT)["seconds"]
    if announced.is_empty():
        return posted
    return posted[(posted < announced[0]) | (posted > announced[0] + _FAMILY_DAYS * DAY)]


def _finding(timeline: pl.DataFrame, posted: np.ndarray, base_rate: float) -> tuple[dict[str, object], pl.DataFrame]:
    weighed = weigh(timeline, posted, base_rate)
    probability = float(np.exp(-np.logaddexp(0, -weighed.log_odds)))
    since = timeline.filter(pl.col("seconds") >= weighed.onset)
    reports = since.filter(pl.col("death") >= pl.col("death").max().clip(upper_bound=REPORT))
    voices = reports.filter(pl.col("weight") == 1)
    first = reports.drop_nulls("time").head(_MOST_EVIDENCE)
    deceased, day, basis = probability >= THRESHOLD, None, None
    if deceased and len(first):
        long_ago = first["long_ago"].sum() > first["death"].sum() / 2
        day, basis = likely_day(first.select("masked", pl.col("time").dt.date()).rows(), long_ago)
    counted = reports.filter(pl.col("death") >= REPORT)
    finding = {
        "subject": timeline["subject"][0],
        "probability": probability,
        "deceased": deceased,
        "date": day,
        "date_basis": basis,
        "mentions": len(timeline),
        "reports": len(counted),
        "voices": len(voices.filter(pl.col("death") >= REPORT)),
        "last_report": counted["time"].max(),
        "against": _against(timeline, counted, posted[posted >= weighed.onset], weighed.onset),
    }
    # The first report, then the clearest from other people.
    clearest = reports[1:].sort(pl.col("weight") * pl.col("death"), descending=True, maintain_order=True)
    return finding, pl.concat([reports[:1], clearest.head(_MOST_EVIDENCE - 1)]).sort("seconds", maintain_order=True)


def _against(timeline: pl.DataFrame, reports: pl.DataFrame, later: np.ndarray, onset: float) -> list[str]:
    near = timeline.filter((pl.col("seconds") - onset).is_between(-3 * DAY, 14 * DAY), pl.col("death") < REPORT)
    reasons = []
    if len(later):
        last = np.datetime64(int(later[-1]), "s").astype("datetime64[D]")
        reasons.append(f"their account posted on {len(np.unique(later // DAY))} day(s) since, last on {last}")
    if denials := len(near.filter(pl.col("denial") >= REPORT)):
        reasons.append(f"{denials} post(s) say that they are alive")
    readings = near.filter("named", (pl.col("seconds") >= onset) | (pl.col("reading") != "ordinary"))["reading"]
    reasons += [f"{n} mention(s) are {why}" for kind, why in _OTHER_READINGS.items() if (n := (readings == kind).sum())]
    if len(reports) and (reports["weight"] == 1).sum() <= 1:
        reasons.append("it rests on one post" if len(reports) == 1 else "every report is one author's, or a copy")
    return reasons
