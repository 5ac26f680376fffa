"""What was found at one address, and where a chain of addresses ends."""

from collections.abc import Mapping
from dataclasses import dataclass

from peerpulse.http.reasons import Reason

MOST_REDIRECTS = 10


@dataclass(frozen=True, slots=True)
class Visit:
    """Exactly one of `redirect`, `page` and `reason` is set."""

    address: str
    redirect: str | None = None
    page: str | None = None  # the canonical address of the document found here
    reason: str | None = None
    detail: str | None = None


@dataclass(frozen=True)
class Document:
    url: str
    title: str
    text: str


def chain(address: str, visits: Mapping[str, Visit]) -> list[Visit]:
    """The visits from an address onwards. The last has a page or a reason, unless it has yet to be made."""
    steps: list[Visit] = []
    while (visit := visits.get(address, Visit(address))).redirect:
        steps.append(visit)
        if any(step.address == visit.redirect for step in steps):
            return [*steps, Visit(address, reason=Reason.REDIRECT_LOOP)]
        if len(steps) > MOST_REDIRECTS:
            return [*steps, Visit(address, reason=Reason.REDIRECTS, detail=f"over {MOST_REDIRECTS}")]
        address = visit.redirect
    return [*steps, visit]
