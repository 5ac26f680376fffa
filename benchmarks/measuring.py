"""Running a command, and measuring its time and the memory of all its processes."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:8.1f} s {self.cpu_seconds:8.1f} CPU s {self.megabytes:6.0f} MB"


def measure(*line: object) -> Measured:
    """The peak is the kernel's record for one process, or if larger the sum over all, sampled five times a second."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([str(each) for each in line], stdout=subprocess.DEVNULL)
    for tick in range(sys.maxsize):
        ended, status, usage = os.wait4(process.pid, os.WNOHANG)
        if ended:
            break
        if tick % 20 == 0:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        time.sleep(0.01)
    if status:
        raise SystemExit(f"Failed: {' '.join(map(str, line))}")
    seconds = time.perf_counter() - start
    return Measured(seconds, usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss * 1024) / 1e6)


def peerpulse(*arguments: object) -> Measured:
    return measure(sys.executable, "-m", "peerpulse", *arguments)
