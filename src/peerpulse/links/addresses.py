"""One spelling for each address, so that a page is fetched once."""

import re

import httpx

from peerpulse.http.messages import web_address

# Only parameters that never choose the content: `ref`, `source` and `id` sometimes do.
_TRACKER = re.compile(
    r"utm_\w+|(?:fb|g|d|tw|ms|y|tt)clid|msclkid|[gw]braid|igsh(?:id)?|mc_[ce]id|_ga|_gl|_hs(?:enc|mi)|mkt_tok"
    r"|ref_(?:src|url)|ns_(?:mchannel|source|campaign|linkname|fee)|at_(?:medium|campaign)|cmpid|ocid|smid|xtor",
    re.IGNORECASE,
)
_ESCAPE = re.compile("%[0-9a-fA-F]{2}")


def canonical(address: str, base: str | None = None) -> str:
    """Normalised as in RFC 3986 §6.2, less the fragment, password and tracking parameters. It can still be fetched."""
    url = web_address(address, httpx.URL(base) if base else None)
    path, _, query = _ESCAPE.sub(_plain_escape, url.raw_path.decode()).partition("?")
    kept = [pair for pair in query.split("&") if pair and not _TRACKER.fullmatch(_name(pair))]
    target = f"{path}?{'&'.join(sorted(kept, key=_name))}" if kept else path
    return str(web_address(f"{url.scheme}://{url.netloc.decode()}{target}"))


def redirect_target(location: str, address: str) -> str:
    """Some sites redirect only to add a tracker or reorder a query; tidying that away would invent a loop."""
    target = canonical(location, address)
    return str(web_address(location, httpx.URL(address))) if target == canonical(address) else target


def is_home(address: str) -> bool:
    return httpx.URL(address).raw_path == b"/"


def _name(pair: str) -> str:
    return pair.partition("=")[0]


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if re.fullmatch(r"[A-Za-z0-9._~-]", character) else escape[0].upper()
