"""A page's bytes as text."""

from w3lib.encoding import html_to_unicode


def decode_page(content: bytes, content_type: str | None = None) -> str:
    """As a browser would, except that valid UTF-8 is UTF-8: scrapers recode pages and leave the old `<meta>` in."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return html_to_unicode(content_type, content, default_encoding="cp1252")[1]
