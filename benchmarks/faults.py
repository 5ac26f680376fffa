"""The fault campaign: python benchmarks/faults.py [--kills 50] [--only run,forget] [--disk DIR]

It prints a line for each command and fault, with any failures. `tests/faults` runs a short form of it.
"""

import argparse
import os
import resource
import sys
import tempfile
from contextlib import closing
from pathlib import Path


def tallies(campaign, asked):
    names = [step.name for step in campaign.steps]
    wanted = asked.only.split(",") if asked.only else names
    if unknown := set(wanted) - {*names, "none"}:
        raise SystemExit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(names)}, none.")
    last = (
        len(names)
        if wanted == ["none"] and asked.flips
        else max((names.index(name) + 1 for name in wanted if name in names), default=0)
    )
    for step in campaign.steps[:last]:
        if step.name in wanted:
            yield from campaign.run(step, asked.kills, asked.disks, asked.writers)
        elif step.kept:
            yield from campaign.run(step)
    if asked.flips:
        yield campaign.flip_bytes(asked.flips)
    if asked.cuts:
        yield from campaign.cut_inputs(asked.cuts, asked.formats and asked.formats.split(","))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help="commands, with commas between them, or none")
    parser.add_argument("--kills", type=int, default=50, help="for each command")
    parser.add_argument("--disks", type=int, default=4, help="full disks for each command")
    parser.add_argument("--writers", type=int, default=2, help="races of two writers for each command")
    parser.add_argument(
        "--flips", type=int, default=100, help="tables to flip a byte in; over 1 needs all steps, or none"
    )
    parser.add_argument("--cuts", type=int, default=5, help="truncations of each format")
    parser.add_argument("--formats", help="those to truncate, with commas between them")
    parser.add_argument("--disk", help="a folder on a file system of about 300 MB that may be filled, such as a tmpfs")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()

    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1"))
    tests = Path(__file__).resolve().parents[1] / "tests"
    sys.path[:0] = [str(tests / "faults"), str(tests)]
    from campaign import Campaign

    failures = []
    print(f"{'Command':18}{'Fault':17}  Tried Struck States Failed")
    with tempfile.TemporaryDirectory() as scratch, closing(Campaign(scratch, asked.seed, asked.disk)) as campaign:
        for each in tallies(campaign, asked):
            if each.tried:
                counts = f"{each.tried:7}{each.struck:7}{each.states:7}{len(each.failures):7}"
                print(f"{each.name:18}{each.fault:17}{counts}", *each.failures, sep="\n    ", flush=True)
            failures += each.failures
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{len(failures)} failure(s) in {(usage.ru_utime + usage.ru_stime) / 60:.1f} CPU minutes")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
