"""Synthetic threads, written in each engine's markup and in layouts that belong to none."""

from datetime import UTC, datetime
from typing import NamedTuple

URL = "https://forum.example.org/threads/first-week.4021/"


class Said(NamedTuple):
    author: str
    time: datetime
    text: str


THREAD = [
    Said(name, datetime(2021, 3, 14 + day, 9 + day, 5, tzinfo=UTC), text)
    for day, (name, text) in enumerate(
        [
            ("quill", "I started on the new tablets last week and have been queasy every morning. Does that settle?"),
            ("marlow", "It took about a fortnight for me. Taking them with breakfast made all the difference."),
            ("Tansy B", "Same here."),
            ("quill", "Thank you both, I will try them with porridge and report back after the weekend."),
            ("orrin77", "Ask about the slow release kind if it goes on, because my pharmacist swapped mine at once."),
        ]
    )
]

SIGN = "Type 2 and proud, walking my way back to health"
ISO, PLAIN = "{time:%Y-%m-%dT%H:%M:%S}+00:00", "{time:%b %d, %Y %I:%M %p}"
TIME = f'<time datetime="{ISO}">a while back</time>'
WHO = '<a href="/members/{n}/">{author}</a>'
JOINED = "<dl><dt>Joined:</dt><dd>Jan 02, 2015 10:00 AM</dd><dt>Posts:</dt><dd>{n}</dd></dl>"

ENGINES = {
    "XenForo 2": f'<article class="message" id="js-post-{{n}}"><h4 class="message-name">{WHO}</h4>{JOINED}<ul '
    f'class="message-attribution-main"><li>{TIME}</li></ul><article class="message-body js-selectToQuote"><div '
    f'class="bbWrapper">{{text}}</div></article><aside class="message-signature">{SIGN}</aside></article>',
    "XenForo 1": '<li class="message" id="post-{n}"><h3 class="userText"><a class="username" href="/members/a.{n}/">'
    f'{{author}}</a></h3>{JOINED}<blockquote class="messageText">{{text}}</blockquote><div class="signature">{SIGN}'
    f'</div><a class="datePermalink"><span class="DateTime" title="{PLAIN}">{{time:%b %d, %Y}}</span></a></li>',
    "phpBB 3": f'<div class="post bg2" id="p{{n}}">{JOINED}<div class="postbody"><p class="author">by <strong>{WHO}'
    f'</strong> » {PLAIN}</p><div class="content">{{text}}</div><div class="signature">{SIGN}</div></div></div>',
    "phpBB 2": '<table class="forumline"><tr><td class="row1"><span class="name"><a name="{n}"></a><b>{author}</b>'
    '</span><br><span class="postdetails">Joined: 02 Jan 2015</span></td><td class="row1"><table><tr><td><span class='
    f'"postdetails">Posted: {PLAIN}</span></td></tr><tr><td colspan="2"><span class="postbody">{{text}}</span><span '
    f'class="postbody"><br>_________________<br>{SIGN}</span></td></tr></table></td></tr></table>',
    "vBulletin 3": f'<table id="post{{n}}"><tr><td class="thead">{PLAIN}</td></tr><tr><td><a class="bigusername">'
    f'{{author}}</a>{JOINED}</td><td><div id="post_message_{{n}}">{{text}}</div><div>__________________<br>{SIGN}</div>'
    "</td></tr></table>",
    "vBulletin 4": '<li class="postcontainer" id="post_{n}"><span class="postdate"><span class="date">{time:%m-%d-%Y}, '
    '<span class="time">{time:%I:%M %p}</span></span></span><a class="username" href="member.php?{n}">{author}</a><div '
    'id="post_message_{n}"><blockquote class="postcontent">{text}</blockquote></div></li>',
    "vBulletin 5": f'<li class="b-post js-post" data-node-id="{{n}}"><div class="author"><strong>{WHO}</strong></div>'
    f'<div class="b-post__timestamp">{TIME}</div><div class="js-post__content-text">{{text}}</div></li>',
    "Vanilla": '<li class="Item ItemComment" id="Comment_{n}"><span class="Author"><a class="Username">{author}</a>'
    f'</span><span class="DateCreated">{TIME}</span><div class="Message userContent">{{text}}</div></li>',
    "Invision": f'<article class="ipsComment" id="elComment_{{n}}"><aside><h3 class="cAuthorPane_author">{WHO}</h3>'
    f'</aside><div class="ipsComment_meta">{TIME}</div><div data-role="commentContent">{{text}}</div></article>',
    "Invision 3": '<div class="post_block" id="post_id_{n}"><span class="author">{author}</span><div class="post_body">'
    f'<abbr class="published" title="{ISO}">Posted</abbr><div class="post">{{text}}</div></div></div>',
    "Discourse": '<div class="topic-body crawler-post"><span class="creator"><a href="/u/x"><span itemprop="name">'
    f'{{author}}</span></a></span><time class="post-time" datetime="{ISO}"></time><div class="post">{{text}}'
    "</div></div>",
    "Discourse app": f'<div class="topic-post"><article data-post-id="{{n}}"><div class="names">{WHO}</div><a class='
    f'"post-date"><span data-time="{ISO}">3d</span></a><div class="cooked">{{text}}</div></article></div>',
    "MyBB": f'<div class="post" id="post_{{n}}"><div class="author_information"><span class="largetext">{WHO}</span>'
    f'</div><span class="post_date">{PLAIN} <span class="post_edit">(This post was last modified: Apr 01, 2021 '
    '10:00 AM by admin.)</span></span><div class="post_body">{text}</div></div>',
    "SMF": f'<div class="post_wrapper"><div class="poster"><h4>{WHO}</h4></div><div class="smalltext">« <strong>Reply '
    f'on:</strong> {PLAIN} »</div><div class="post"><div class="inner" id="msg_{{n}}">{{text}}</div></div></div>',
    "WoltLab": '<article class="wbbPost message" data-post-id="{n}"><a class="username">{author}</a><a class='
    f'"messagePublicationTime">{TIME}</a><div class="messageText">{{text}}</div></article>',
    "bbPress": f'<li class="bbp-body"><div class="bbp-reply-header" id="post-{{n}}"><span class="bbp-reply-post-date">'
    f'{PLAIN}</span></div><div class="type-reply"><span class="bbp-author-name">{{author}}</span><div class='
    '"bbp-reply-content"><p>{text}</p></div></div></li>',
    "Khoros": '<div class="lia-quilt-forum-message"><a class="lia-user-name-link">{author}</a><div class='
    '"lia-message-post-date"><span class="DateTime"><span>\u200e{time:%m-%d-%Y}</span><span>{time:%I:%M %p}</span>'
    '</span></div><div class="lia-message-body-content">{text}</div></div>',
    "Drupal": f'<article class="comment" id="comment-{{n}}"><span class="username">{{author}}</span> on {PLAIN}<div '
    'class="field--name-comment-body"><p>{text}</p></div></article>',
    "NodeBB": '<li component="post" data-pid="{n}"><a itemprop="author" href="/user/x">{author}</a><span class='
    f'"timeago" title="{ISO}"></span><div component="post/content">{{text}}</div></li>',
    "Flarum": '<article class="CommentPost"><div class="PostUser"><span class="username">{author}</span></div><div '
    f'class="PostMeta">{TIME}</div><div class="Post-body"><p>{{text}}</p></div></article>',
    "FluxBB": f'<div class="blockpost" id="p{{n}}"><h2>{PLAIN}</h2><div class="postleft"><dl><dt>{WHO}</dt></dl></div>'
    '<div class="postmsg"><p>{text}</p></div></div>',
    "wpForo": f'<div class="post-wrap" id="post-{{n}}"><div class="author-name">{WHO}</div><div class='
    f'"wpforo-post-content"><p>{{text}}</p></div><div>Posted : {PLAIN}</div></div>',
}

LAYOUTS = {
    "cards": f'<div class="x1"><div class="x2">{WHO}<span>{PLAIN}</span></div><div class="x3"><p>{{text}}</p></div>'
    "<div><button>Like</button><a href='/r'>Reply</a></div></div>",
    "no classes": f"<div><div><b>{{author}}</b><i>{PLAIN}</i></div><div>{{text}}</div></div>",
    "byline in the row above": f"<tr><td>{WHO} {PLAIN}</td></tr><tr><td>{{text}}</td></tr>",
    "byline below": f'<div class="words">{{text}}</div><div class="foot">by {WHO} on {PLAIN}</div>',
    "definition list": f"<dt>{WHO}, {PLAIN}</dt><dd>{{text}}</dd>",
    "text loose in the frame": f'<div class="item"><div class="top">{WHO} {PLAIN}</div>{{text}}'
    '<p><a href="/r">Reply</a></div>',
    "text after a line break": f"<tr><td><b>{{author}}</b> on {PLAIN}<br>{{text}}</td></tr>",
    "rules between posts": f"<b>{{author}}</b> - {PLAIN}<br>{{text}}<hr>",
    "headings and paragraphs": f"<h4>{WHO} {PLAIN}</h4><p>{{text}}</p>",
    "labelled fields": f"<div><p>Posted by: {{author}}</p><p>Date: {PLAIN}</p><div>{{text}}</div></div>",
    "nested replies": f'<ul><li class="c"><div class="m">{WHO} {TIME}</div><div class="t">{{text}}</div>',
    "never closed": f'<div class="c"><a name="{{n}}"><div class="m">{WHO} {TIME}</div><div class="t">{{text}}</div>',
    "edited first": f'<div class="c"><div>Last edited on Apr 01, 2021 10:00 AM</div><div class="t">{{text}}</div><div>'
    f"{WHO} {PLAIN}</div></div>",
    "with signatures": f'<div class="c has-signature"><div>{WHO}{JOINED}{PLAIN}</div><div class="w"><div class="t">'
    f'{{text}}</div><div class="sig">{SIGN} {{n}}</div></div></div>',
}

SIDEBAR = "".join(
    f'<li><a href="/threads/{n}/">Another question about {what}</a><p>Has anyone else had trouble with {what} after '
    f'changing their dose, and what did the clinic say?</p><a href="/members/{n}/">sam{n}</a> Feb 0{n}, 2021</li>'
    for n, what in enumerate(["sleep", "cramp", "thirst", "headaches", "rashes", "appetite", "mood"], 1)
)


def posts(template, thread=THREAD, first=9001):
    html = "\n".join(template.format(n=n, **said._asdict()) for n, said in enumerate(thread, first))
    return f"<table>{html}</table>" if template.startswith("<tr") else html


def page(content, url=URL, head="", lang="en", foot=""):
    canonical = f'<link rel="canonical" href="{url}">' if url else ""
    return (
        f'<!DOCTYPE html><html lang="{lang}"><head><title>First week | Example Forum</title>{canonical}{head}</head>'
        '<body><nav><a href="/">Home</a><a href="/login">Log in</a></nav><div class="page with-sidebar"><main>'
        f"<h1>First week</h1><div>{content}</div></main><div><ul>{SIDEBAR}</ul></div></div>"
        f"<footer>Nothing here is medical advice. Always talk to your own doctor. {foot}</footer></body></html>"
    )


def with_second(text, template=ENGINES["phpBB 3"]):
    return page(posts(template, [THREAD[0], THREAD[1]._replace(text=text), *THREAD[2:]]))
