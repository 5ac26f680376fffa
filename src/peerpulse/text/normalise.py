"""The one normaliser: a sequence of named steps, applied to a series of texts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.text.rewrite import SEPARATOR, rewrite_words, split_words
from peerpulse.text.steps import PRESETS, STEPS, Options, Step
from peerpulse.text.wordlists import File, communities, read_names, read_table

#: Part of `settings`. Raise it when a step or a shipped list changes, so that stored results are redone.
VERSION = 1


class Normaliser:
    """Normalises texts by a preset (`"model"` unless told) or by a list of steps, which run in the order given.

    `abbreviations` is a mapping or a two-column file; `community` names a shipped list, which may expand ambiguous
    forms; `products` is a list or a file of names to mask; `subject` is the account whose mentions become "#subject".

    >>> Normaliser("topics").tokens(pl.Series(["My feet were hurting, B12 low"])).to_list()
    [['foot', 'hurt', 'b12', 'low']]
    """

    def __init__(
        self,
        preset: str | None = None,
        *,
        steps: Sequence[str] | None = None,
        abbreviations: Mapping[str, str] | File | None = None,
        community: str | None = None,
        products: Iterable[str] | File | None = None,
        subject: str | None = None,
    ) -> None:
        if steps is None:
            preset = _choose("preset", "model" if preset is None else preset, PRESETS)
            steps = PRESETS[preset]
        elif preset is not None:
            raise PeerpulseError("Give a preset or a list of steps, not both.")
        elif isinstance(steps, str):
            raise PeerpulseError(f"The steps must be a list of names, such as [{steps!r}].")
        self.preset = preset
        self.steps = tuple(_choose("step", name, STEPS) for name in steps)
        self._options = Options(
            abbreviations={} if abbreviations is None else read_table(abbreviations),
            community=None if community is None else _choose("community", community, communities()),
            products=[] if products is None else read_names(products),
            subject=subject,
        )
        # An option asks for its step, which goes before any step that changes words and so could hide a match.
        for name, wanted in [("products", self._options.products), ("abbreviations", abbreviations or community)]:
            if wanted and name not in self.steps:
                at = next((i for i, step in enumerate(self.steps) if STEPS[step].per_word), len(self.steps))
                self.steps = (*self.steps[:at], name, *self.steps[at:])
        if subject and not {"subject", "drop-mentions"} & set(self.steps):
            raise PeerpulseError(f"The subject {subject!r} has no effect. Add the step 'subject' or 'drop-mentions'.")

    def __call__(self, texts: pl.Series) -> pl.Series:
        """A normalised string for each text. A null becomes an empty string."""
        result = texts.cast(pl.String).fill_null("").str.replace_all(SEPARATOR, " ", literal=True)
        if result.is_empty():
            return result
        for per_word, steps in groupby((STEPS[name] for name in self.steps), key=lambda step: step.per_word):
            run = partial(self._run, list(steps))
            result = rewrite_words(result, run) if per_word else run(result)
        return result.alias(texts.name)

    def tokens(self, texts: pl.Series) -> pl.Series:
        """A list of tokens for each text: its normalised form, cut at white space."""
        return split_words(self(texts))

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the result, as JSON types. Lists from files appear by content, not by path."""
        return {
            "version": VERSION,
            "preset": self.preset,
            "steps": [{"name": name, "description": STEPS[name].description} for name in self.steps],
            "abbreviations": dict(sorted(self._options.abbreviations.items())),
            "community": self._options.community,
            "products": list(self._options.products),
            "subject": self._options.subject,
        }

    def _run(self, steps: list[Step], texts: pl.Series) -> pl.Series:
        for step in steps:
            texts = step.run(texts, self._options)
        return texts


def _choose(kind: str, name: str, choices: Collection[str]) -> str:
    if name not in choices:
        raise PeerpulseError(f"There is no {kind} {name!r}. Choose from: {', '.join(choices)}.")
    return name
