"""The utterances of a ConvoKit corpus. Those from Reddit get the ids that they have in a dump."""

from peerpulse.sources.platforms import reddit
from peerpulse.sources.platforms.post import Context, Platform, Post, Record, dig, own_id, unescaped


def _matches(record: Record) -> bool:
    return (
        "text" in record
        and ("reply-to" in record or ("reply_to" in record and "meta" in record))
        and ("conversation_id" in record or "root" in record)
    )


def _read(utterance: Record, context: Context) -> list[Post]:
    thread = utterance.get("conversation_id", utterance.get("root"))
    subreddit = dig(utterance, "meta", "subreddit")

    def named(value: object) -> str | None:
        if value is None:
            return None
        return own_id(("reddit:t3_" if value == thread else "reddit:t1_") if subreddit else "convokit:", str(value))

    text, speaker = utterance["text"], utterance.get("speaker", utterance.get("user"))
    post = Post(
        named(utterance["id"]),
        unescaped(text) if subreddit and text else text,
        dig(speaker, "id") or speaker,
        utterance.get("timestamp"),
        thread_id=named(thread),
        parent_id=named(utterance.get("reply-to", utterance.get("reply_to"))),
        title=dig(context.threads, str(thread), "title") if utterance["id"] == thread else None,
        platform="Reddit" if subreddit else None,
        community=reddit.community(subreddit),
        score=dig(utterance, "meta", "score"),
    )
    return [post]


PLATFORM = Platform("ConvoKit", _matches, _read)
