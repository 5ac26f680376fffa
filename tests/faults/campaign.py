"""Faults in every writing command: a kill, a full disk, a second writer, a flipped byte and a truncated input.

After each, the study must open, keep its finished work and people's entries, name the cause, and end up after a
rerun just as it does without the fault. Make a `Campaign` only in a process that never runs Polars itself.
"""

import os
import random
import re
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import forking
import holdings
import story
from forking import answer, peerpulse

_STATUS, _MARK = "status --study study", "\0"
_FULL = r"Cannot write .*: (No space left|File too large|the disk is full)|No space left on device|File too large"


@dataclass
class Tally:
    name: str
    fault: str
    tried: int = 0
    struck: int = 0  # the others came too late to stop the command
    states: int = 0  # what they left was of so many kinds, and one of each kind was resumed
    failures: list[str] = field(default_factory=list)


class Campaign:
    def __init__(self, scratch, seed=0, disk=None):
        """`disk` is a folder on a small file system that may be filled. Without it, files are limited in size."""
        self._scratch, self._seed, self._disk = Path(scratch), seed, disk and Path(disk)
        self._work, self._start = (self._disk or self._scratch) / "work", self._scratch / "start"
        self._start.mkdir(parents=True)
        (self._start / "temporary").mkdir()
        os.environ.update(PEERPULSE_KEYS="keys", TMPDIR=str(self._work / "temporary"), COLUMNS="200")
        tempfile.tempdir = os.environ["TMPDIR"]
        self._reset()
        forking.import_libraries()
        answer(story.write_inputs, self._work.with_name("inputs"))
        server = story.discourse()
        self._server, self.steps = forking.Child(partial(_serve, server, os.getpid())), story.steps(server.url)
        server.server_close()

    def close(self):
        self._server.wait(kill_after=0)
        os.chdir(self._scratch)
        for folder in (self._work, self._work.with_name("inputs"), self._start):
            shutil.rmtree(folder)

    def run(self, step, kills=0, disks=0, writers=0):
        """Run a step undisturbed, then with faults, and leave its result for the next step."""
        self._reset()
        self._before = {sha for _, _, sha in holdings.parts()}, holdings.entered()
        mark = partial(forking.at_each_write, partial(os.write, 1, _MARK.encode()))
        plain = peerpulse(step.line, before=mark)
        assert plain.code == 0, plain.said
        done = self._scratch / "done"
        shutil.copytree(self._work, done)
        if kills or disks or writers:
            self._expect()
            rng = random.Random(f"{self._seed} {step.name}")
            yield self._kill(step, kills, plain, rng)
            yield self._fill(step, disks, rng)
            yield self._race(step, writers, plain, rng)
        shutil.rmtree(self._start if step.kept else done)
        if step.kept:
            done.rename(self._start)

    def flip_bytes(self, count):
        """In a part of each of `count` tables. The remedy is whatever `status` says."""
        self._reset()
        self._expect()
        rng, tally, parts = random.Random(self._seed), Tally("any", "flipped byte"), holdings.parts()
        tables = sorted({table for table, _, _ in parts})
        for table in ["posts", *rng.sample(tables, len(tables))][:count]:
            self._reset()
            path = holdings.STUDY / rng.choice([file for name, file, _ in parts if name == table])
            content = bytearray(path.read_bytes())
            content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
            path.write_bytes(content)
            tally.tried = tally.struck = tally.states = tally.tried + 1
            self._judge(tally, table, partial(self._heal, table, path))
        return tally

    def cut_inputs(self, count, kinds=None):
        for kind in kinds or story.CUT_FORMATS:
            rng, tally = random.Random(f"{self._seed} {kind}"), Tally(kind, "truncated input")
            whole, line = Path(f"../inputs/whole.{kind}").read_bytes(), f"import posts.{kind} --study study"
            self._reset(empty=True)
            Path(f"posts.{kind}").write_bytes(whole)
            assert peerpulse(line).code == 0
            posts = answer(holdings.result)["table posts"]
            for size in (rng.randrange(len(whole) // 4, len(whole)) for _ in range(count)):
                self._reset(empty=True)
                tally.tried = tally.struck = tally.states = tally.tried + 1
                self._judge(tally, f"cut at {size}", partial(self._import_cut, line, whole, size, posts))
            yield tally

    def _kill(self, step, count, plain, rng):
        """Half at a random time, and half at a random one of the moments when a change is made on disk."""
        tally, seen, writes = Tally(step.name, "kill"), set(), plain.said.count(_MARK)
        moments = rng.sample(range(writes), min(writes, (count + 1) // 2))
        seconds = plain.seconds
        while tally.struck < count and tally.tried < 3 * count:
            self._reset()
            if moments:
                where = f"write {moments[-1]}"
                ended = peerpulse(step.line, before=partial(forking.die_at_write, moments.pop()))
            else:
                ended = forking.start(step.line).wait(kill_after=(after := rng.uniform(0, seconds)))
                where, seconds = f"{after:.3f} s", seconds if ended.killed else ended.seconds
            tally.tried += 1
            tally.struck += ended.killed
            if ended.killed:
                self._judge(tally, where, partial(self._resume, step, tally, seen, killed=True))
        return tally

    def _fill(self, step, count, rng):
        tally, seen = Tally(step.name, "full disk"), set()
        largest = max(path.stat().st_size for path in (self._scratch / "done").rglob("*") if self._is_new(path))
        for _ in range(count):
            self._reset()
            room = int(largest ** rng.uniform(0.6, 1)) if tally.tried else 0
            if self._disk:
                (filler := self._disk / "filler").touch()
                with filler.open("wb") as file, suppress(OSError):
                    os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self._disk).free - room)
                ended = peerpulse(step.line)
                filler.unlink()
            else:
                ended = peerpulse(step.line, before=partial(forking.limit_files, room))
            tally.tried += 1
            tally.struck += bool(ended.code)
            self._judge(tally, f"{room} bytes", partial(self._after_error, step, tally, seen, ended, _FULL))
        return tally

    def _race(self, step, count, plain, rng):
        tally = Tally(step.name, "two writers")
        other = step.line if step.repeatable else "concepts --study study"
        for _ in range(count):
            self._reset()
            first = forking.start(step.line)
            time.sleep(delay := rng.uniform(0, plain.seconds / 4))
            second = forking.start(other)
            both = first.wait(), second.wait()
            tally.tried += 1
            tally.struck += any(each.code for each in both)
            self._judge(tally, f"{delay:.3f} s apart", partial(self._after_race, step, tally, both))
        return tally

    def _after_race(self, step, tally, both):
        assert not all(each.code for each in both), f"neither finished: {both[0].said}"
        self._after_error(step, tally, set(), max(both, key=lambda each: each.code), "Another peerpulse command is")

    def _after_error(self, step, tally, seen, ended, cause):
        if ended.code:
            _assert_named(ended, cause)
        else:
            self._assert_result("although it reported success")
        self._resume(step, tally, seen)

    def _resume(self, step, tally, seen, killed=False):
        # A journal is rolled back by whoever opens the study next, and that must be peerpulse.
        status = peerpulse(_STATUS) if any(Path().rglob("*-journal")) else None
        stored, entered = {sha for _, _, sha in holdings.parts()}, holdings.entered()
        assert step.rewrites or self._before[0] & self._after[0] <= stored, "finished work was lost"
        assert self._before[1] & self._after[1] <= entered, "an entry was lost"
        if (outline := (holdings.outline(), bool(status))) in seen:
            return
        seen.add(outline)
        tally.states += 1
        if (holdings.STUDY / "catalogue.sqlite").exists():
            status = status or peerpulse(_STATUS)
            assert status.code == 0, f"the study does not open: {status.said}"
            owns_up = re.search("Unfinished|stale: (?!run `peerpulse report|the study has)", status.said)
            # Parts that hold clock times differ in their checksums even when the work is whole.
            if killed and stored not in (self._before[0], self._after[0]) and not owns_up:
                self._assert_result("although status shows nothing unfinished")
        # A sample's frame is written first, and is no finished work until the sample follows.
        finished = {file for table, file, sha in holdings.parts() if sha in self._after[0] and table != "sample_frames"}
        if step.repeatable or entered != self._after[1]:
            again = peerpulse(step.line)
            assert again.code == 0, f"the rerun failed: {again.said}"
        else:
            assert peerpulse("concepts --study study").code == 0
        kept = finished <= {file for _, file, _ in holdings.parts()}
        assert kept or step.rewrites or not step.repeatable, "finished work was done again"
        self._assert_result("after the rerun")

    def _heal(self, table, path):
        status = peerpulse(_STATUS)
        _assert_named(status, path.name)
        export = peerpulse(f"export {table} --out ../unwanted.csv --study study")
        _assert_named(export, f"{path.name}|has no table")
        bystander = peerpulse(f"{'normalise' if table.startswith('concept') else 'concepts'} --study study")
        assert path.name in bystander.said and "Traceback" not in bystander.said, bystander.said
        remedy = re.search(r"Run `peerpulse (\w+)", status.said)
        for step in self.steps:
            if step.kept and step.name in ([remedy[1]] if remedy else ["import", "collect"]):
                again = peerpulse(step.line)
                assert again.code == 0, again.said
        status = peerpulse(_STATUS)
        assert status.code == 0, f"still damaged: {status.said}"
        self._assert_result("after the remedy")

    def _import_cut(self, line, whole, size, posts):
        file = Path(line.split()[1])
        file.write_bytes(whole[:size])
        ended = peerpulse(line)
        if ended.code or not whole[:size].endswith(b"\n"):  # nothing shows that a text file was cut between lines
            assert "Traceback" not in ended.said and re.search("truncated|cut short", ended.said), ended.said
        file.write_bytes(whole)
        again = peerpulse(line)
        assert again.code == 0, again.said
        assert "not read to the end" not in peerpulse(_STATUS).said, "the import stays unfinished"
        assert answer(holdings.result)["table posts"] == posts, "the posts differ"

    def _expect(self):
        self._after = {sha for _, _, sha in holdings.parts()}, holdings.entered()
        self._result = answer(holdings.result)

    def _assert_result(self, when):
        found = answer(holdings.result)
        differing = sorted(name for name in found | self._result if found.get(name) != self._result.get(name))
        assert not differing, f"{', '.join(differing[:6])} differ(s) {when}"

    def _is_new(self, path):
        old = self._start / path.relative_to(self._scratch / "done")
        return path.is_file() and (not old.is_file() or old.stat().st_mtime != path.stat().st_mtime)

    def _reset(self, empty=False):
        shutil.rmtree(self._work, ignore_errors=True)
        shutil.copytree(self._start, self._work, ignore=shutil.ignore_patterns("*") if empty else None)
        (self._work / "temporary").mkdir(exist_ok=True)
        os.chdir(self._work)

    @staticmethod
    def _judge(tally, where, check):
        try:
            check()
        except AssertionError as failure:
            tally.failures.append(f"{tally.name}, {tally.fault}, {where}: {str(failure)[-700:]}")


def _serve(server, campaign):
    server.timeout = 1
    while os.getppid() == campaign:
        server.handle_request()


def _assert_named(ended, cause):
    assert ended.code > 0, f"it ended with {ended.code}: {ended.said}"
    assert "Traceback" not in ended.said and "panicked" not in ended.said, ended.said
    assert re.search(cause, ended.said), f"the cause is not named: {ended.said}"
