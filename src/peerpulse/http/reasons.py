"""Why an address gave no answer."""

from enum import StrEnum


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
    NOT_ARCHIVED = "not in the archive"


#: Failures that say nothing about the address itself, so that another day may go better.
PASSING = frozenset(
    {Reason.NO_HOST, Reason.CONNECTION, Reason.TIMED_OUT, Reason.NO_ROBOTS, Reason.RATE_LIMITED, Reason.SERVER_ERROR}
)


def status_reason(status: int) -> Reason:
    if status == 429:
        return Reason.RATE_LIMITED
    if status in (404, 410):
        return Reason.NOT_FOUND
    if status in (401, 402, 403, 451):
        return Reason.REFUSED
    return Reason.SERVER_ERROR if 500 <= status < 600 else Reason.REJECTED
