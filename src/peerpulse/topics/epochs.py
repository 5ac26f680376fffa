"""Overlapping epochs on a fixed grid, and the periods that they are made of."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from peerpulse.errors import PeerpulseError

TIME = pl.Datetime("us", "UTC")
ORIGIN = datetime(1970, 1, 5, tzinfo=UTC)  # a Monday; a fixed grid keeps old epochs in place when posts are added
UNITS = {"w": timedelta(weeks=1), "d": timedelta(days=1), "h": timedelta(hours=1), "m": timedelta(minutes=1)}
MAX_EPOCHS = 5000
STEPS_PER_EPOCH = 3
POSTS_PER_STEP = 15
#: Each default step, with the most steps for which it is used. Steps under a day would show the daily rhythm as change.
DEFAULT_STEPS = {"1h": 48, "6h": 28, "1d": 500, "1w": 500, "4w": 500, "13w": 500, "52w": MAX_EPOCHS}
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Calendar:
    """Epochs of length `epoch` that start every `step`. A period is a stretch in which no epoch starts or ends."""

    epoch: timedelta
    step: timedelta

    def __post_init__(self) -> None:
        if self.step > self.epoch:
            raise PeerpulseError(
                f"A step of {spell(self.step)} is longer than the epoch, {spell(self.epoch)}, and would skip posts. "
                "Shorten the step."
            )

    def period(self, time: pl.Expr) -> pl.Expr:
        """The start of the period that holds each time."""
        step, cut = self.step // _TICK, self.epoch % self.step // _TICK
        into = (time.dt.epoch("us") - (ORIGIN - datetime.fromtimestamp(0, UTC)) // _TICK) % step
        return time - pl.duration(microseconds=pl.when(into >= cut).then(into - cut).otherwise(into))

    def period_end(self, start: datetime) -> datetime:
        into, cut = (start - ORIGIN) % self.step, self.epoch % self.step
        return start - into + (cut if into < cut else self.step)

    def epochs(self, first: datetime, last: datetime) -> pl.DataFrame:
        """The epochs (`epoch`, `start`, `end`) that cover two times."""
        start = first - (first - ORIGIN) % self.step
        count = max((last - start - self.epoch) // self.step + 2, 1)
        if count > MAX_EPOCHS:
            raise PeerpulseError(
                f"Steps of {spell(self.step)} from {first:%Y-%m-%d} to {last:%Y-%m-%d} make {count:,} epochs; the "
                f"limit is {MAX_EPOCHS:,}. Give a longer step, or leave out posts with wrong dates."
            )
        starts = pl.Series("start", [start + i * self.step for i in range(count)], TIME)
        return starts.to_frame().with_row_index("epoch").with_columns(end=pl.col("start") + self.epoch)

    @property
    def settings(self) -> dict[str, str]:
        """Arguments for `choose_calendar` that give this calendar again."""
        return {"epoch": spell(self.epoch), "step": spell(self.step)}


def choose_calendar(
    times: pl.Series, *, epoch: str | timedelta | None = None, step: str | timedelta | None = None, total: int = 0
) -> Calendar:
    """Fill in whichever of `epoch` and `step` is missing. If `times` is a sample, `total` is the number of posts.

    The default step is the shortest that holds about 15 posts, and an epoch is three steps.
    """
    times = times.drop_nulls().sort()
    if times.is_empty():
        raise PeerpulseError("No post has a time, so topics cannot be tracked. Give each text the time it was posted.")
    if step is not None:
        stride = duration("step", step)
        calendar = Calendar(STEPS_PER_EPOCH * stride if epoch is None else duration("epoch", epoch), stride)
    elif epoch is not None:
        length = duration("epoch", epoch)
        unit = next(unit for unit in UNITS.values() if length >= STEPS_PER_EPOCH * unit or unit == UNITS["m"])
        calendar = Calendar(length, max(length // STEPS_PER_EPOCH // unit, 1) * unit)
    else:
        stride = _default_step(times, max(total, len(times)))
        calendar = Calendar(STEPS_PER_EPOCH * stride, stride)
    calendar.epochs(times[0], times[-1])  # refuses too many before any fitting
    return calendar


def _default_step(times: pl.Series, total: int) -> timedelta:
    span = times[-1] - times[0]
    busy = times[len(times) * 9 // 10] - times[len(times) // 10]  # holds 80% of the posts, whatever the stragglers
    for name, most in DEFAULT_STEPS.items():
        step = duration("step", name)
        if span <= most * step and (0.8 * total * step >= POSTS_PER_STEP * busy or span <= 20 * step):
            break
    return step


def duration(name: str, value: str | timedelta) -> timedelta:
    """Read a length of time such as "3d". It is a whole number of minutes, up to a century."""
    length = value
    if isinstance(value, str) and (match := re.fullmatch(r"(\d{1,7}) ?([wdhm])", value.strip())):
        length = int(match[1]) * UNITS[match[2]]
    if not isinstance(length, timedelta) or not UNITS["m"] <= length <= 5218 * UNITS["w"] or length % UNITS["m"]:
        raise PeerpulseError(
            f"The {name} is {value!r}. Give weeks, days, hours or minutes, such as 4w, 3d, 12h or 30m."
        )
    return length


def spell(length: timedelta) -> str:
    return next(f"{length // unit}{name}" for name, unit in UNITS.items() if not length % unit)
