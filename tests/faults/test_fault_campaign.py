"""A short, seeded form of `benchmarks/faults.py`. It runs in a process of its own, which must not have used Polars."""

import subprocess
import sys
from pathlib import Path

import pytest

CAMPAIGN = Path(__file__).parents[2] / "benchmarks" / "faults.py"


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded the libraries")
def test_a_rerun_after_each_kind_of_fault_gives_the_undisturbed_result():
    commands = ["import", "collect", "concepts"]
    sizes = ["--kills", "4", "--disks", "2", "--writers", "1", "--flips", "1", "--cuts", "1"]
    line = [sys.executable, CAMPAIGN, "--only", ",".join(commands), *sizes, "--formats", "csv.gz,parquet"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    struck = {(row[:18].strip(), row[18:35].strip()): row[35:].split()[1] for row in done.stdout.splitlines()[1:-1]}
    assert [struck[name, "kill"] for name in commands] == ["4"] * len(commands)
    assert all(int(struck[name, "full disk"]) for name in commands)
    assert struck["any", "flipped byte"] == "1"
