"""`Study`: whatever the commands do, from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from peerpulse.api.base import File
from peerpulse.api.classifying import ClassifyingMethods
from peerpulse.api.coding import CodingMethods
from peerpulse.api.collecting import CollectingMethods
from peerpulse.api.comparing import ComparingMethods
from peerpulse.api.concepts import ConceptMethods
from peerpulse.api.deaths import DeathMethods
from peerpulse.api.experiments import ExperimentMethods
from peerpulse.api.forgetting import ForgettingMethods
from peerpulse.api.links import LinkMethods
from peerpulse.api.posts import PostMethods
from peerpulse.api.topics import TopicMethods
from peerpulse.api.workbench import WorkbenchMethods
from peerpulse.pipeline import words
from peerpulse.pipeline.units import StepState
from peerpulse.report import writing
from peerpulse.study.groups import check_groups


class Study(
    ForgettingMethods,
    PostMethods,
    CollectingMethods,
    ConceptMethods,
    TopicMethods,
    LinkMethods,
    CodingMethods,
    ClassifyingMethods,
    ExperimentMethods,
    DeathMethods,
    ComparingMethods,
    WorkbenchMethods,
):
    """A study folder, seen through a cohort if one is given. The folder is made by the first import.

    >>> Study("diabetes").run("posts.csv")  # doctest: +SKIP
    >>> Study("diabetes", Cohort(keywords=["metformin"])).table("sentences")  # doctest: +SKIP
    """

    def run(
        self,
        *files: File,
        fast: bool = False,
        follow_links: bool = False,
        by: Sequence[str] = (),
        report_title: str | None = None,
        keep_identities: bool = False,
        **read_options: Any,
    ) -> Path:
        """Import, analyse, track topics and report, doing only what is not yet done. Returns the report's path."""
        if files:
            self.import_files(*files, keep_identities=keep_identities, **read_options)
        with self.folder.writing():
            check_groups(self.folder, by)
            self.analyze(fast=fast)
            self.find_concepts()
            if follow_links:
                self.links()
            self.topics()
            return self.report(by=by, title=report_title)

    def report(self, *, by: Sequence[str] = (), title: str | None = None, out: File | None = None) -> Path:
        """Write the report of what has been analysed, and return its path."""
        with self.folder.writing():
            selection = self.selection()
            check_groups(self.folder, by)
            words.count_words(self.folder, selection, self.progress)
            return writing.write_report(
                self.folder, selection, by=by, title=title, out=Path(out) if out else None, progress=self.progress
            )

    def status(self) -> list[StepState]:
        """What each step has made, and why it is stale if it is."""
        return [state for state in (*self._states(), writing.state(self.folder)) if state]

    def damage(self) -> list[str]:
        """Read every part, and say of each that is missing or changed how to get it back."""
        return [str(each) for each in self.folder.damage()]

    def drop_damaged(self) -> list[str]:
        """Give up on the damaged files, so that the study can go on without them. Returns their names."""
        return self.folder.drop_damaged()
