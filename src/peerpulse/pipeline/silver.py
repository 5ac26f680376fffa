"""The silver step: from a list of people who have died, and a study's posts, to units labelled by date."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from peerpulse.deaths.silver import SEPARATOR, into_units, label_by_date, spread_over_time
from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.units import Output, StepState, Unit, contents, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.text.accounts import account

if TYPE_CHECKING:
    from peerpulse.deaths.mentions import Roster

STEP, TABLE = "silver", "silver_mentions"
_HEADINGS = {
    "handle": r"handle|account|(?:twitter|x)?username",
    "died": r"died|(?:dateof)?death(?:date)?",
    "born": r"born|(?:dateof)?birth(?:date)?",
    "name": r"name|personlabel",
    "country": r"country(?:label)?",
    "status": r"status|suspended",
    "person": r"person",
}
_DATE = r"^-?\d{4}(?:-\d\d){0,2}(?:[T ].*)?$"
_UNKNOWN = r"(?i)^(?:unknown|na|n/a|\?|https?://.*)$"


def read_people(path: Path) -> pl.DataFrame:
    """A CSV file with a handle and a date of death, under the headings that `choose_people` takes."""
    try:
        table = pl.read_csv(path.read_bytes(), infer_schema=False).select(pl.all().str.strip_chars().replace("", None))
    except pl.exceptions.PolarsError:
        raise PeerpulseError(f"{path} is not a comma-separated UTF-8 table. Save it as CSV UTF-8.") from None
    found = {
        ours: pl.nth(place)
        for place, theirs in reversed(list(enumerate(table.columns)))
        for ours, pattern in _HEADINGS.items()
        if re.fullmatch(pattern, re.sub(r"[\W_]", "", theirs.lower()))
    }
    if missing := [name for name in ("handle", "died") if name not in found]:
        raise PeerpulseError(f"{path} has no column {missing[0]!r}. It has: {', '.join(table.columns[:30])}.")
    people = table.select(**found)
    dates = pl.col(name for name in ("died", "born") if name in found)
    people = people.with_columns(pl.when(~dates.str.contains(_UNKNOWN)).then(dates))
    for column in people.select(dates):
        if len(bad := (~column.str.contains(_DATE)).arg_true()):
            raise PeerpulseError(f"{path}, row {bad[0] + 2}: {column[bad[0]]!r} is not a date. Write it as 2021-03-31.")
    return people


def build(folder: StudyFolder, selection: Selection, people: pl.DataFrame, seed: int, progress: Progress) -> None:
    """`people` has `handle`, `name` and `died`."""
    from peerpulse.deaths.mentions import Roster, distinctive_names
    from peerpulse.pipeline.deaths_members import subjects_of

    with folder.writing():
        parts = [selection.narrow(folder.scan_parts([part])) for part in folder.catalogue.parts("posts")]
        folder.scan("posts")
        subjects = pl.Series("subject", subjects_of(folder, people["handle"]), pl.String)
        people = people.with_columns(subjects)
        names = pl.concat([people.select("subject", "name"), people.select("subject", name="handle")])
        roster = Roster(subjects.to_list(), distinctive_names(names))
        settings = {"posts": fingerprint(contents(folder, "posts")), "cohort": selection.settings, "seed": seed}
        work = partial(_units, parts, roster, people.select("subject", "died"), seed)
        unit = Unit("all", fingerprint(settings, people.rows()), work)
        execute(folder, STEP, [unit], progress, title="Building units", settings=settings)


def units(folder: StudyFolder) -> pl.LazyFrame:
    """A row per unit: `id`, `text`, `label`, `person`, `split` and `mentions`."""
    by_unit = folder.scan(TABLE).group_by("unit", maintain_order=True)
    return by_unit.agg(
        pl.col("masked").str.join(SEPARATOR).alias("text"),
        pl.col("label").first(),
        pl.col("author").first().alias("person"),
        pl.col("split").first(),
        mentions=pl.len(),
    ).select(pl.format("unit{}", "unit").alias("id"), pl.exclude("unit"))


def state(folder: StudyFolder) -> StepState | None:
    if not folder.has(TABLE):
        return None
    changed = folder.catalogue.setting(STEP)["posts"] != fingerprint(contents(folder, "posts"))
    count = folder.scan(TABLE).select(pl.col("unit").n_unique()).collect().item()
    return StepState(STEP, f"{count:,} units", "the posts have changed" if changed else None)


def _units(parts: list[pl.LazyFrame], roster: "Roster", deaths: pl.DataFrame, seed: int) -> Output:
    from peerpulse.deaths.mentions import find_mentions
    from peerpulse.text.characters import tidy_spaces
    from peerpulse.text.language import is_english
    from peerpulse.text.markup import remove_html

    def mentions(posts: pl.LazyFrame) -> pl.DataFrame:
        found = find_mentions(posts.select("id", "author", "time", "text").collect(), roster)
        dated = label_by_date(found.join(deaths, on="subject"))
        dated = dated.filter(account(pl.col("author")).ne_missing(pl.col("subject")), is_english(dated["text"]))
        clean = tidy_spaces(remove_html(dated["masked"])).str.replace(r"^(?:RT #others:? )+", "")
        return dated.select("id", "subject", "time", "label", masked=clean)

    # Texts are dropped for the draw and found again after it, since a famous name may have millions of mentions.
    drawn = pl.concat(mentions(part).with_columns(pl.col("masked").hash()) for part in parts)
    drawn = drawn.sort("time", "id").unique(["subject", "label", "masked"], keep="first").drop("masked")
    kept, before = into_units(spread_over_time(drawn, seed), deaths["subject"].to_list(), seed)
    if kept.is_empty():
        raise PeerpulseError(
            f"The posts give {before['alive']} unit(s) from three or more days before a death and"
            f" {before['deceased']} from the week after. Import dated posts that mention these people at both times."
        )
    texts = pl.concat(mentions(part.filter(pl.col("id").is_in(kept["id"].implode()))) for part in parts)
    rows = kept.join(texts.select("id", "subject", "masked"), on=["id", "subject"], maintain_order="left")
    table = rows.select("unit", "label", "split", "masked", post_id="id", author="subject")
    return Output({TABLE: table}, {"units": before})
