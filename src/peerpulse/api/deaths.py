"""Finding that members have died, reviewing the findings, and building a data set of mentions."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from peerpulse.api.base import File, StudyBase, Views
from peerpulse.deaths.identity import BASE_RATE, check_base_rate
from peerpulse.errors import PeerpulseError
from peerpulse.pipeline import deaths, deaths_review, silver, tables
from peerpulse.pipeline.units import StepState
from peerpulse.progress import Progress
from peerpulse.study import verdicts
from peerpulse.text.wordlists import read_names

if TYPE_CHECKING:
    from peerpulse.deaths.cohort import Deceased


def deceased_people(
    file: File | None = None,
    *,
    platform: str | None = None,
    suspended: Iterable[str] | File = (),
    endpoint: str | None = None,
    progress: Progress | None = None,
) -> "Deceased":
    """People with a day of death and an account, from a CSV file or else from Wikidata, by default those on X.

    >>> deceased_people("people.csv", platform="x").summary()  # doctest: +SKIP
    """
    from peerpulse.deaths.cohort import choose_people
    from peerpulse.sources.wikidata import ENDPOINT, Wikidata

    barred = read_names(suspended)
    if file is not None:
        return choose_people(silver.read_people(Path(file).expanduser()), platform, barred)
    platform = platform or "x"
    return choose_people(Wikidata(endpoint or ENDPOINT).deceased(platform, progress or Progress()), platform, barred)


class DeathMethods(StudyBase):
    def deaths(
        self,
        members: Sequence[str] | Mapping[str, Sequence[str]] | File | None = None,
        *,
        model: File | None = None,
        base_rate: float = BASE_RATE,
        thorough: bool = False,
        everyone: bool = False,
        identities: bool = False,
    ) -> pl.DataFrame:
        """Assess the listed members, or all who are mentioned, and return the candidates not listed before.

        `members` is a list of handles and names, a mapping from each to that person's other names, or a file.
        `everyone` also returns earlier candidates. `identities` undoes pseudonyms, and needs the study's key.
        """
        check_base_rate(base_rate)
        search = deaths.Search(_members(members), Path(model).expanduser() if model else None, base_rate, thorough)
        deaths.find_deaths(self.folder, self.selection(), search, self.progress)
        found = deaths_review.candidates(self.folder)
        new = found.filter(status=deaths_review.NEW)
        shown = found if everyone else new
        posts = deaths_review.evidence(self.folder).filter(pl.col("subject").is_in(shown["subject"].implode()))
        rows, posts = self._revealed(shown.lazy(), identities), self._revealed(posts, identities)
        evidence = posts.group_by("subject").agg(evidence=pl.struct(pl.exclude("subject")))
        result = rows.join(evidence, on="subject", how="left", maintain_order="left").collect()
        verdicts.mark_listed(self.folder, new["subject"])
        return result.with_columns(pl.col("evidence", "against").fill_null([]))

    def review_death(self, member: str, verdict: str | None, *, note: str | None = None) -> None:
        """Keep a person's verdict, `confirmed` or `dismissed`, on a handle, name or pseudonym. None withdraws it."""
        from peerpulse.pipeline.deaths_members import resolve

        if not deaths_review.decide(self.folder, resolve(self.folder, [member])[0], verdict, note):
            raise PeerpulseError(f"The last search for deaths met nobody called {member!r}. Check the spelling.")

    def silver_units(self, people: "Deceased | File", *, seed: int = 0) -> pl.DataFrame:
        """Fill and return the table `silver`: masked units of ten mentions, labelled by date and split by person."""
        chosen = deceased_people(people) if isinstance(people, str | PathLike) else people
        silver.build(self.folder, self.selection(), chosen.people, seed, self.progress)
        return self.table("silver")

    def _revealed(self, rows: pl.LazyFrame, identities: bool) -> pl.LazyFrame:
        return tables.with_identities(self.folder, "deaths", rows) if identities and self.key_file else rows

    def _views(self) -> Views:
        views = super()._views()
        if deaths.FINDINGS in views:
            views["deaths"] = lambda: deaths_review.candidates(self.folder).lazy()
            views[deaths.EVIDENCE] = partial(deaths_review.evidence, self.folder)
            for name in (deaths.FINDINGS, deaths.MENTIONS):
                views[name] = partial(self._about_subjects, name)
        if silver.TABLE in views:
            views["silver"] = partial(silver.units, self.folder)
            views[silver.TABLE] = partial(self._about_subjects, silver.TABLE)
        return views

    def _about_subjects(self, table: str) -> pl.LazyFrame:
        return self.folder.scan(table).rename({"author": "subject"})

    def _states(self) -> list[StepState | None]:
        return [deaths.state(self.folder), silver.state(self.folder), *super()._states()]


def _members(
    members: Sequence[str] | Mapping[str, Sequence[str]] | File | None,
) -> dict[str, list[str]] | None:
    if members is None:
        return None
    if isinstance(members, str | PathLike):
        from peerpulse.pipeline.deaths_members import read_members

        return read_members(Path(members).expanduser())
    if not members or not all(name.strip(" @") for name in members):
        raise PeerpulseError("A member's name is empty. Give handles or names, or none to screen everyone.")
    if isinstance(members, Mapping):
        return {who: [names] if isinstance(names, str) else list(names) for who, names in members.items()}
    return {name: [] for name in members}
