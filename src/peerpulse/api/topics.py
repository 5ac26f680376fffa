"""Tracking topics, and naming them."""

from functools import partial

import polars as pl

from peerpulse.api.base import StudyBase, Views
from peerpulse.pipeline import topics
from peerpulse.pipeline.units import StepState


class TopicMethods(StudyBase):
    def topics(
        self,
        *,
        epoch: str | None = None,
        step: str | None = None,
        method: str | None = None,
        seed: int | None = None,
        coverage: float | None = None,
        pages: bool | None = None,
        refit: bool = False,
    ) -> pl.DataFrame:
        """Track topics and return the table `topics`, which is empty if the posts are too few or have no dates.

        An option left out keeps its last value in this study. New posts extend the topics that the study has, unless
        `refit` is set. The other results are in `topic_events`, `topic_edges`, `post_topics` and so on.

        >>> Study("diabetes").topics(epoch="6w", step="2w")  # doctest: +SKIP
        """
        given = {"epoch": epoch, "step": step, "method": method, "seed": seed, "coverage": coverage, "pages": pages}
        topics.track(self.folder, self.selection(), given, self.progress, refit=refit)
        if (unit := topics.result(self.folder)) and "why" in unit.details:
            self.progress.say(unit.details["why"])
            return pl.DataFrame(schema={"topic": pl.Int32, "label": pl.String})
        return topics.named(self.folder, "topics").collect()

    def rename_topic(self, topic: int, name: str) -> None:
        """Give a topic your own name in tables and the report. An empty name brings its generated label back."""
        topics.rename(self.folder, topic, name)

    def _views(self) -> Views:
        views = super()._views()
        return views | {name: partial(topics.named, self.folder, name) for name in views if name.startswith("topic")}

    def _states(self) -> list[StepState | None]:
        return [topics.state(self.folder), *super()._states()]
