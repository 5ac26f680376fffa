"""WARC files standing in for the network."""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import httpx
from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from peerpulse.errors import PeerpulseError
from peerpulse.http.messages import FetchError, Response, web_address
from peerpulse.http.reasons import Reason, status_reason
from peerpulse.http.transport import Request
from peerpulse.links.addresses import canonical


class Archive:
    """The files are read once for where each address is; only the records that are asked for are read whole."""

    def __init__(self, paths: Sequence[Path], largest: int) -> None:
        self._largest = largest
        self._places: dict[str, tuple[str, Path, int]] = {}
        for path in paths:
            for address, status, offset in _captures(path):
                with suppress(FetchError):
                    for key in (str(web_address(address)), canonical(address)):
                        # Of several captures the first with the best status stands: a page, then a redirect.
                        if key not in self._places or status[0] < self._places[key][0]:
                            self._places[key] = status[0], path, offset

    def wait(self, url: httpx.URL) -> float:
        return 0.0

    def hop(self, request: Request) -> Response:
        url = request.url
        if str(url) not in self._places:
            raise FetchError(Reason.NOT_ARCHIVED, url.host)
        _, path, offset = self._places[str(url)]
        with path.open("rb") as file:
            file.seek(offset)
            record = next(WARCIterator(file))
            headers = httpx.Headers([(name.encode(), value.encode()) for name, value in record.http_headers.headers])
            head = Response(url, int(record.http_headers.get_statuscode()), headers)
            if head.location:
                return head
            if head.status >= 300:
                raise FetchError(status_reason(head.status), url.host, f"HTTP {head.status}")
            request.check_type(head)
            body = record.content_stream().read(self._largest + 1)
            if len(body) > self._largest:
                raise FetchError(Reason.TOO_LARGE, url.host, f"over {self._largest:,} bytes")
            record.raw_stream.read(self._largest)
            if record.raw_stream.limit or record.rec_headers.get_header("WARC-Truncated"):
                raise FetchError(Reason.UNREADABLE, url.host, "the archive has only part of it")
        return Response(url, head.status, headers, body)


def _captures(path: Path) -> Iterator[tuple[str, str, int]]:
    if not path.is_file():
        raise PeerpulseError(f"There is no file {path}.")
    with path.open("rb") as file:
        records = WARCIterator(file)
        try:
            for record in records:
                status = record.http_headers.get_statuscode() if record.http_headers else ""
                if record.rec_type == "response" and record.length and re.fullmatch("[2-5][0-9][0-9]", status):
                    yield record.rec_headers.get_header("WARC-Target-URI"), status, records.get_record_offset()
        # warcio raises AttributeError for a record that names no address.
        except (ArchiveLoadFailed, zlib.error, EOFError, AttributeError):
            raise PeerpulseError(
                f"{path} is not a whole WARC file. If it was gzipped as one piece, unzip it first."
            ) from None
