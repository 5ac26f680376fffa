"""Reading an answer: a document, a further address, or the reason that it is neither."""

import re
import warnings
from contextlib import suppress

from lxml import etree
from lxml.html import HtmlElement

from peerpulse.http.messages import FetchError, Response
from peerpulse.http.reasons import Reason
from peerpulse.links.addresses import canonical, is_home, redirect_target
from peerpulse.links.domains import domain
from peerpulse.links.notices import NO_TEXT, notice
from peerpulse.links.visits import Document, Visit

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "SOCKS support")  # about trafilatura's downloader, which is not used
    import trafilatura

_MOST_ELEMENTS = 50_000  # a long news page has about 5,000
_REFRESH = re.compile(r"""^\s*\d+\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)


def read_answer(address: str, response: Response) -> tuple[Visit, Document | None]:
    if response.location is not None:
        return _redirect(address, response.location), None
    if b"\0" in response.body[:512] or response.body.startswith(b"%PDF"):
        return Visit(address, reason=Reason.WRONG_TYPE, detail="binary content"), None
    tree = trafilatura.load_html(response.body)
    if tree is None:
        return Visit(address, reason=NO_TEXT), None
    if tree.xpath("count(//*)") > _MOST_ELEMENTS:
        return Visit(address, reason=Reason.TOO_LARGE, detail=f"over {_MOST_ELEMENTS:,} elements"), None
    title = " ".join(tree.xpath("string(//title)").split())
    headline = " ".join(tree.xpath("string(//meta[@property='og:title']/@content)").split())
    refresh = _REFRESH.match(tree.xpath("string(//meta[translate(@http-equiv, 'REFSH', 'refsh')='refresh']/@content)"))
    url = _own_address(address, tree)
    # trafilatura lays a spanning cell out as a grid, so a small page could ask for billions of cells.
    etree.strip_attributes(tree, "colspan", "rowspan")
    text = trafilatura.extract(tree, fast=True, include_comments=False) or ""
    if reason := notice(title, text):
        # Shorteners redirect from inside an empty page; a real page that refreshes itself is left as it is.
        return _redirect(address, refresh[1]) if refresh and reason == NO_TEXT else Visit(address, reason=reason), None
    return Visit(address, page=url), Document(url, headline or title, text)


def _redirect(address: str, location: str) -> Visit:
    target = redirect_target(location.strip(), address)
    if is_home(target) and not is_home(canonical(address)) and domain(target) == domain(address):
        return Visit(address, reason="redirected to the home page")
    return Visit(address, redirect=target)


def _own_address(address: str, tree: HtmlElement) -> str:
    """The page's canonical link, unless it claims another site's address, or the home page as templates wrongly do."""
    with suppress(FetchError):
        claimed = canonical(tree.xpath("string(//link[@rel='canonical']/@href)").strip(), address)
        if domain(claimed) == domain(address) and not is_home(claimed):
            return claimed
    return canonical(address)
