"""From the mentions of one person over time to the odds that they have died.

Four accounts of the mentions compete. If the person *lives*, a mention sounds like their death only by accident.
If they *died* at some moment, most mentions say so for a week, and fewer from then on. If it was a *rumour*, the
reports are followed by denials or by the person's own posts. If they were *bereaved*, the reports are misread
condolences, and lie among many that are plainly about someone else. The odds of death are those against all rivals.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from peerpulse.deaths.mentions import spelling

DAY = 86_400.0
#: The chance of death from which a mention counts as a report.
REPORT = 0.5
#: Below this, no mention of a person can start a burst.
SUSPICIOUS = 0.1

# The share of mentions that tell of a death: up to so many days after one, and for the living.
_TELLING = ((2.0, 0.8), (8.0, 0.6), (np.inf, 0.25))
_BY_ACCIDENT = 0.002
# The model's odds are for its training mix, which is thick with near misses. Against everyday mentions, the
# likelihood ratio is _TO_RATIO * odds ** _SHARPNESS.
_TO_RATIO, _SHARPNESS = 40.0, 1.5
# The much discussed are praised as the dead are, and the model's errors about one person go together. So the ratio
# is divided by a power of the number of mentions, up to this many.
_MUCH_DISCUSSED, _WARINESS = 10, 1.8
_DENIAL_TO_RATIO = 15.0  # little else sounds like a denial
_REPEAT, _COPY = 0.3, 0.15  # what an author's next report, and a first repost, is worth
_DEATHS_PER_RUMOUR = 10.0
_RUMOUR_DAYS = (-3.0, 14.0)
_DENYING = (0.4, 0.001)  # the share of mentions that deny a rumour, and a real death
_DEATHS_PER_BEREAVEMENT, _BEREAVEMENT_DAYS = 10.0, (-7.0, 8.0)
_OF_ANOTHER = (0.1, 0.55)  # the share of death talk that reads as someone else's: after a death, and a bereavement
_OWN_DAY = 6.0  # minus the log chance that a dead person's account posts on a given day


@dataclass(frozen=True)
class Weighed:
    log_odds: float
    onset: float  # seconds; the first report of the likeliest burst


def voice_weights(mentions: pl.DataFrame) -> pl.Series:
    """1 for an independent voice, and less for each repeat by an author or copy of a text. Rows are in time order."""
    words = spelling(pl.col("masked").str.replace(r"^(?:RT #\w+:?\s*)+", ""))
    # Two people may each write "RIP"; they do not write the same long sentence by chance.
    own_words = pl.col("author").is_not_null() & ~pl.col("is_repost") & (words.str.len_chars() < 40)
    original = pl.when(own_words).then(pl.col("author") + words).otherwise(words.str.slice(0, 80))
    stance = pl.when(pl.col("death") >= REPORT).then(-1).when(pl.col("denial") >= REPORT).then(-2)
    ranked = mentions.with_columns(original=original, stance=stance.otherwise(pl.col("seconds") // DAY)).select(
        copy=pl.int_range(pl.len()).over("subject", "original"),
        repeat=pl.when(pl.col("author").is_not_null()).then(pl.int_range(pl.len()).over("subject", "author", "stance")),
        is_repost="is_repost",
    )
    copy = pl.when(pl.col("copy") > 0).then(_COPY / pl.col("copy") ** 2).otherwise(1.0)
    return ranked.select(weight=copy * _REPEAT ** pl.col("repeat").fill_null(0)).to_series()


def weigh(mentions: pl.DataFrame, own: np.ndarray, base_rate: float) -> Weighed:
    """`mentions` has `seconds` in order, a `weight` and the readings; `own` is when the person posted."""
    seconds, death, denial, weight = (mentions[name].to_numpy() for name in ("seconds", "death", "denial", "weight"))
    suspicious = seconds[death >= min(SUSPICIOUS, death.max())]
    reports = seconds[death >= REPORT]
    onsets = np.union1d(_first_each_day(suspicious), _first_each_day(reports))
    # The longer someone is talked about, the more chances there are for a stray remark.
    prior = np.log(base_rate / (1 - base_rate)) - np.log(len(np.unique(seconds // (7 * DAY)))) / 2
    against_living = prior + _bursts(mentions, onsets)

    against_bereaved = _whose_death(mentions, onsets)

    own = _first_each_day(own[::-1])  # the last post of each day
    answers = own[np.searchsorted(reports, own, "right") > np.searchsorted(reports, own - 7 * DAY)]
    times = np.concatenate([seconds, answers])
    order = np.argsort(times, kind="stable")
    denied = _log_ratio(np.concatenate([denial, np.ones(len(answers))]), *_DENYING, _DENIAL_TO_RATIO).clip(0)
    told = np.concatenate([weight * death, np.zeros(len(answers))])
    times, told, denied = times[order], told[order], (denied * np.concatenate([weight, np.ones(len(answers))]))[order]

    best = Weighed(-np.inf, onsets[0])
    for at in np.argsort(-against_living, kind="stable"):
        if best.log_odds > min(0, against_living[at]):
            break
        near = slice(*np.searchsorted(times, onsets[at] + DAY * np.array(_RUMOUR_DAYS)))
        # A rumour has a last word: from some point on, denials outweigh reports.
        last_word = np.cumsum((told[near] - denied[near])[::-1]).min(initial=0)
        against_rumour = np.log(_DEATHS_PER_RUMOUR * (1 + told[near].sum())) + last_word
        posted = _OWN_DAY * np.count_nonzero(own >= onsets[at])
        log_odds = -np.logaddexp.reduce([-against_living[at], -against_rumour, -against_bereaved[at]]) - posted
        if log_odds > best.log_odds:
            best = Weighed(float(log_odds), float(onsets[at]))
    return best


def _bursts(mentions: pl.DataFrame, onsets: np.ndarray) -> np.ndarray:
    """The log likelihood ratio of a death at each onset, against none."""
    seconds, death, weight, named = (mentions[name].to_numpy() for name in ("seconds", "death", "weight", "named"))
    to_ratio = _TO_RATIO / np.clip(weight[named].sum(), 1, _MUCH_DISCUSSED) ** _WARINESS
    # An anniversary is no more at home in the week of a death than later, so it cannot draw the date to itself.
    recalled = mentions["long_ago"].to_numpy() > death / 2
    phases, start = [], np.searchsorted(seconds, onsets)
    for days, share in _TELLING:
        each = weight * _log_ratio(death, np.where(recalled, _TELLING[-1][1], share), _BY_ACCIDENT, to_ratio)
        # A reply that names nobody may be about anything, so its silence on a death says nothing.
        sums = np.concatenate([[0], np.cumsum(np.where(named, each, each.clip(0)))])
        end = np.searchsorted(seconds, onsets + days * DAY)
        phases.append(sums[end] - sums[start])
        start = end
    *week, later = phases
    # A name lives on in quotations and in things named for it, so later everyday mentions count ever less.
    return sum(week) + np.where(later < 0, 2 - 2 * np.sqrt(1 + np.abs(later)), later)


def _whose_death(mentions: pl.DataFrame, onsets: np.ndarray) -> np.ndarray:
    """The log odds, at each onset, that the death being talked of is the subject's own."""
    death, another = pl.col("death"), pl.col("another") * pl.col("named")
    if_dead, if_bereaved = (1 - share * death - (1 - share) * another for share in _OF_ANOTHER)
    each = mentions.select(pl.col("weight") * (if_dead / if_bereaved).log()).to_series().to_numpy()
    sums = np.concatenate([[0], np.cumsum(each)])
    start, end = (np.searchsorted(mentions["seconds"], onsets + days * DAY) for days in _BEREAVEMENT_DAYS)
    return np.log(_DEATHS_PER_BEREAVEMENT) + sums[end] - sums[start]


def _log_ratio(chance: np.ndarray, share: float | np.ndarray, rival_share: float, to_ratio: float) -> np.ndarray:
    """log P(mention | `share` of mentions are of this kind) - log P(mention | `rival_share` are)."""
    of_kind, not_of_kind = to_ratio * chance**_SHARPNESS, (1 - chance) ** _SHARPNESS
    return np.log(
        (share * of_kind + (1 - share) * not_of_kind) / (rival_share * of_kind + (1 - rival_share) * not_of_kind)
    )


def _first_each_day(seconds: np.ndarray) -> np.ndarray:
    return seconds[np.unique(seconds // DAY, return_index=True)[1]]
