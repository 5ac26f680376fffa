"""Synthetic records in each platform's shape. Every account's name has "quill" or "marlow" in it."""

import csv
import io
import json

WHEN, X_WHEN = "2024-03-04T10:20:30.000Z", "Mon Mar 04 10:20:30 +0000 2024"
FIRST, SECOND = "1294030472427835393", "1294030472427835395"
QUILL_DID, MARLOW_DID = "did:plc:quill" + "a" * 19, "did:plc:marlow" + "b" * 18


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def v1(id=FIRST, text="Day one on insulin", author="quill", **more):
    user = {"screen_name": author, "name": f"Dr {author.title()}", "id_str": "7"}
    fields = {"id": float(id), "id_str": id, "full_text": text, "created_at": X_WHEN, "entities": {}, "lang": "en"}
    return fields | {"user": user} | more


def v2(id=FIRST, text="Day one on insulin", author="7", **more):
    return {"id": id, "text": text, "author_id": author, "created_at": WHEN, "edit_history_tweet_ids": [id]} | more


def v2_page(*posts, included=()):
    users = [{"id": "7", "username": "quill", "name": "Dr Quill"}, {"id": "8", "username": "marlow", "name": "Marlow"}]
    return {"data": list(posts), "includes": {"users": users, "tweets": list(included)}, "meta": {"result_count": 1}}


def web(tweet, **more):
    core = {"user_results": {"result": {"core": tweet["user"], "legacy": {}}}}
    return {"rest_id": tweet["id_str"], "core": core, "legacy": {k: v for k, v in tweet.items() if k != "user"}} | more


def twarc(*rows):
    names = ["id", "text", "created_at", "author.username", "author.name", "public_metrics.like_count"]
    names += [
        "referenced_tweets.replied_to.id",
        "referenced_tweets.retweeted.id",
        "retweeted_username",
        "entities.urls",
    ]
    writer = csv.DictWriter(file := io.StringIO(), names, lineterminator="\n")
    writer.writeheader()
    writer.writerows({"created_at": WHEN, "author.username": "quill", "author.name": "Dr Quill"} | row for row in rows)
    return file.getvalue()


def submission(id="abc", text="Day one on insulin", **more):
    fields = {"id": id, "title": "News", "selftext": text, "author": "quill", "author_fullname": "t2_quill"}
    return fields | {"subreddit": "diabetes", "created_utc": 1709547630} | more


def comment(id="def", text="Good luck u/quill", parent="t3_abc", **more):
    fields = {"id": id, "body": text, "author": "marlow", "link_id": "t3_abc", "parent_id": parent}
    return fields | {"subreddit": "diabetes", "created_utc": 1709547630} | more


def listing(kind, *things):
    return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": thing} for thing in things]}}


def at(did, key):
    return f"at://{did}/app.bsky.feed.post/{key}"


def sky(key="3ka", text="Day one on insulin", handle="quill.bsky.social", did=QUILL_DID, **record):
    author = {"did": did, "handle": handle, "displayName": handle.title()}
    record = {"text": text, "createdAt": WHEN, "langs": ["en"]} | record
    return {"uri": at(did, key), "author": author, "record": record, "indexedAt": "2024-03-04T10:20:31Z"}


def facet(text, shown, **feature):
    start = text.encode().index(shown.encode())
    return {"index": {"byteStart": start, "byteEnd": start + len(shown.encode())}, "features": [feature]}


def event(view, collection="app.bsky.feed.post", operation="create"):
    commit = {"operation": operation, "collection": collection, "rkey": view["uri"][-3:], "record": view["record"]}
    return {"did": view["author"]["did"], "time_us": 1709547631000000, "kind": "commit", "commit": commit}


def status(id="112418369440902630", html="<p>Day one on insulin</p>", name="quill", **more):
    account = {"acct": name, "url": f"https://example.org/@{name}", "display_name": name.title(), "bot": False}
    return {"id": id, "content": html, "account": account, "created_at": WHEN, "visibility": "public"} | more


def activity(id="112418369440902630", html="<p>Day one on insulin</p>", name="quill", **more):
    actor = f"https://example.org/users/{name}"
    note = {"id": f"{actor}/statuses/{id}", "type": "Note", "attributedTo": actor, "content": html, "published": WHEN}
    note |= {"to": ["https://www.w3.org/ns/activitystreams#Public"]} | more
    return {"id": f"{note['id']}/activity", "type": "Create", "actor": actor, "object": note}


def cooked(id=83, html="<p>Day one on insulin</p>", name="quill", position=1, **more):
    fields = {"id": id, "cooked": html, "username": name, "name": f"Dr {name.title()}", "created_at": WHEN}
    return fields | {"topic_id": 5, "post_number": position, "post_type": 1, "user_id": 3} | more


def topic(*posts):
    return {"post_stream": {"posts": list(posts)}, "id": 5, "title": "News", "category_id": 2}


def utterance(id, text, speaker, parent=None, **meta):
    fields = {"id": id, "conversation_id": "abc", "text": text, "speaker": speaker, "reply-to": parent}
    return fields | {"timestamp": 1709547630, "meta": meta}


_X_REPLY = "@quill.Good luck https://x.com/quill"
_V1 = [v1(), v1(SECOND, _X_REPLY, "marlow", in_reply_to_status_id_str=FIRST, in_reply_to_screen_name="quill")]
_SKY_TEXT = "💉 Good luck @quill.bsky.social https://bsky.app/profile/" + QUILL_DID
_SKY_REPLY = {"root": {"uri": at(QUILL_DID, "3ka")}, "parent": {"uri": at(QUILL_DID, "3ka")}}
_SKY_FACETS = [facet(_SKY_TEXT, "@quill.bsky.social", did=QUILL_DID)]
_SKY = [sky(), sky("3kb", _SKY_TEXT, "marlow.example.org", MARLOW_DID, reply=_SKY_REPLY, facets=_SKY_FACETS)]
_TOOT = '<p>Good luck <a class="u-url mention" href="https://example.org/@quill">@<span>quill</span></a></p>'
_COOKED = '<p>Good luck <a class="mention" href="/u/quill">@quill</a></p>'

# In each, Quill posts, and Marlow replies with a mention.
DOCUMENTS = {
    "X API v1.1": {"statuses": _V1, "search_metadata": {"count": 2}},
    "X API v2": v2_page(v2(), v2(SECOND, _X_REPLY, "8", referenced_tweets=[{"type": "replied_to", "id": FIRST}])),
    "X (Zeeschuimer)": [{"source_url": "https://x.com/quill", "data": web(tweet)} for tweet in _V1],
    "Reddit": [listing("t3", submission()), listing("t1", comment(permalink="/user/quill"))],
    "Bluesky API": {"feed": [{"post": _SKY[0]}, {"post": _SKY[1], "reply": {"parent": sky("3zz")}}]},
    "Bluesky Jetstream": [event(view) for view in _SKY],
    "Mastodon": [status(), status("112418369440902631", _TOOT, "marlow", in_reply_to_id="112418369440902630")],
    "Mastodon outbox": {
        "orderedItems": [
            activity(),
            activity("112418369440902631", _TOOT, "marlow", inReplyTo=activity()["object"]["id"]),
        ]
    },
    "Discourse": topic(cooked(), cooked(90, _COOKED, "marlow", 2, reply_to_post_number=1)),
    "ConvoKit": [utterance("abc", "Day one on insulin", "quill"), utterance("d", "Good luck @quill", "marlow", "abc")],
    "JSON threads": [
        {
            "title": "News",
            "body": "Day one on insulin",
            "author": {"name": "quill"},
            "date": WHEN,
            "comments": [{"text": "Good luck @quill", "user": "marlow", "created_at": WHEN}],
        }
    ],
}
FILES = {name: json.dumps(document, indent=1) for name, document in DOCUMENTS.items()}
FILES["twarc-csv"] = twarc(
    {"id": FIRST, "text": "Day one on insulin"},
    {"id": SECOND, "text": _X_REPLY, "author.username": "marlow", "referenced_tweets.replied_to.id": FIRST},
)
