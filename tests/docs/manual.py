"""The manual's pages and examples, and the rule for which examples cannot be run."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SHELL = ("sh", "console", "bash", "shell", "")  # a block that names no language is taken for commands
CODE = (*SHELL, "python")

#: A block that matches one of these is not run. Its commands and calls are still checked against the real ones.
CANNOT_RUN = {
    "needs a cluster": r"(?i)\b(dask|sbatch|srun)|--scheduler|scheduler=",
    "installs packages": r"\bpip install\b|quickstart\.py",
    "needs the public data sets": r"\bpython benchmarks/",
    "asks Wikidata": r"peerpulse deceased --|get\(endpoint",
    "asks a Mastodon server": r"collect\W+mastodon",
    "runs a published design, which takes minutes": r"experiment\b.*paper-\d+",
}
_FENCE = re.compile(r'^```(\w*)(?: title="(.+)")?\n((?s:.*?))^```$', re.M)


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    file: str | None = None  # from ```csv title="needs.csv": the name that the reader saves it under

    @property
    def why_not_run(self):
        return next((why for why, pattern in CANNOT_RUN.items() if re.search(pattern, self.text)), None)

    def commands(self):
        """Each command's line, with the lines that it is shown to print."""
        found = []
        for line in filter(str.strip, self.text.replace("\\\n", " ").splitlines()):
            if self.text.startswith("$ ") and found and not line.startswith("$ "):
                found[-1][1].append(line)
            elif shlex.split(line, comments=True):
                found.append((line.removeprefix("$ "), []))
        return found


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    text = read(page)
    lines = {match: text.count("\n", 0, match.start()) + 1 for match in _FENCE.finditer(text)}
    assert 2 * len(lines) == text.count("```"), f"{page.name} has a fence that is indented or not understood"
    return [Block(f"{page.name}:{line}", match[1], match[3], match[2]) for match, line in lines.items()]


def prose(page):
    return _FENCE.sub("", read(page))
