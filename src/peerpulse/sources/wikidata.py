"""People who have both a date of death and an account, from the Wikidata Query Service."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.http.client import Client, Policy
from peerpulse.http.messages import FetchError, Response, web_address
from peerpulse.http.pacing import Clock
from peerpulse.http.reasons import Reason
from peerpulse.progress import Progress

ENDPOINT = "https://query.wikidata.org/sparql"
#: The Wikidata property that holds a platform's account names.
PROPERTIES = {"x": "P2002", "bluesky": "P12361", "mastodon": "P4033", "reddit": "P4265", "instagram": "P2003"}
COLUMNS = ("person", "handle", "name", "died", "born", "country")

_PAGE, _SMALLEST_PAGE, _MOST_PEOPLE = 2000, 25, 1_000_000
# The service has no cursor, so the inner query takes a page of people in a fixed order.
_QUERY = """SELECT ?person ?handle ?name ?died ?diedPrecision ?born ?bornPrecision ?country WHERE {{
  {{ SELECT DISTINCT ?person WHERE {{ ?person wdt:{property} [] ; wdt:P570 [] ; wdt:P31 wd:Q5 . }}
    ORDER BY ?person LIMIT {limit} OFFSET {offset} }}
  OPTIONAL {{ ?person wdt:{property} ?handle . FILTER(!wikibase:isSomeValue(?handle)) }}
  OPTIONAL {{ ?person p:P570 [ a wikibase:BestRank ;
    psv:P570 [ wikibase:timeValue ?died ; wikibase:timePrecision ?diedPrecision ] ] . }}
  OPTIONAL {{ ?person p:P569 [ a wikibase:BestRank ;
    psv:P569 [ wikibase:timeValue ?born ; wikibase:timePrecision ?bornPrecision ] ] . }}
  OPTIONAL {{ ?person rdfs:label ?name . FILTER(LANG(?name) IN ("en", "mul")) }}
  OPTIONAL {{ ?person wdt:P27/rdfs:label ?country . FILTER(LANG(?country) = "en") }}
}}"""
_PARTS_KNOWN = {"11": 3, "10": 2, "9": 1}  # of year, month and day, by Wikidata's precision


@dataclass(frozen=True)
class Wikidata:
    endpoint: str = ENDPOINT
    clock: Clock | None = None

    def deceased(self, platform: str, progress: Progress) -> pl.DataFrame:
        """`COLUMNS` as text, a row for each combination of a person's values.

        A date has only the parts that are known: `2020-03-14`, `2020-03` or `2020`. An unknown one is null.
        """
        if platform not in PROPERTIES:
            raise PeerpulseError(f"There is no platform {platform!r}. Choose from: {', '.join(PROPERTIES)}.")
        named = [] if self.endpoint == ENDPOINT else [web_address(self.endpoint).host]
        policy = Policy(timeout=70, retries=5, trusted_hosts=named, hopeless=_timed_out)
        rows: list[tuple[str | None, ...]] = []
        seen: set[str | None] = set()
        limit = _PAGE
        with Client(policy, progress, clock=self.clock) as client, progress.task("Asking Wikidata", None) as advance:
            while len(seen) < _MOST_PEOPLE:
                page = self._page(client, _QUERY.format(property=PROPERTIES[platform], limit=limit, offset=len(seen)))
                if page is None:
                    if (limit := limit // 2) < _SMALLEST_PAGE:
                        raise PeerpulseError("Wikidata timed out even on small pages. Try later, or give a CSV file.")
                    continue
                people = {row[0] for row in page}
                if people and people <= seen and len(people) >= limit:
                    raise PeerpulseError(f"{web_address(self.endpoint).host} sent the same page twice.")
                rows += page
                seen |= people
                advance(len(people))
                if len(people) < limit:
                    return pl.DataFrame(rows, dict.fromkeys(COLUMNS, pl.String), orient="row")
        raise PeerpulseError(f"Wikidata listed over {_MOST_PEOPLE:,} people, which cannot be right.")

    def _page(self, client: Client, query: str) -> list[tuple[str | None, ...]] | None:
        """None if the query ran out of time, which shows as an error or as half an answer."""
        try:
            answer = client.get(self.endpoint, params={"query": query, "format": "json"}).json()
        except FetchError as error:
            cut = error.reason == Reason.UNREADABLE and error.response and error.response.body.lstrip()[:1] == b"{"
            if cut or (error.response and _timed_out(error.response)):
                return None
            raise
        try:
            return [_row({name: cell["value"] for name, cell in row.items()}) for row in answer["results"]["bindings"]]
        except (KeyError, TypeError, AttributeError):
            raise PeerpulseError(f"{web_address(self.endpoint).host} did not answer as Wikidata does.") from None


def _timed_out(response: Response) -> bool:
    return response.status == 504 or b"TimeoutException" in response.body


def _row(values: dict[str, Any]) -> tuple[str | None, ...]:
    dates = {name: _known_part(values.get(name), values.get(f"{name}Precision")) for name in ("died", "born")}
    cells = values | dates | {"person": values["person"].rpartition("/")[2]}
    return tuple(cells.get(name) for name in COLUMNS)


def _known_part(stamp: str | None, precision: str | None) -> str | None:
    """A rough date arrives as 1 January, or with 00 in it; an unknown one as an address or not at all."""
    day, is_time, _ = (stamp or "").lstrip("+").partition("T")
    if not is_time or not day[:4].isdigit():
        return None
    parts = day.split("-")[: _PARTS_KNOWN.get(precision or "", 0)]
    return "-".join(parts[: parts.index("00")] if "00" in parts else parts) or None
