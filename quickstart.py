"""Install peerpulse into .venv beside this file, then use it. Needs only Python 3.11 or newer.

python quickstart.py example   run the main job on a synthetic forum, into the folder example/
python quickstart.py test      run the linters, the type checker, the import rules and every test
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def run(program, *arguments):
    if code := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
        sys.exit(code)


def install(*requirements):
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True)
    print("Installing into .venv ...", flush=True)
    run("python", "-m", "pip", "install", "--quiet", *requirements)


def example():
    install("--editable", ".")
    run("peerpulse", "example", "--study", "example")


def test():
    install("--editable", ".[test]")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run("lint-imports")
    run("pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--quiet")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("peerpulse needs Python 3.11 or newer.")
    {"example": example, "test": test}.get(" ".join(sys.argv[1:]), lambda: sys.exit(__doc__))()
