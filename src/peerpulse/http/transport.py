"""One request and its answer, within limits on time and size."""

import os
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

import httpcore
import httpx

from peerpulse.http.messages import FetchError, Response, web_address
from peerpulse.http.network import Deadline, GuardedBackend, Network
from peerpulse.http.reasons import Reason

_ERROR_BYTES = 64 * 1024  # enough of a failure's body to hold the service's explanation


@dataclass(frozen=True)
class Request:
    url: httpx.URL
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes | None = field(default=None, repr=False)  # makes it a POST
    types: Collection[str] = ()  # the media types worth reading; any, if empty
    first_bytes: int | None = None  # read this much and no more

    def check_type(self, head: Response) -> None:
        kind = head.headers.get("content-type", "").partition(";")[0].strip().lower()
        if self.types and kind and kind not in self.types:
            raise FetchError(Reason.WRONG_TYPE, head.url.host, kind[:80])


class Transport:
    """httpcore rather than httpx's client, which has no hook on connecting and decompresses without a bound."""

    def __init__(self, network: Network, trusts: Callable[[str], bool], seconds: float, largest: int) -> None:
        self._seconds, self._largest, self._deadline = seconds, largest, Deadline()
        self._pool = httpcore.ConnectionPool(
            ssl_context=httpx.create_ssl_context(),
            proxy=proxy(),
            max_connections=None,
            max_keepalive_connections=64,
            keepalive_expiry=15,
            network_backend=GuardedBackend(network, self._deadline, trusts),
        )

    def close(self) -> None:
        self._pool.close()

    def send(self, request: Request) -> Response:
        url, method = request.url, "GET" if request.body is None else "POST"
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        headers = {"Host": url.netloc.decode(), "Accept-Encoding": "gzip", **request.headers}
        self._deadline.start(self._seconds)
        try:
            with self._pool.stream(method, target, headers=list(headers.items()), content=request.body) as answer:
                head = Response(url, answer.status, httpx.Headers(answer.headers))
                return Response(url, head.status, head.headers, self._body(request, head, answer.iter_stream()))
        except httpcore.TimeoutException:
            raise FetchError(Reason.TIMED_OUT, url.host, f"after {self._seconds:g} s") from None
        except httpcore.ProtocolError:
            raise FetchError(Reason.CONNECTION, url.host, "the answer was cut short or malformed") from None
        except (httpcore.NetworkError, httpcore.ProxyError, OSError, UnicodeError) as error:
            raise FetchError(Reason.CONNECTION, url.host, str(error)) from None

    def _body(self, request: Request, head: Response, chunks: Iterable[bytes]) -> bytes:
        if not 200 <= head.status < 300:
            try:
                return _read(head, chunks, _ERROR_BYTES)[:_ERROR_BYTES]
            except FetchError:
                return b""
        if request.first_bytes:
            return _read(head, chunks, request.first_bytes)[: request.first_bytes]
        request.check_type(head)
        declared = head.headers.get("content-length", "")
        fits = not declared.isdecimal() or int(declared) <= self._largest
        if fits and len(body := _read(head, chunks, self._largest)) <= self._largest:
            return body
        raise FetchError(Reason.TOO_LARGE, head.url.host, f"over {self._largest:,} bytes")


def proxy() -> httpcore.Proxy | None:
    if not (address := os.environ.get("PEERPULSE_PROXY")):
        return None
    plain, given = web_address(address), httpx.URL(address)
    return httpcore.Proxy(str(plain), auth=(given.username, given.password) if given.username else None)


def _read(head: Response, chunks: Iterable[bytes], limit: int) -> bytes:
    """The decoded body, abandoned as soon as it is longer than `limit`."""
    encoding = head.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise FetchError(Reason.UNREADABLE, head.url.host, f"compressed as {encoding[:20]}")
    inflater = zlib.decompressobj(wbits=31) if "gzip" in encoding else None
    body = bytearray()
    for chunk in chunks:
        try:
            body += inflater.decompress(chunk, limit + 1 - len(body)) if inflater else chunk
        except zlib.error:
            raise FetchError(Reason.UNREADABLE, head.url.host, "damaged gzip") from None
        if len(body) > limit or (inflater and inflater.unused_data):
            return bytes(body)
    if inflater and body and not inflater.eof:
        raise FetchError(Reason.UNREADABLE, head.url.host, "damaged gzip")
    return bytes(body)
