"""What an experiment found: scores, significance, curves and shared errors, all from held-out predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import roc_curve

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.bench import Bench
from peerpulse.experiments.design import Design
from peerpulse.experiments.fitting import cost_matrix
from peerpulse.experiments.protocols import clusters
from peerpulse.experiments.running import Outcome
from peerpulse.experiments.significance import chi_square, paired
from peerpulse.experiments.trial import Entry, Trial
from peerpulse.stats.discoveries import LEVEL, benjamini_hochberg
from peerpulse.stats.evaluation import Evaluation, evaluate

_MODELS_COMPARED, _ROC_POINTS, _MOST_GROUPS = 5, 101, 30
_NAMES = ("trial", "run", "features", "learner", "settings")


@dataclass(frozen=True)
class Results:
    """Every table is a Polars frame with a column `trial`. Intervals are 95%, and allow for related items."""

    design: Design
    bench: Bench
    outcomes: Mapping[str, Outcome]  # by the trial's key
    problems: Mapping[str, str]

    @cached_property
    def entries(self) -> dict[int, Entry]:
        """The design's rows that were run. Numbers do not depend on which those were."""
        return {n: entry for n, entry in enumerate(self.design.entries(), 1) if entry.trial.key in self.outcomes}

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row per trial. Precision, recall, F1 and AUC are macro averages; `q_` columns are adjusted p-values."""
        rows = [
            {"trial": number} | entry.names | self._scores(entry.trial) | self._facts(entry.trial) | self._tests(entry)
            for number, entry in self.entries.items()
        ]
        table = pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)
        adjusted = {name: benjamini_hochberg(table[f"p_{name}"].to_numpy()) for name in ("paired", "chi_square")}
        table = table.with_columns(pl.Series(f"q_{name}", q, nan_to_null=True) for name, q in adjusted.items())
        return table.with_columns(significant=pl.col(f"q_{self.design.test.replace('-', '_')}") <= LEVEL)

    @cached_property
    def not_run(self) -> pl.DataFrame:
        rows = [
            (number, *entry.names.values(), self.problems[entry.trial.key])
            for number, entry in enumerate(self.design.entries(), 1)
            if entry.trial.key in self.problems
        ]
        return pl.DataFrame(rows, dict.fromkeys((*_NAMES, "why"), pl.String()) | {"trial": pl.Int64()}, orient="row")

    @cached_property
    def leaders(self) -> list[int]:
        """The best trial of each of the best few learners, among those tested on the same items as the first."""
        first = next(iter(self.entries.values())).trial.protocol
        alike = [n for n, e in self.entries.items() if e.baseline and e.trial.protocol == first]
        rows = self.table.filter(pl.col("trial").is_in(alike or [n for n, e in self.entries.items() if e.baseline]))
        ranked = rows.sort("f1", descending=True, maintain_order=True).unique(
            "learner", keep="first", maintain_order=True
        )
        return ranked["trial"].head(_MODELS_COMPARED).to_list()

    def entry(self, trial: int | str) -> Entry:
        """By its number, or "best"."""
        number = self.leaders[0] if trial == "best" else int(trial) if str(trial).isdecimal() else 0
        if number not in self.entries:
            raise PeerpulseError(
                f"No trial {trial!r} was run. Give `best`, or a number from the results' first column."
            )
        return self.entries[number]

    @cached_property
    def per_label(self) -> pl.DataFrame:
        return self._stacked({n: self.evaluation(e.trial).per_code for n, e in self.entries.items()})

    @cached_property
    def confusion(self) -> pl.DataFrame:
        return self._stacked({n: self.evaluation(e.trial).confusion for n, e in self.entries.items()})

    @cached_property
    def top_features(self) -> pl.DataFrame:
        return self._stacked({n: self.outcomes[e.trial.key].top_features for n, e in self.entries.items()})

    @cached_property
    def by_group(self) -> pl.DataFrame:
        """Scores for each value of the design's `by` columns, and of those that a protocol works within or across."""
        rows = []
        for number, entry in self.entries.items():
            trial, protocol = entry.trial, entry.trial.protocol
            columns = [*self.design.by, protocol.within, protocol.column if protocol.kind == "across" else ""]
            tested = self.bench.labelled[self._predictions(trial)["row"]]
            for column in (name for name in dict.fromkeys(columns) if name in tested):
                values = tested[column].cast(pl.String)
                for value in (
                    values.drop_nulls().value_counts().sort("count", column).to_series().tail(_MOST_GROUPS).sort()
                ):
                    scores = self._scores(trial, (column, value))
                    rows.append({"trial": number, "column": column, "value": value} | scores)
        return pl.DataFrame(rows, infer_schema_length=None) if rows else pl.DataFrame(schema={"trial": pl.Int64})

    @cached_property
    def roc(self) -> pl.DataFrame:
        """Each label against the rest, at evenly spaced false positive rates."""
        grid, frames = np.linspace(0, 1, _ROC_POINTS), {}
        for number, entry in self.entries.items():
            found = self._predictions(entry.trial)
            flags, chances = self.bench.truth.flags[found["row"].to_numpy()], self._chances(found)
            curves = [pl.DataFrame(schema={"code": pl.String, "false_rate": pl.Float64, "true_rate": pl.Float64})]
            for column in np.flatnonzero(flags.any(axis=0) & ~flags.all(axis=0)):
                false, true, _ = roc_curve(flags[:, column], chances[:, column])
                points = {"false_rate": grid, "true_rate": np.interp(grid, false, true)}
                curves.append(pl.DataFrame({"code": self.bench.truth.codes[column]} | points))
            frames[number] = pl.concat(curves)
        return self._stacked(frames)

    def predictions(self, trial: int | str) -> pl.DataFrame:
        """The items that a trial was tested on, with their `row` among the labelled ones and what it `predicted`."""
        found = self._predictions(self.entry(trial).trial)
        predicted = pl.Series(self.bench.truth.codes).gather(found["predicted"])
        return self.bench.labelled[found["row"]].with_columns(found["row"], predicted=predicted)

    @cached_property
    def shared_errors(self) -> pl.DataFrame:
        """Items that any of the leaders gets wrong: how many `models` do, and what they `predicted`."""
        errors = pl.concat(self.predictions(n).filter(pl.col("label") != pl.col("predicted")) for n in self.leaders)
        kept = pl.selectors.by_name("item", "post_id", "position", "text", "label", require_all=False)
        found = errors.group_by("row").agg(kept.first(), pl.col("predicted").unique().sort(), models=pl.len())
        return found.sort("models", "row", descending=[True, False]).drop("row")

    def evaluation(self, trial: Trial, among: tuple[str, str] | None = None) -> Evaluation:
        def score() -> Evaluation:
            found = self._predictions(trial)
            if among:
                found = found.filter(self.bench.labelled[among[0]].cast(pl.String).gather(found["row"]) == among[1])
            rows = found["row"].to_numpy()
            related = clusters(self.bench.labelled, trial.protocol)[rows]
            return evaluate(self.bench.truth[rows], self._flags(found), self._chances(found), clusters=related)

        return self.bench.remembered(("evaluation", trial.key, among), score)

    def _scores(self, trial: Trial, among: tuple[str, str] | None = None) -> dict[str, Any]:
        evaluation = self.evaluation(trial, among)
        return {"items": int(evaluation.per_code["items"].sum())} | {
            measure.removeprefix("macro_") + ending: value
            for measure, *values in evaluation.overall.rows()
            for ending, value in zip(("", "_low", "_high"), values, strict=True)
        }

    def _facts(self, trial: Trial) -> dict[str, Any]:
        folds, found, codes = self.outcomes[trial.key].folds, self._predictions(trial), self.bench.truth.codes
        chosen = dict.fromkeys(", ".join(f"{name} {value}" for name, value in f["chosen"].items()) for f in folds)
        facts = {"trained_on": round(np.mean([f["trained_on"] for f in folds])), "search_chose": "; ".join(chosen)}
        facts["self_labelled"] = round(np.mean([f["accepted"] for f in folds])) if trial.threshold else None
        costs = self.design.costs
        if costs and {code for true, row in costs.items() for code in (true, *row)} <= set(codes):
            paid = cost_matrix(costs, codes)[self.bench.labels[found["row"].to_numpy()], found["predicted"].to_numpy()]
            facts["mean_cost"] = float(paid.mean())
        return facts

    def _tests(self, entry: Entry) -> dict[str, Any]:
        names = ("recall_gain", "p_paired", "accuracy_gain", "p_chi_square")
        if entry.baseline is None or entry.baseline.key not in self.outcomes:
            return {"baseline": None} | dict.fromkeys(names, np.nan)
        key, rows = entry.baseline.key, self._predictions(entry.trial)["row"].to_numpy()
        labels, related = self.bench.labels[rows], clusters(self.bench.labelled, entry.trial.protocol)[rows]
        before, after = (self._predictions(trial)["predicted"].to_numpy() for trial in (entry.baseline, entry.trial))
        found = (*paired(labels, before, after, related), *chi_square(labels, before, after))
        number = next(n for n, each in self.entries.items() if each.run == entry.run and each.trial.key == key)
        return {"baseline": number} | dict(zip(names, found, strict=True))

    def _predictions(self, trial: Trial) -> pl.DataFrame:
        return self.outcomes[trial.key].predictions

    def _flags(self, found: pl.DataFrame) -> np.ndarray:
        return found["predicted"].to_numpy()[:, None] == np.arange(len(self.bench.truth.codes))

    def _chances(self, found: pl.DataFrame) -> np.ndarray:
        return found["probabilities"].list.to_array(len(self.bench.truth.codes)).to_numpy()

    def _stacked(self, frames: Mapping[int, pl.DataFrame]) -> pl.DataFrame:
        numbered = (
            frame.select(pl.repeat(n, pl.len(), dtype=pl.Int64).alias("trial"), pl.all()) for n, frame in frames.items()
        )
        return pl.concat(numbered, how="vertical_relaxed")
