"""Pages that arrive as a success and are only a notice: an error, a consent wall, a domain for sale."""

import re

NO_TEXT = "no main text"
_FEWEST_CHARACTERS = 150
# An article may be about cookies or error pages, but it is longer than a notice and does not open with one.
_LONGEST_NOTICE, _OPENING = 2_500, 300


def _either(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_NOTICES = {
    "parked domain": _either(
        r"\b(?:this|the) (?:web ?site|domain)(?: name)?(?: \S+\.\w+)? (?:is|may be|might be) (?:for sale|parked)",
        r"\b\w\S{0,60}\.[a-z]{2,10} (?:is|may be) (?:for sale|parked)",
        r"\b(?:buy|purchase|get|inquire about) this domain",
        r"\bdomain(?: name| registration)? (?:has expired|for sale)",
        r"\baccount has been suspended|^welcome to nginx|^apache2? .{0,20}default page",
    ),
    "consent page": _either(
        r"^before you continue",
        r"\bwe (?:and our (?:\d+ )?partners )?(?:use|store|and our partners).{0,60}\bcookies",
        r"\b(?:site|website) uses cookies|\bwe value your privacy|^(?:cookie consent|your privacy choices)",
        r"\b(?:accept|reject) all cookies|\bwir (?:verwenden|nutzen) cookies|\bnous utilisons des cookies",
    ),
    "login or robot check": _either(
        r"^(?:just a moment|attention required|access denied|log ?in|sign ?in)\W*(?:$|[|–-])",
        r"\b(?:verify|verifying|confirm) (?:that )?you(?: are|['’]re) (?:a )?(?:human|not a robot)|\bare you a robot",
        r"\bchecking your browser|\b(?:please|you need to) (?:enable|turn on) (?:javascript|js|cookies)",
        r"^(?:please |you must |you need to )?(?:log ?in|sign ?in|subscribe) to (?:continue|read|view|see)",
    ),
    "error page": _either(
        r"^(?:error |http )?(?:40[34]|410|50[0-4])\W*(?:$|[|–-]|error|not found|forbidden|page)",
        r"^(?:error|not found|forbidden|service unavailable|internal server error|bad gateway)\W*(?:$|[|–-])",
        r"\b(?:page|article|file|content|story|video) not found",
        r"\b(?:page|article|content|story|video|url)(?: you.{0,35}?)? (?:(?:could|can) ?(?:not|n?['’]t) be found"
        r"|(?:does ?(?:not|n['’]t)|no longer) exists?|is (?:no longer |not |un)available|was not found"
        r"|has been (?:removed|deleted))",
        r"\b(?:could|can) ?(?:not|n?['’]t) (?:seem to )?find (?:that|the|this) page",
        r"\b(?:not |un)available in (?:your (?:country|region)|most european countries)",
    ),
}


def notice(title: str, text: str) -> str | None:
    """Why this is no document, if it is none."""
    if len(text) <= _LONGEST_NOTICE:
        for reason, pattern in _NOTICES.items():
            if pattern.search(title[:_OPENING]) or pattern.search(text[:_OPENING]):
                return reason
    return NO_TEXT if len(text) < _FEWEST_CHARACTERS else None
