"""The site that an address belongs to."""

import re

import polars as pl

# Both Python and Polars read these patterns. A prefix that only picks a layout is not part of the site's name.
_HOST = r"^https?://(?:[^/?#]*@)?(\[[^\]]+\]|[^/?#:]+)"
_PREFIX = r"^(?:www\d?|m|mobile|amp)\.(.+\..+)"

SHORTENERS = frozenset(
    "amzn.to bit.ly buff.ly dlvr.it fb.me goo.gl ift.tt is.gd j.mp lnkd.in ow.ly t.co tinyurl.com trib.al".split()  # noqa: SIM905
)


def domains(urls: pl.Expr) -> pl.Expr:
    return urls.str.to_lowercase().str.extract(_HOST).str.replace(_PREFIX, "$1")


def domain(url: str) -> str | None:
    found = re.match(_HOST, url.lower())
    return re.sub(_PREFIX, r"\1", found[1]) if found else None
