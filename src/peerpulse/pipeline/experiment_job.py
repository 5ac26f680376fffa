"""Classifying a study's posts with a model that an experiment saved."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from peerpulse.experiments.model import ExperimentModel
from peerpulse.pipeline.classifying import Job
from peerpulse.pipeline.experiment_items import with_context
from peerpulse.pipeline.units import contents, fingerprint
from peerpulse.study.folder import StudyFolder


@dataclass(frozen=True)
class ExperimentJob(Job):
    """`posts` is given when a feature needs more of a post than its text. `version` changes when they do."""

    posts: pl.LazyFrame | None = None
    version: str | None = None

    @classmethod
    def of(cls, job: Job, folder: StudyFolder) -> Self:
        needs = ExperimentModel.load(job.files).facts["experiment"]
        posts = folder.scan("posts") if needs["threads"] or needs["columns"] else None
        # A new reply changes the features of an old post.
        version = fingerprint(contents(folder, "posts")) if needs["threads"] else None
        return cls(job.name, job.files, job.min_words, job.max_words, posts, version)

    @cached_property
    def model(self) -> ExperimentModel:
        return ExperimentModel.load(self.files)

    @cached_property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"posts": self.version}

    def chances(self, items: pl.DataFrame) -> np.ndarray:
        return self.model.of_items(items if self.posts is None else with_context(items, self.posts))
