"""Finding which column plays which role, by name first and by content where names say nothing."""

import re
from collections.abc import Iterable
from functools import lru_cache

import polars as pl

from peerpulse.sources.ids import DAMAGED
from peerpulse.sources.source import Source
from peerpulse.sources.table import is_unnamed
from peerpulse.sources.times import CLOCK_ONLY, looks_like_time

# Best first, spelt as `_key` spells them.
_NAMES = {
    "text": """fulltext text body selftext content rawcontent posttext postbody postcontent commenttext commentbody
        messagetext messagebody tweettext bodytext textoriginal reviewtext recordtext message comment tweet post review
        reply sentence utterance caption question answer response comments feedback raw""",
    "title": "title posttitle postsubject subject headline",
    "time": """createdutc createdat created createdtime createddate createdon datecreated creationdate creationtime
        createtime postedat posted postedon postdate posttime dateposted posteddate commentdate publishedat published
        publisheddate pubdate recordcreatedat timestamp datetime date time timestamputc dateutc timeutc sentat""",
    "id": "idstr id commentid replyid messageid tweetid statusid postid reviewid responseid docid uuid guid uri",
    "author": """author authorname authorusername authorhandle username screenname userscreenname userusername user
        handle poster postedby postauthor commentauthor member membername nickname speaker sender createdby accountacct
        authorid useridstr userid memberid posterid accountid""",
    "thread": "threadid conversationid topicid discussionid submissionid linkid rootid thread conversation postid",
    "parent": """parentid parent parentpostid parentcommentid inreplytostatusidstr inreplytostatusid inreplytotweetid
        inreplytoid inreplyto replytoid replyto""",
    "repost": "isrepost isretweet isreblog",
}
# Not roles: these columns keep their names, and only the import filters look for them.
_FILTERED = {
    "community": "community subreddit forum forumname subforum board channel group",
    "language": "language lang languagecode",
}
NAMES = {role: names.split() for role, names in (_NAMES | _FILTERED).items()}
_KNOWN = {name for role in _NAMES for name in NAMES[role]}
_TEXTS = {*NAMES["text"], *NAMES["title"]}
_BODIES = {"fulltext", "text", "body", "selftext", "content"}

_PERSON = re.compile(
    r"author|user|member|account|acct|poster|speaker|sender|recipient|owner|creator|commenter|reviewer|respondent"
    r"|participant|patient|person|moderator|editor|follower|friend|mention|profile|actor|contact|customer"
)
_IDENTIFYING = re.compile(
    r"(user|screen|nick|display|first|last|full|real|given|family|middle|sur|fore|maiden|login) ?names?|e ?mail"
    r"|phone|\b(handles?|tel|mobile|fax|avatar|login|nick|alias|did|uid|ip|acct|mail|signature)\b|\bby( (id|name))?$"
    r"|^(names?|from|to)( (id|name))?$"
)
_IDENTIFIER = set("id ids str name names fullname url uri link href page image photo picture number no slug".split())  # noqa: SIM905
_NOT_POSTING = {"edited", "edit", "updated", "modified", "last", "retrieved", "scraped", "joined", "join", "birth"}
_NOT_POSTING |= {"registered", "deleted", "died", "death", "exported", "collected", "dob"}
_NOT_OWN = {"bio", "description", "signature", "quoted", "quote", "parent", "thread", "topic"}


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return "".join(_words(name))


def is_account_column(name: str) -> bool:
    """Whether a column's name suggests an account, a person's name, an e-mail address, a phone or a profile link.

    `user.name` and `in_reply_to_user_id` do; `user.followers_count` and `drug_name` do not.
    """
    words = [word for word in _words(name) if not word.isdigit()]
    if not words or words[-1] == "count" or (len(words) > 1 and words[0] in ("is", "has")):
        return False
    if _IDENTIFYING.search(" ".join(words)):
        return True
    if words[-1] in _IDENTIFIER:
        return any(map(_PERSON.match, words))
    return bool(re.fullmatch(rf"({_PERSON.pattern})(s|ids?|name|url|link)?", words[-1]))


def role_key(names: Iterable[str], role: str) -> str | None:
    """The name that suits a role best, to judge by names alone."""
    ranks = NAMES[role]
    return min((name for name in names if _key(name) in ranks), key=lambda name: ranks.index(_key(name)), default=None)


def role_names(names: Iterable[str], source: Source) -> int:
    """How many of these could be the name of a column that has a role."""
    given = {_key(name) for name in source.options.named_columns().values()} - {""}
    return sum(key in _KNOWN or key in given for key in {_key(name) for name in names if len(name) < 300})


def names_text(names: Iterable[str], source: Source) -> bool:
    """Whether one of these is the text column, to judge by name alone."""
    wanted = {_key(source.options.text)} if source.options.text else _TEXTS
    return any(_key(name) in wanted for name in names)


def find_columns(sample: pl.DataFrame, source: Source) -> dict[str, list[str]]:
    """Each role's columns. Only text (alternatives) and time (a date, then a clock time) can have more than one."""
    found = {role: _given(sample, source, role, name) for role, name in source.options.named_columns().items()}

    def free() -> list[str]:
        taken = {name for names in found.values() for name in names}
        return [name for name in sample.columns if name not in taken]

    def named(role: str) -> list[str]:
        ranks = NAMES[role]
        names = sorted((name for name in free() if _key(name) in ranks), key=lambda name: ranks.index(_key(name)))
        return sorted(names, key=lambda name: not sample[name].count())

    if "text" not in found:
        found["text"] = _texts(sample, named("text")) or _prose(sample, [n for n in free() if n not in named("title")])
    if not found["text"]:
        found["text"] = found.pop("title", []) or [n for n in named("title") if _has_words(sample[n])][:1]
    if not found["text"]:
        raise source.no_posts(f"no text column found among {_listed(sample)}. Name it with --text-column.")
    texts = sample.select(pl.coalesce(found["text"])).to_series()

    if "title" not in found:
        found["title"] = [name for name in named("title") if _is_own_title(sample[name], texts)][:1]
    if "time" not in found:
        found["time"] = _time(sample, named("time"), free())
    if "id" not in found:
        numbers = [name for name in free() if is_unnamed(name) and _share(sample[name], r"^\d{7,}$") > 0.9]
        found["id"] = [name for name in named("id") + numbers if _is_unique(sample[name], texts)][:1]
    for role in ("author", "thread", "parent", "repost"):
        found.setdefault(role, named(role)[:1])
    return {role: names for role, names in found.items() if names}


def _given(sample: pl.DataFrame, source: Source, role: str, name: str) -> list[str]:
    if not name:
        return []
    matches = [name] if name in sample.columns else [other for other in sample.columns if _key(other) == _key(name)]
    if not matches:
        raise source.error(f"--{role}-column {name!r} is not a column. The columns are {_listed(sample)}.")
    return matches[:1]


def _listed(sample: pl.DataFrame) -> str:
    more = f" and {sample.width - 30} more" if sample.width > 30 else ""
    return ", ".join(repr(name[:40]) for name in sample.columns[:30]) + more


def _mean(values: pl.Series) -> float:
    return float(values.sum()) / max(values.count(), 1)


def _share(values: pl.Series, pattern: str) -> float:
    return _mean(values.str.contains(pattern))


def _has_words(values: pl.Series) -> bool:
    return _share(values, r"[^\d\s.,:+-]") > 0.5


def _word_count(values: pl.Series) -> float:
    return _mean(values.head(200).str.slice(0, 500).str.count_matches(r"\S+"))


def _texts(sample: pl.DataFrame, names: list[str]) -> list[str]:
    """The best-named column, and any that is filled only where it is not, as `selftext` is beside `body`."""
    names = [name for name in names if _has_words(sample[name]) or _key(name) in _BODIES]
    if len(names) < 2:
        return names
    lengths = {name: _word_count(sample[name]) for name in names}
    first = next((name for name in names if lengths[name] >= min(2, max(lengths.values()))), names[0])
    filled = sample[first].is_not_null()
    return [first, *(n for n in names if n != first and _key(n) in _BODIES and not sample[n].filter(filled).count())]


def _prose(sample: pl.DataFrame, names: list[str]) -> list[str]:
    """The one column that plainly holds running text. Two that are alike are for the user to choose between."""
    names = [name for name in names if not is_account_column(name) and not _NOT_OWN.intersection(_words(name)[:-1])]
    names = [name for name in names if _words(name)[-1:] != ("id",)]
    names = [name for name in names if _has_words(sample[name]) and _share(sample[name], r'^(\[[\[{"]|\{")') < 0.5]
    # A survey's question is long too, but it is the same in many rows.
    lengths = {name: _word_count(sample[name]) for name in names if not looks_like_time(sample[name])}
    ranked = sorted(((length * sample[name].n_unique(), name) for name, length in lengths.items()), reverse=True)
    if not ranked or (len(ranked) > 1 and ranked[0][0] < 2 * ranked[1][0]):
        return []
    name = ranked[0][1]
    return [name] if lengths[name] >= 4 or is_unnamed(name) or sample.width == 1 else []


def _is_unique(values: pl.Series, texts: pl.Series) -> bool:
    """Whether different posts have different values. A few may not: a post can be exported again after an edit."""
    pairs = pl.DataFrame({"value": values, "text": texts}).drop_nulls()
    pairs = pairs.filter(~pl.col("value").str.contains(DAMAGED)).unique()
    return pairs["value"].n_unique() >= 0.9 * pairs.height


def _is_own_title(titles: pl.Series, texts: pl.Series) -> bool:
    """False for a thread's title that is repeated on its replies, and for a `subject` that is a name or a label."""
    if _key(titles.name) == "subject" and _word_count(titles) < 2.5:
        return False
    # Where only opening posts have a title, many threads may share one, such as "Help".
    return 2 * titles.null_count() > len(titles) or _is_unique(
        titles.set(titles.str.contains("(?i)^re:").fill_null(False), None), texts
    )


def _time(sample: pl.DataFrame, named: list[str], free: list[str]) -> list[str]:
    clocks = [name for name in named if _share(sample[name], CLOCK_ONLY) > 0.9]
    dates = [name for name in named if name not in clocks]
    if len(dates) > 1:
        dates.sort(key=lambda name: not looks_like_time(sample[name], numbers=True))
    if not dates:
        for name in free:
            words = set(_words(name))
            if "." in name or words & _NOT_POSTING or any(map(_PERSON.match, words)):
                continue
            hinted = bool(words & {"date", "time", "timestamp", "created", "posted", "utc"})
            if looks_like_time(sample[name], numbers=hinted):
                dates.append(name)
                break
    return dates[:1] + clocks[:1] if dates and _share(sample[dates[0]], r":|^\d{9}") < 0.5 else dates[:1]
