"""Comparing how groups write."""

from datetime import date
from pathlib import Path

from peerpulse.api.base import File, StudyBase
from peerpulse.comparing.result import VADER_POSTS, Comparison
from peerpulse.pipeline import comparing, groupings
from peerpulse.pipeline.units import StepState


class ComparingMethods(StudyBase):
    def compare(
        self,
        by: str | None = None,
        *,
        split: str | date | None = None,
        codebook: str | None = None,
        reference: str | None = None,
        dictionary: File | None = None,
        models: bool = True,
        fast: bool = False,
        reposts: bool = False,
        vader_posts: int = VADER_POSTS,
        replace: bool = False,
    ) -> Comparison:
        """Contrast groups, and keep the result for the report and in the tables `comparison` and `distinctive_words`.

        Group `by` a column, a period, a built-in label or "death"; on either side of the date `split`; or by predicted
        codes of a `codebook`. Posts that lack the built-in labels get them first.

        >>> Study("diabetes").compare("forum").measures.filter("significant")  # doctest: +SKIP
        """
        grouping = groupings.choose(self.folder, by, split, codebook)
        path = Path(dictionary).expanduser().absolute() if dictionary else None
        request = comparing.Request(
            grouping, None if reference is None else str(reference), path, models, reposts, vader_posts
        )
        return comparing.compare(self.folder, self.selection(), request, self.progress, fast=fast, replace=replace)

    def _states(self) -> list[StepState | None]:
        return [comparing.state(self.folder), *super()._states()]
