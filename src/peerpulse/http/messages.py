"""What a request gives back: a response, or a failure with a reason."""

from dataclasses import dataclass, field
from typing import Any

import httpx
import orjson

from peerpulse.errors import PeerpulseError
from peerpulse.http.reasons import Reason

_LONGEST_URL = 8_000  # the least that RFC 9110 asks servers to accept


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
