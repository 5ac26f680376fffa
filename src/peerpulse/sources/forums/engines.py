"""Where each forum engine's standard templates put a post. Selectors are CSS; `|` separates choices, best first.

An author or time that a row does not find is looked for in the same way as on a page of unknown layout.
"""

from typing import NamedTuple

from peerpulse.sources.forums.tree import Cut, Element, first, select


class Engine(NamedTuple):
    name: str
    sign: str  # text that all its pages have, which is far quicker to look for than an element
    post: str
    body: str
    author: str = ""
    time: str = ""
    headed: bool = False  # whether the date or the name is in the element before the post's
    replies_only: bool = False  # whether each site gives the opening post a template of its own


ENGINES = (
    Engine(
        "XenForo 2",
        "message-body",
        "article.message, div.message--post",
        ".message-body .bbWrapper | .message-body",
        ".message-name | .message-articleUserInfo .username",
        ".message-attribution-main time | .message-attribution time",
    ),
    Engine(
        "XenForo 1",
        "messageText",
        "li.message, div.message[data-author]",
        ".messageText",
        ".userText .username",
        ".datePermalink .DateTime",
    ),
    Engine(
        "phpBB 3",
        "postbody",
        "div.post",
        ".postbody div.content",
        ".author .username, .author .username-coloured | .postprofile .username | .author strong",
        ".author time",
    ),
    # Quotes cut its text into several spans, so the body is the cell that holds them.
    Engine(
        "phpBB 2",
        "postdetails",
        "tr:has(> td > span.name)",
        "td:has(> span.postbody)",
        "span.name",
    ),
    Engine("phpBB 3 subsilver", "postauthor", "table.tablebg", "div.postbody", ".postauthor"),
    Engine(
        "vBulletin 5",
        "js-post__content-text",
        "li.js-post, li.b-post",
        ".js-post__content-text",
        ".author strong | .author",
        ".b-post__timestamp time",
    ),
    Engine(
        "vBulletin 4",
        "post_message_",
        "li.postcontainer, li.postbitlegacy, li.postbit",
        "[id^=post_message_] .postcontent | [id^=post_message_]",
        ".username",
        ".postdate .date",
    ),
    Engine(
        "vBulletin 3",
        "post_message_",
        "table[id^=post], div[id^=edit]",
        "div[id^=post_message_]",
        ".bigusername | [id^=postmenu_]",
    ),
    Engine(
        "Vanilla",
        "userContent",
        ".ItemDiscussion, .ItemComment",
        ".Message",
        ".Author .Username",
        ".DateCreated time",
    ),
    Engine(
        "Invision",
        "commentContent",
        "article.ipsComment, article.ipsEntry",
        "[data-role=commentContent]",
        "aside .cAuthorPane_author | .cAuthorPane_author | .ipsEntry__username | .ipsComment_author a",
        ".ipsComment_meta time | .ipsEntry__date time",
    ),
    Engine("Invision 3", "post_block", ".post_block", ".post_body .post", ".author", ".published"),
    Engine(
        "Discourse",
        "crawler-post",
        ".crawler-post",
        "div.post",
        ".creator [itemprop=name] | .creator a",
        "time.post-time | [itemprop=datePublished]",
    ),
    Engine("Discourse", "cooked", ".topic-post", ".cooked", ".names .username | .names a", ".post-date [data-time]"),
    Engine("MyBB", "post_body", "div.post, table[id^=post_]", ".post_body", ".author_information .largetext"),
    Engine("SMF", "post_wrapper", ".post_wrapper", ".post .inner", ".poster h4 a[href*=profile] | .poster h4"),
    Engine(
        "WoltLab",
        "wbbPost",
        "article.wbbPost",
        ".messageText",
        ".messageAuthor .username | .username",
        ".messagePublicationTime time, .messagePublicationTime woltlab-core-date-time",
    ),
    Engine(
        "bbPress",
        "bbp-",
        ".bbp-body div.type-topic, .bbp-body div.type-reply, .bbp-body div.hentry",
        ".bbp-reply-content | .bbp-topic-content",
        ".bbp-author-name",
        headed=True,
    ),
    Engine(
        "Khoros",
        "lia-message-body",
        ".lia-quilt-forum-message, .lia-message-view-wrapper",
        ".lia-message-body-content",
        ".lia-user-name-link | .lia-user-name",
        ".lia-message-post-date .DateTime",
    ),
    Engine(
        "Drupal",
        "comment",
        "article.node--type-forum, .node-forum, article.js-comment, div.comment, article.comment, div.forum-post",
        ".field--name-comment-body, .field-name-comment-body, .field--name-body, .field-name-body",
        ".username",
        replies_only=True,
    ),
    Engine("NodeBB", "post/content", "[component=post]", "[component='post/content']", "[itemprop=author]", ".timeago"),
    Engine("Flarum", "Post-body", "article.CommentPost", ".Post-body", ".PostUser .username", ".PostMeta time"),
    Engine("FluxBB", "blockpost", ".blockpost", ".postmsg", ".postleft dt"),
    Engine("wpForo", "wpforo-post", ".post-wrap", ".wpforo-post-content", ".author-name"),
)


def engine_cuts(root: Element, html: str) -> tuple[Engine | None, list[Cut]]:
    """The posts of the engine that finds the most."""
    found = [(engine, _cuts(root, engine)) for engine in ENGINES if engine.sign in html]
    return max(found, key=lambda each: len(each[1]), default=(None, []))


def _cuts(root: Element, engine: Engine) -> list[Cut]:
    cuts: dict[Element, Cut] = {}  # of the frames around one body, the outermost
    for frame in select(root, engine.post):
        if (body := first(frame, engine.body)) is not None and body not in cuts:
            heading = frame.getprevious() if engine.headed else None
            tops = [frame] if heading is None or first(heading, engine.body) is not None else [heading, frame]
            cuts[body] = Cut(tops, body, first(frame, engine.author), first(frame, engine.time))
    return list(cuts.values())
