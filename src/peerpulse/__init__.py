"""From posts in online health communities to findings that a researcher can publish."""

__version__ = "0.1.0"
