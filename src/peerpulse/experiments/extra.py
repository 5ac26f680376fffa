"""The libraries of the `neural` extra, which the base install lacks."""

from importlib.util import find_spec

from peerpulse.errors import PeerpulseError


def require(what: str, *libraries: str) -> None:
    if missing := [name for name in libraries if find_spec(name) is None]:
        raise PeerpulseError(
            f"{what} needs {' and '.join(missing)}. Install the extra: pip install 'peerpulse[neural]'"
        )
