"""The options of topic tracking that can be checked without loading the model."""

from peerpulse.errors import PeerpulseError

METHODS = ("evidence", "recipe")
#: Raise it when the method changes, so that stored results are redone.
VERSION = 1


def check_method(method: str) -> None:
    if method not in METHODS:
        raise PeerpulseError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")


def check_coverage(coverage: float) -> None:
    if not 0 < coverage <= 1:
        raise PeerpulseError(f"The coverage is {coverage}. Give a share above 0 and up to 1, such as 0.9.")
