"""The error and the warning that are addressed to the user."""


class PeerpulseError(ValueError):
    """Something the user can put right. The message names the cause and the fix."""


class PeerpulseWarning(UserWarning):
    """The work went on, but the result needs care."""
