"""How long a host wants to be left alone."""

import math
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from peerpulse.http.messages import Response

_RATE_LIMIT_PREFIXES = ("x-rate-limit", "ratelimit", "x-ratelimit")  # X, Bluesky, Mastodon
_FIRST_UNIX_TIME = 1e9  # a smaller reset is a delay, as in the IETF's draft headers


class Clock:
    def __init__(self) -> None:
        self.stopped = threading.Event()

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        if self.stopped.wait(seconds):
            raise InterruptedError


@dataclass
class Host:
    """Whoever holds `turn` has the host's only request in flight."""

    turn: threading.Lock = field(default_factory=threading.Lock)
    free_at: float = -math.inf
    crawl_delay: float = 0.0


def asked_wait(response: Response) -> float | None:
    """Seconds that the server asks for: by `Retry-After`, or until a used-up allowance is renewed."""
    headers = response.headers
    asked = [headers.get("retry-after", "")] if response.status >= 300 else []
    for prefix in _RATE_LIMIT_PREFIXES:
        remaining = headers.get(f"{prefix}-remaining")
        if remaining == "0" or (remaining is None and response.status == 429):
            asked.append(headers.get(f"{prefix}-reset", ""))
    # Times are compared with the server's own clock, which may differ from this machine's.
    now = _unix_time(headers.get("date", "")) or time.time()
    waits = [_seconds(text, now) for text in asked if text]
    return max((max(wait, 0.0) for wait in waits if wait is not None), default=None)


def _seconds(text: str, now: float) -> float | None:
    try:
        number = float(text)
    except ValueError:
        then = _unix_time(text)
        return None if then is None else then - now
    if not math.isfinite(number):
        return None
    return number - now if number > _FIRST_UNIX_TIME else number


def _unix_time(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
