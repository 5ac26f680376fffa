"""A design, read from TOML, and the grid of trials that it describes."""

import math
import tomllib
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, fields, replace
from itertools import product
from pathlib import Path
from typing import Any

from peerpulse.errors import PeerpulseError
from peerpulse.experiments import resampling
from peerpulse.experiments.features.base import Sequential
from peerpulse.experiments.protocols import Protocol
from peerpulse.experiments.registry import FEATURES, LEARNERS, VOTERS, build, reads
from peerpulse.experiments.settings import apply_changes, checked, choose, listed
from peerpulse.experiments.trial import Entry, Named, Trial
from peerpulse.models.self_training import LookUpList
from peerpulse.text.steps import PRESETS as NORMALISERS

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
MOST_TRIALS = 2_000
#: What a run may list several of, and the value that goes without saying.
_AXES = {"normalise": "model", "resample": "none", "costs": False, "label_share": 1.0, "threshold": 0.0, "final": ""}
_RUN = {"name": "", "features": [""], "learners": [""], "against": "", "protocol": {}, "vary": {}}


@dataclass(frozen=True)
class Design:
    """`features` and `learners` give options to the registry's components, or name new ones of some `kind`."""

    title: str = "Experiment"
    about: str = ""
    label: str = ""
    seed: int = 0
    normalise: str = "model"
    test: str = "paired"
    by: list[str] = field(default_factory=list)
    unlabelled: int = 5_000
    protocol: dict[str, Any] = field(default_factory=dict)
    costs: dict[str, dict[str, float]] = field(default_factory=dict)
    self_training: dict[str, int] = field(default_factory=dict)
    features: dict[str, dict[str, Any]] = field(default_factory=dict)
    learners: dict[str, dict[str, Any]] = field(default_factory=dict)
    runs: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def read(cls, source: str | Path | Mapping[str, Any], changes: Mapping[str, Any] | None = None) -> "Design":
        """From a preset's name, a TOML file or a dict. `changes` has dotted keys, such as `protocol.folds`."""
        try:
            table = deepcopy(dict(source)) if isinstance(source, Mapping) else _toml(source)
            design = cls(**checked(apply_changes(table, changes or {}), vars(cls()), "the design"))
            design.entries()
        except PeerpulseError as error:
            raise PeerpulseError(f"{'Design' if isinstance(source, Mapping) else source}: {error}") from None
        return design

    def entries(self) -> list[Entry]:
        """The trials in order, each after its baseline. One that several runs share is listed under each."""
        choose("test", self.test, ("paired", "chi-square"))
        LookUpList(**checked(self.self_training, {"rounds": 0, "per_code": 0}, "self_training"))
        prices = [row.values() if isinstance(row, dict) else [None] for row in self.costs.values()]
        if not all(isinstance(price, int | float) and 0 <= price < math.inf for row in prices for price in row):
            raise PeerpulseError("Write costs as in: costs.positive.negative = 2, the true label first.")
        if not self.runs or not 0 <= self.seed < 2**31 or self.unlabelled < 0:
            raise PeerpulseError("It needs at least one [[runs]] table, and a seed and `unlabelled` of 0 or more.")
        for section in ("features", "learners"):
            for name in getattr(self, section):
                self._named(section, name)
        found: dict[tuple[str, str], Entry] = {}
        for number, run in enumerate(self.runs, 1):
            for entry in self._of_run(checked(run, _RUN | dict.fromkeys(_AXES), f"run {number}"), f"Run {number}"):
                found.setdefault((entry.run, entry.trial.key), entry)
                if len(found) > MOST_TRIALS:
                    raise PeerpulseError(f"It has over {MOST_TRIALS:,} trials. Split it into several designs.")
        return list(found.values())

    def _of_run(self, run: dict[str, Any], untitled: str) -> Iterator[Entry]:
        name, example = (
            run.get("name", untitled),
            {each.name: getattr(Protocol(), each.name) for each in fields(Protocol)},
        )
        protocol = Protocol(**checked(self.protocol | run.get("protocol", {}), example, "protocol"))
        usual = _AXES | {"normalise": self.normalise}
        axes = {axis: listed(run.get(axis, value), value, axis) for axis, value in usual.items()}
        varied = {option: listed(values, None, f"vary.{option}") for option, values in run.get("vary", {}).items()}
        if not run.get("learners"):
            raise PeerpulseError(f"{name} lists no learners. Choose from: {', '.join(LEARNERS)}.")
        majority = Trial((), ("majority", {"kind": "majority"}), protocol, self.seed)
        yield Entry(name, majority, "", None)
        grid = product(run.get("features") or [""], run["learners"], product(*axes.values()), product(*varied.values()))
        for features, learner, values, options in grid:
            chosen, tried = dict(zip(axes, values, strict=True)), dict(zip(varied, options, strict=True))
            trial = self._trial(majority, features, learner, chosen, tried)
            if learner == "majority":
                continue
            shown = {axis: value for axis, value in chosen.items() if value != usual[axis] and axis != "final"} | tried
            settings = ", ".join(k if v is True else f"{k.replace('_', ' ')} {v}" for k, v in shown.items())
            baseline = majority
            if run.get("against") and trial.features:
                rival = self._trial(majority, run["against"], learner, chosen, tried)
                yield Entry(name, rival, settings, majority)
                baseline = rival
            yield Entry(name, trial, settings, baseline)

    def _trial(self, base: Trial, features: str, learner: str, chosen: dict[str, Any], tried: dict[str, Any]) -> Trial:
        choose("normalise", chosen["normalise"], ("none", *NORMALISERS))
        choose("resample", chosen["resample"], resampling.METHODS)
        if not (0 < chosen["label_share"] <= 1 and 0 <= chosen["threshold"] <= 1):
            raise PeerpulseError("label_share and threshold are shares, from 0 to 1.")
        if chosen["final"] and not chosen["threshold"]:
            raise PeerpulseError("A final learner learns from self-training. Give the run a threshold, such as 0.85.")
        if chosen["costs"] and not self.costs:
            raise PeerpulseError("A run asks for costs, but there are none. Add, say: costs.positive.negative = 2")
        first = self._named("learners", learner, {} if chosen["final"] else tried)
        final = self._named("learners", chosen["final"], tried) if chosen["final"] else None
        needs = {reads(spec) for _, spec in filter(None, (first, final))}
        names = [name.strip() for name in features.split("+")] if needs & {"vectors", "sequences"} else []
        named = tuple(self._named("features", name) for name in names)
        if "sequences" in needs and (len(named) > 1 or not isinstance(FEATURES[named[0][1]["kind"]], Sequential)):
            kinds = ", ".join(kind for kind, feature in FEATURES.items() if isinstance(feature, Sequential))
            raise PeerpulseError(
                f"CNNs and LSTMs read a vector per word, which {features!r} lacks. Use one of: {kinds}."
            )
        if chosen["resample"] == "smote" and needs != {"vectors"}:
            raise PeerpulseError(
                f"SMOTE makes new vectors, which {chosen['final'] or learner} cannot read. Undersample."
            )
        taught = {"threshold": chosen["threshold"], "self_training": self.self_training} if chosen["threshold"] else {}
        plain = {axis: chosen[axis] for axis in ("normalise", "resample", "label_share")}
        costs = self.costs if chosen["costs"] else {}
        return replace(base, features=named, learner=first, final=final, costs=costs, **plain, **taught)

    def _named(self, section: str, name: str, options: Mapping[str, Any] | None = None) -> Named:
        registry, own = FEATURES if section == "features" else LEARNERS, getattr(self, section)
        choose(section[:-1], name, {**registry, **own})
        spec = {"kind": name} | checked(own, {each: {} for each in own}, section).get(name, {}) | {**(options or {})}
        choose(f"kind of {section[:-1]}", spec["kind"], registry)
        if spec["kind"] == "vote":
            members = listed(spec.get("members", VOTERS), "", "members")
            if any(own.get(member, {}).get("kind", member) == "vote" for member in members):
                raise PeerpulseError(f"The vote {name} has a vote among its members. List the learners themselves.")
            spec["members"] = [self._named(section, member)[1] for member in members]
            if any(reads(member) != "vectors" or "search" in member for member in spec["members"]):
                raise PeerpulseError(f"The members of the vote {name} must read plain vectors, and have no search.")
        search = spec.get("search", {})
        if not isinstance(search, dict) or (search and section == "features") or "length" in search:
            raise PeerpulseError(f"{name}: search a learner's options as in search.C = [1, 10]. Use vary for length.")
        for option, values in search.items():
            for value in listed(values, None, f"search.{option}"):
                build(registry, spec | {option: value}, self.seed)
        build(registry, spec, self.seed)
        return name, spec


def _toml(source: str | Path) -> dict[str, Any]:
    path = PRESETS.get(str(source), Path(source).expanduser())
    if not path.is_file():
        raise PeerpulseError(f"There is no such design. Give a TOML file, or one of: {', '.join(PRESETS)}.")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise PeerpulseError(f"It is not TOML in UTF-8. {error}.") from None
