"""Deaths of members, as totals only."""

import polars as pl

from peerpulse.deaths.identity import THRESHOLD
from peerpulse.pipeline import deaths, deaths_review
from peerpulse.report.blocks import Section, Table
from peerpulse.report.source import Source
from peerpulse.study.verdicts import CONFIRMED, DISMISSED
from peerpulse.text.richness import MIN_AUTHORS

TITLE = "Deaths of members"


def build(source: Source) -> Section | None:
    folder = source.folder
    if (settings := folder.catalogue.setting(deaths.STEP)) is None:
        return None
    other_cohort = settings["cohort"] != source.selection.settings
    if why := deaths.why_stale(folder) or (other_cohort and "the search used other filters"):
        return Section.missing(TITLE, f"Not shown, because {why}. Run “peerpulse deaths” again.")
    status = deaths_review.candidates(folder)["status"]
    totals = {
        "Mentioned and assessed": sum(part.rows for part in folder.catalogue.parts(deaths.FINDINGS)),
        "Candidates that await review": (~status.is_in([CONFIRMED, DISMISSED])).sum(),
        "Confirmed as having died": (status == CONFIRMED).sum(),
        "Dismissed as false alarms": (status == DISMISSED).sum(),
    }
    spelt = [f"under {MIN_AUTHORS}" if 0 < count < MIN_AUTHORS else f"{count:,}" for count in totals.values()]
    table = Table(
        "Totals",
        f"Counts from 1 to {MIN_AUTHORS - 1} are not given exactly. A death that nobody wrote about cannot be found.",
        pl.DataFrame({"Members": list(totals), "Count": spelt}),
    )
    who = "Everyone who was mentioned" if settings["listed"] is None else "Each member on a given list"
    model = "a model trained by the researchers" if settings["own_model"] else "the built-in death model"
    method = (
        f"{who} was assessed for reports of their death. Each mention was masked and scored by {model}"
        f"{', after a quick screen' if settings['screened'] else ''}. Scores were combined over time and authors, set"
        f" against denials and the member's own later posts, and given a base rate of {settings['base_rate']:.1%}."
        f" A probability of {THRESHOLD} or more made a candidate, for a person to confirm or dismiss."
    )
    intro = "A candidate is someone whom other people's posts describe as dead. Only a reviewer can confirm that."
    return Section(TITLE, intro, [table], methods=[method])
