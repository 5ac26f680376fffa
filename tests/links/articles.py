"""Synthetic news pages."""

from loopback import Reply


def html(subject, head="", sentences=6):
    body = "".join(
        f"<p>Part {n} of the trial of {subject} followed patients for a year, and found fewer night-time lows.</p>"
        for n in range(sentences)
    )
    return (
        f"<!doctype html><html><head><title>On {subject}</title>{head}</head><body>"
        f"<nav><a href='/'>Home</a><a href='/s'>Sport</a></nav><article>{body}</article>"
        "<footer>All rights reserved</footer></body></html>"
    )


def article(subject, head=""):
    return Reply(html(subject, head))


def outcomes(study):
    return {link: reason or url for link, url, reason in study.table("link_outcomes")["link", "url", "reason"].rows()}
