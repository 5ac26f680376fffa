"""What a request gives back: a response, or a failure with a reason."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import httpx
import orjson

from peerpulse.errors import PeerpulseError

_LONGEST_URL = 8_000  # the least that RFC 9110 asks servers to accept


class Reason(StrEnum):
    BAD_ADDRESS = "not a web address"
    PRIVATE = "private address"
    NO_HOST = "host not found"
    CONNECTION = "connection failed"
    TIMED_OUT = "timed out"
    ROBOTS = "forbidden by robots.txt"
    NO_ROBOTS = "robots.txt unreachable"
    RATE_LIMITED = "rate limited"
    SERVER_ERROR = "server error"
    NOT_FOUND = "not found"
    REFUSED = "access refused"
    REJECTED = "request rejected"
    REDIRECT_LOOP = "redirect loop"
    REDIRECTS = "too many redirects"
    TOO_LARGE = "too large"
    WRONG_TYPE = "not a web page"
    UNREADABLE = "unreadable answer"


#: Failures that say nothing about the address itself, so that another day may go better.
PASSING = frozenset(
    {Reason.NO_HOST, Reason.CONNECTION, Reason.TIMED_OUT, Reason.NO_ROBOTS, Reason.RATE_LIMITED, Reason.SERVER_ERROR}
)


@dataclass(frozen=True)
class Response:
    url: httpx.URL
    status: int
    headers: httpx.Headers = field(repr=False)
    body: bytes = field(default=b"", repr=False)

    @property
    def location(self) -> str | None:
        """Where a redirect points, as the server wrote it."""
        return self.headers.get("location") if self.status in (301, 302, 303, 307, 308) else None

    def json(self) -> Any:
        try:
            return orjson.loads(self.body)
        except orjson.JSONDecodeError:
            raise FetchError(Reason.UNREADABLE, self.url.host, "not whole JSON", self) from None


class FetchError(PeerpulseError):
    """The message names the host alone, since a path or query can hold an account's name."""

    def __init__(self, reason: Reason, host: str, detail: str = "", response: Response | None = None) -> None:
        super().__init__(f"{host}: {reason}{f' ({detail})' if detail else ''}.")
        self.reason, self.detail, self.response = reason, detail, response


def status_reason(status: int) -> Reason:
    if status == 429:
        return Reason.RATE_LIMITED
    if status in (404, 410):
        return Reason.NOT_FOUND
    if status in (401, 402, 403, 451):
        return Reason.REFUSED
    return Reason.SERVER_ERROR if 500 <= status < 600 else Reason.REJECTED


def web_address(address: str | httpx.URL, base: httpx.URL | None = None) -> httpx.URL:
    """An http or https address, without the password or fragment that it may have come with."""
    try:
        url = (base.join(address) if base else httpx.URL(address)).copy_with(userinfo=b"", fragment=None)
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 65536:
            if len(str(url)) <= _LONGEST_URL:
                return url
            raise FetchError(Reason.BAD_ADDRESS, url.host, f"over {_LONGEST_URL:,} characters")
    except FetchError:
        raise
    except (httpx.InvalidURL, ValueError):
        pass
    raise FetchError(Reason.BAD_ADDRESS, "The address", "write it as https://example.org/page")


def origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
