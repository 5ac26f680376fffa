"""Planning for steps whose result for a post depends on that post alone.

A post is worked on once for a given model and settings, whichever cohort it was first met in.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from peerpulse.pipeline.units import Output, Unit, execute, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.catalogue import Finished, Part
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder

_BYTES_PER_POST = 20  # so that a run of tiny posts is bounded too


@dataclass(frozen=True)
class PerPostStep:
    """`table` is the output that has exactly one row, with a `post_id`, for each post that `work` is given.

    `fills_cores` says that a single unit keeps a whole machine busy.
    """

    name: str
    table: str
    settings: dict[str, Any]
    work: Callable[[pl.DataFrame], Output]
    unit_bytes: int
    fills_cores: bool = False

    def run(
        self, folder: StudyFolder, selection: Selection, progress: Progress, title: str, first: Sequence[Unit] = ()
    ) -> list[Unit]:
        """Do the units `first` and then the selected posts that have no result yet. Returns the units of the posts."""
        units, keep = self._plan(folder, selection)
        workers = folder.workers.unthreaded() if self.fills_cores else folder.workers
        execute(
            folder,
            self.name,
            [*first, *units],
            progress,
            title=title,
            settings=self.settings,
            keep=keep,
            workers=workers,
        )
        return units

    def covered(self, folder: StudyFolder) -> int:
        return sum(
            unit.parts[self.table].rows
            for units in by_part(folder, self.name, self.settings).values()
            for unit in units
        )

    def _plan(self, folder: StudyFolder, selection: Selection) -> tuple[list[Unit], list[str]]:
        """Units for the selected posts that have no result yet, sized in bytes of text; and the units to keep."""
        units, keep = [], []
        for part, finished in by_part(folder, self.name, self.settings).items():
            keep += [unit.name for unit in finished]
            done = [unit.parts[self.table] for unit in finished]
            if sum(each.rows for each in done) == part.rows:
                continue
            posts = selection.narrow(folder.scan_parts([part]).with_row_index("_row"))
            if done:
                posts = posts.join(folder.scan_parts(done), left_on="id", right_on="post_id", how="anti")
            size = pl.col("text").str.len_bytes().cast(pl.Int64) + _BYTES_PER_POST
            due = posts.select("_row", size=size).sort("_row").collect()
            for _, run in due.group_by(pl.col("size").cum_sum().alias("run") // self.unit_bytes, maintain_order=True):
                work = partial(_work_on_rows, self.work, folder.scan_parts([part]), run["_row"])
                units.append(
                    Unit(
                        f"{part.file}@{run['_row'][0]}",
                        fingerprint(part.sha256, self.settings),
                        work,
                        int(run["size"].sum()),
                    )
                )
        return units, keep


def sources(folder: StudyFolder, step: str, settings: Any = None) -> dict[str, Part]:
    """Each part of posts, by the fingerprint of a step's units for it: with these settings, or else with its last."""
    settings = settings or folder.catalogue.setting(step)
    return {fingerprint(part.sha256, settings): part for part in folder.catalogue.parts("posts")}


def by_part(folder: StudyFolder, step: str, settings: Any = None) -> dict[Part, list[Finished]]:
    """For each of `sources`, the finished units that were made from it."""
    by_fingerprint = defaultdict(list)
    for unit in folder.catalogue.units(step):
        by_fingerprint[unit.fingerprint].append(unit)
    return {part: by_fingerprint[made] for made, part in sources(folder, step, settings).items()}


def _work_on_rows(work: Callable[[pl.DataFrame], Output], posts: pl.LazyFrame, rows: pl.Series) -> Output:
    return work(posts.collect()[rows])
