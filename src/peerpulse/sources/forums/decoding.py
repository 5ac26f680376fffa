"""A page's bytes as text."""

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom


def decode_page(content: bytes, content_type: str | None = None) -> str:
    """As a browser would, except that valid UTF-8 is UTF-8: scrapers recode pages and leave the old `<meta>` in."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        marked, mark = read_bom(content)
        declared = marked or http_content_type_encoding(content_type) or html_body_declared_encoding(content)
    try:
        return content.removeprefix(mark or b"").decode(declared or "cp1252", errors="replace")
    except (LookupError, UnicodeError):  # a codec such as base64, which is no text encoding
        return content.decode("cp1252", errors="replace")
