"""Handing freed memory back between steps."""

import ctypes
import platform


def give_back() -> None:
    """glibc keeps what NumPy and the models have freed, and Polars has its own allocator and cannot use it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
