"""Dates as people and programs write them, turned into UTC. Each value is read on its own, so forms can be mixed."""

from collections.abc import Callable

import polars as pl

UTC_TIME = pl.Datetime("us", "UTC")
CLOCK_ONLY = r"(?i)^\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)?$"

_NUMBER = r"^\d+(?:\.\d+)?(?:[eE]\+?\d+)?$"
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?"
_EITHER_ORDER = r"^(?:[A-Za-z]+,? )?(\d{1,2})[/.-] ?(\d{1,2})[/.-] ?(?:\d{4}|\d\d)(?:$|[ ,T])"
_CLOCK = (
    r"(?:t|\b)(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))? ?(?:(?<half>[ap])\.?m\b\.?)?"
    r" ?(?<zone>z|utc|gmt|[ecmp][sd]t|bst|ces?t)? ?(?:(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?\b)?"
)
_FILLER = r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|at|on|of|posted)\b|\(.*\)"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# The American zones are RFC 5322's.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "est": -5, "edt": -4, "cst": -6, "cdt": -5}
_ZONE_HOURS |= {"mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_SERIAL_OF_1970 = 25_569  # spreadsheets count days from 30 December 1899


def parse_times(values: pl.Series, timezone: str, day_first: Callable[[], bool]) -> pl.Series:
    """Null where a value is no date. `day_first` is called only if a value such as 03/04/2021 occurs."""
    times = pl.repeat(None, len(values), dtype=UTC_TIME, eager=True)
    left = values.is_not_null()
    forms: list[tuple[str, Callable[[pl.Series], pl.Series]]] = [
        (_ISO + "$", lambda part: _localise(_iso(part), timezone)),
        (_ISO + r"(?:Z|[+-]\d\d:?\d\d)$", lambda part: _iso(part, "%#z")),
        (r"^[A-Z][a-z]{2} [A-Z][a-z]{2} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}$", _twitter),
        (_NUMBER, lambda part: _numbers(part, timezone)),
        (_EITHER_ORDER, lambda part: _written(part, timezone, day_first())),
        (r"^.{6,80}$", lambda part: _written(part, timezone, None)),
    ]
    for pattern, parse in forms:
        if not left.any():
            break
        matches = left & values.str.contains(pattern)
        if matches.any():
            times.scatter(matches.arg_true(), parse(values.filter(matches)))
            left &= ~matches
    return times


def looks_like_time(values: pl.Series, numbers: bool = False) -> bool:
    """Whether most of a column's first values are dates. Bare numbers count only if `numbers` says so."""
    values = values.drop_nulls().head(50)
    dated = values.str.contains(_EITHER_ORDER)
    rest = values.filter(~dated & values.str.contains(r"\d\d") & (numbers | ~values.str.contains(_NUMBER)))
    return dated.sum() + parse_times(rest, "UTC", lambda: True).count() > len(values) / 2


def order_evidence(values: pl.Series) -> pl.DataFrame:
    """For dates like 03/04/2021: whether each can only be `day_first`, only `month_first`, or is `ambiguous`."""
    parts = values.str.extract_groups(_EITHER_ORDER).struct.unnest().cast(pl.Int8, strict=False)
    first, second = parts.get_columns()
    return pl.DataFrame(
        {
            "day_first": first.is_between(13, 31) & second.is_between(1, 12),
            "month_first": second.is_between(13, 31) & first.is_between(1, 12),
            "ambiguous": first.is_between(1, 12) & second.is_between(1, 12) & (first != second),
        }
    )


def _localise(times: pl.Series, timezone: str) -> pl.Series:
    return times.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null").dt.convert_time_zone("UTC")


def _strptime(values: pl.Series, form: str) -> pl.Series:
    return values.str.to_datetime(form, time_unit="us", strict=False, cache=False)


def _iso(values: pl.Series, zone: str = "") -> pl.Series:
    fraction = "%.f" if values.str.contains(".", literal=True).any() else ""  # Polars is far quicker without it
    return _strptime(values.str.replace(" ", "T", literal=True), f"%Y-%m-%dT%H:%M:%S{fraction}{zone}")


def _twitter(values: pl.Series) -> pl.Series:
    return _strptime(values.str.slice(4), "%b %d %H:%M:%S %z %Y")


def _numbers(values: pl.Series, timezone: str) -> pl.Series:
    """Epochs in seconds to nanoseconds, spreadsheet serials and 20210304: since 1973 their sizes do not overlap."""
    number = pl.col("number")
    micros = pl.coalesce(
        pl.when(number.is_between(1e8 * per_second, 1e10 * per_second)).then(number * (1e6 / per_second))
        for per_second in (1, 1e3, 1e6, 1e9)
    )
    serial = pl.when(number.is_between(_SERIAL_OF_1970, 99_999)).then((number - _SERIAL_OF_1970) * 86_400)
    epochs, serials = (
        values.cast(pl.Float64, strict=False)
        .to_frame("number")
        .select(epoch=micros.round().cast(pl.Int64), serial=serial.round().cast(pl.Int64) * 1_000_000)
        .cast(pl.Datetime("us"))
    )
    digits = values.str.extract(r"^((?:19|20)\d{6}(?:\d{6})?)$").str.pad_end(14, "0")
    local = serials.fill_null(_strptime(digits, "%Y%m%d%H%M%S"))
    return epochs.dt.replace_time_zone("UTC").fill_null(_localise(local, timezone))


def _written(values: pl.Series, timezone: str, day_first: bool | None) -> pl.Series:
    """Takes the clock time out of each value, and reads what is left as a date of three words."""
    values = values.str.to_lowercase().str.replace_all(r"\s+", " ").str.replace(r"(\d)h(\d\d)\b", "${1}:$2")
    words = (
        values.str.replace(_CLOCK, " ")
        .str.replace_all(_FILLER, " ")
        .str.replace(r"(\d)(?:st|nd|rd|th)\b", "$1")
        .str.replace(_MONTH, " $1 ")
        .str.replace_all(r"[ ,./·@-]+", " ")
        .str.strip_chars()
    )
    orders = {"%d %b": r"\d\d? [a-z]{3}", "%b %d": r"[a-z]{3} \d\d?"}
    if day_first is not None:
        orders = {"%d %m" if day_first else "%m %d": r"\d\d? \d\d?"}
    forms = {"%Y %m %d": r"\d{4} \d\d? \d\d?", "%Y %b %d": r"\d{4} [a-z]{3} \d\d?"}
    for form, shape in orders.items():
        forms |= {f"{form} %Y": shape + r" \d{4}", f"{form} %y": shape + r" \d\d"}
    days = pl.select(pl.coalesce(_strptime(words.str.extract(f"^({shape})$"), form) for form, shape in forms.items()))

    def part(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * (half == "p"))
    valid = (part("hour") < 24) & (part("minute") < 60) & (part("second") < 61)
    offset = pl.coalesce(
        pl.col("sign").replace_strict({"+": 1, "-": -1}, default=None) * (part("hours") + part("minutes") / 60),
        pl.col("zone").replace_strict(_ZONE_HOURS, default=None),
    )
    clock = values.str.extract_groups(_CLOCK).struct.unnest()
    since_midnight, ahead = (
        clock.select(clock=pl.when(valid).then(hour * 3600 + part("minute") * 60 + part("second")), ahead=offset * 3600)
        .select((pl.all() * 1e6).round().cast(pl.Int64))
        .cast(pl.Duration("us"))
    )
    wall = days.to_series() + since_midnight
    return (wall - ahead).dt.replace_time_zone("UTC").fill_null(_localise(wall, timezone))
