"""Removing people, posts or a period from a study for good."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

import polars as pl

from peerpulse.api.base import File, StudyBase, Views
from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.units import StepState
from peerpulse.progress import Progress
from peerpulse.sources.options import listed
from peerpulse.study import blocklist, forgetting
from peerpulse.study.cohort import Cohort

if TYPE_CHECKING:
    from peerpulse.pipeline.forgetting import Forgotten


class ForgettingMethods(StudyBase):
    def __init__(
        self,
        path: File,
        cohort: Cohort | None = None,
        *,
        progress: Progress | None = None,
        scheduler: File | None = None,
    ) -> None:
        super().__init__(path, cohort, progress=progress, scheduler=scheduler)
        self.folder.finish_forgetting = self._finish

    def forget(
        self,
        *,
        authors: str | Sequence[str] = (),
        posts: str | Sequence[str] = (),
        before: str | date | None = None,
        dry_run: bool = False,
    ) -> "Forgotten":
        """Remove accounts, posts by id, and posts from before a day, and keep them from being imported again.

        It asks nothing and cannot be undone. With `dry_run` it changes nothing, and says what would go.

        >>> Study("diabetes").forget(authors=["sam_k"], dry_run=True).posts  # doctest: +SKIP
        """
        from peerpulse.pipeline.forgetting import forget, preview

        if self.cohort != Cohort():
            raise PeerpulseError("Forgetting applies to the whole study. Open it without a cohort.")
        return (preview if dry_run else forget)(self.folder, listed(authors), listed(posts), before, self.progress)

    def finish_forgetting(self) -> "Forgotten | None":
        """Finish an act that was interrupted, as any method that writes would. None if there is none."""
        from peerpulse.pipeline.forgetting import last

        if not forgetting.unfinished(self.folder):
            return None
        with self.folder.writing():
            return last(self.folder)

    def scan(self, name: str, *, identities: bool = False) -> pl.LazyFrame:
        self.folder.check_settled()
        return super().scan(name, identities=identities)

    def _finish(self) -> None:
        from peerpulse.pipeline.forgetting import finish

        self.progress.say("Finishing an interrupted `peerpulse forget` first.")
        finish(self.folder, self.progress)

    def _views(self) -> Views:
        views = {name: view for name, view in super()._views().items() if name != blocklist.TABLE}
        if acts := forgetting.log(self.folder):
            kinds = {"before": pl.String(), "steps": pl.List(pl.String)}
            views["forgotten"] = lambda: pl.LazyFrame(acts, schema_overrides=kinds)
        return views

    def _states(self) -> list[StepState | None]:
        acts, waiting = forgetting.log(self.folder), forgetting.unfinished(self.folder)
        if not acts and not waiting:
            return super()._states()
        states = super()._states()
        shown = {state.step for state in states if state}
        missing = [step for step in forgetting.not_redone(self.folder) if step not in shown]
        summary = f"{sum(act['posts'] for act in acts):,} posts forgotten in {len(acts)} act(s)"
        return [
            *states,
            *(StepState(step, "nothing", "removed when posts were forgotten; run it again") for step in missing),
            StepState(forgetting.STEP, summary, "unfinished; run `peerpulse forget`" if waiting else None),
        ]
