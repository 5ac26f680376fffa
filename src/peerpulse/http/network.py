"""Connections that reach public addresses only and end by a deadline.

A name is looked up once, and the checked number is what gets dialled, so a second answer from DNS cannot differ.
"""

import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Callable
from typing import Any

import httpcore

from peerpulse.http.messages import FetchError
from peerpulse.http.reasons import Reason

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is not None:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


class Network:
    """The operating system's resolver and sockets."""

    def resolve(self, host: str, port: int) -> list[str]:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]

    def dial(self, address: str, port: int, timeout: float) -> httpcore.NetworkStream:
        return httpcore.SyncBackend().connect_tcp(address, port, timeout)


class Deadline(threading.local):
    """When this thread's request must be over. A time-out per read would let a server drip bytes for ever."""

    _end = 0.0

    def start(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        if (seconds := self._end - time.monotonic()) <= 0:
            raise httpcore.ReadTimeout
        return seconds


class GuardedBackend(httpcore.NetworkBackend):
    def __init__(self, network: Network, deadline: Deadline, trusts: Callable[[str], bool]) -> None:
        self._network, self._deadline, self._trusts = network, deadline, trusts

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Any = None,
    ) -> httpcore.NetworkStream:
        try:
            addresses = self._network.resolve(host, port)
        except (OSError, UnicodeError):
            raise FetchError(Reason.NO_HOST, host) from None
        guarded = not self._trusts(host)
        if guarded and not all(map(is_public, addresses)):
            raise FetchError(Reason.PRIVATE, host)
        stream = self._dial_any(addresses, port)
        if guarded and not is_public(stream.get_extra_info("server_addr")[0]):
            stream.close()
            raise FetchError(Reason.PRIVATE, host)
        return _TimedStream(stream, self._deadline)

    def _dial_any(self, addresses: list[str], port: int) -> httpcore.NetworkStream:
        for address in addresses[:-1]:
            try:
                return self._network.dial(address, port, self._deadline.left() / 3)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return self._network.dial(addresses[-1], port, self._deadline.left())


class _TimedStream(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream, deadline: Deadline) -> None:
        self._stream, self._deadline = stream, deadline

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._deadline.left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._deadline.left())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        return _TimedStream(self._stream.start_tls(ssl_context, server_hostname, self._deadline.left()), self._deadline)

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
