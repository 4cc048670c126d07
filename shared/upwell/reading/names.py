"""Tells from its name what a field holds, in records of no known platform. Names may be dotted paths."""

import re
from collections.abc import Collection
from functools import lru_cache

from upwell.reading.layouts import plain

# A name in an earlier group wins, and two names from one group are ambiguous. A group may be a pattern.
_TEXTS = (
    "fulltext",
    "text",
    "tweet|tweettext|tweetcontent|posttext|content|body|message|comment|commenttext|caption",
    "(post|tweet|message|comment|review|caption|body|content|text)(fulltext|text|body|content)|"
    "textoriginal|originaltweet|contents|desc|videodescription|hitsentence",
    "textdisplay",
    "post|tweets|statustext|selftext|title|headline",
    "(clean(ed)?|raw|plain|original|note)(text|tweet)|review",
)
_SURE_TEXTS = 5  # The later groups also name the pages and lists that hold posts.
_WHEN = "(post|tweet|comment|message|status|review)?(date|time|timestamp|datetime)?"
_WHEN += "(created?|creation|publish(ed)?|publication|pub|posted|sent|taken|tweetat|date|time|timestamp)(at|on)?"
_WHEN += "(date|time|timestamp|datetime|ts)?"
_UNIVERSAL = "(utc|gmt|iso|unix|epoch|ms|parsed)"
_TIMES = (
    "createdat",
    "date|time|datetime|timestamp|ts|@timestamp|timestampms|posted|postedat|sentat|published|publishedat|publishdate|"
    "created|createdutc|createdtime|createddate|datecreated|creationdate|tweetcreated|tweetcreatedat|"
    "(tweet|post)(time|date)",
    "day",
    "postcreated|createtime|takenat|originserverts",
    rf"{_UNIVERSAL}{_WHEN}|{_WHEN}\(?{_UNIVERSAL}\)?",
    _WHEN,
    f"local{_WHEN}|{_WHEN}local",
)
# The names of each of these fields mean the same, so the first with a value serves.
_ALIKE = {
    "id": ("tweetid", "statusid", "idstr", "id", "commentid", "messageid", "postid"),
    "lang": ("lang", "language", "tweetlanguage"),
    "url": ("statusurl", "tweeturl", "posturl", "permalink", "url", "link"),
    "zone": ("timezone", "tz", "utcoffset"),
    "chat": ("chatid", "channelid", "peerid", "chat", "channel"),  # Chats number their messages apart.
}
_ROLE = (
    "author|user|sender|from|commenter|poster|creator|owner|account|profile|influencer|reviewer|(?:posted|created)?by"
)
_AUTHOR = re.compile(
    f"(?:tweet|post|comment|message|external)?(?P<role>(?:{_ROLE})*?)"
    "(?:(?P<handle>username|screenname|handle|uniqueid|login|acct|shortname)"
    "|(?P<name>name|displayname|nickname|fullname)|(?P<id>id|idstr|pk))?"
)
_BARE_AUTHORS = {"author": 0, "pubkey": 4, "did": 4, "uid": 4, "name": 6}  # With their ranks.
# What is inside these is about someone or something else than the post.
_PEOPLE = "reply|replied|retweet(ed)?|reblog|quoted?|parent|root|referenced?|original|mention(ed)?|tagged|to|recipient"
_THINGS = "music|video|media|image|photo|attachment|place|location|card|link|preview|embed|poll|entities|channel|guild"
_OTHERS = re.compile(
    f"{_PEOPLE}|{_THINGS}|thread|community|subreddit|streamer|includes|edit|translation|stats|statistics|metrics|counts"
)
_NO_LISTS = re.compile(f"({_ROLE}|{_THINGS}|member|contact|session|hashtag|mention|url|emote|error|reaction)s?")


def words(name: str) -> list[str]:
    """A name's words, in lower case.

    >>> words("authorMeta.nick_name")
    ['author', 'meta', 'nick', 'name']
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def may_hold_author(key: str) -> bool:
    return not any(map(_OTHERS.fullmatch, words(key)))


@lru_cache(4096)
def is_aside(key: str) -> bool:
    """Whether what is under a key, such as `user` or `quoted_status`, has a text and a time that are not the post's."""
    return not may_hold_author(key) or any(re.fullmatch(_ROLE, word) for word in words(key))


@lru_cache(4096)
def may_list_posts(key: str) -> bool:
    return key == "videos" or not _NO_LISTS.fullmatch(plain(key))


@lru_cache(1 << 14)
def meanings(name: str) -> dict[str, tuple[int, tuple[str, ...]]]:
    """The fields that a name may stand for, each with its rank, lowest first, and the keys that lead to it."""
    # Apify's tables join keys with a slash, and MongoDB puts a time under `$date`.
    *keys, last = re.split("[./]", re.sub(r"\.\$date(?:\.\$numberLong)?$", "", name))
    found: dict[str, tuple[int, tuple[str, ...]]] = {}
    if not plain(last):  # Telethon's `peer_id._` names a type.
        return found
    # R writes `created.at` for a column "created at". Where a name also makes sense as a path, the path wins.
    for parents, leaf in (((), plain("".join([*keys, last]))), (tuple(keys), plain(last))):
        if (rank := _author_rank(parents, leaf)) is not None:
            found["author"] = (rank, parents)
        if not any(map(is_aside, parents)):
            for field, groups in (_ALIKE | {"text": _TEXTS, "time": _TIMES}).items():
                if ranks := [rank for rank, group in enumerate(groups) if re.fullmatch(group, leaf)]:
                    found[field] = (ranks[0], parents)
    return found


def _author_rank(parents: tuple[str, ...], leaf: str) -> int | None:
    """A handle is best. An id comes before `user.name`, which is often a name that many people have."""
    if not parents and leaf in _BARE_AUTHORS:
        return _BARE_AUTHORS[leaf]
    if not (parts := _AUTHOR.fullmatch(leaf)) or not all(map(may_hold_author, parents)):
        return None
    of_person = parts["role"] or any(re.fullmatch(_ROLE, word) for key in parents[-1:] for word in words(key))
    if not of_person and parts["handle"] not in ("username", "screenname", "handle"):
        return None
    kind = next((kind for kind in ("handle", "name", "id", "role") if parts[kind]), None)
    if kind == "name" and parents[-1:] in (("author",), ("user",)):
        return 5
    return {"handle": 1, "role": 2, "name": 3, "id": 4, None: None}[kind]


def best(field: str, names: Collection[str], near: tuple[str, ...] = ()) -> list[str]:
    """The names that tie for the text or the time. The best time is the one `near` the keys of the text."""

    def score(name: str) -> tuple[bool, bool, int, int]:
        rank, parents = meanings(name)[field]
        if field == "time":
            return False, False, _distance(parents, near), rank
        # `message.body` is as plainly the text as `message` would be. `flair.text` is not.
        is_buried = any("text" not in meanings(key) for key in parents)
        return is_buried, rank >= _SURE_TEXTS, len(parents), rank

    scores = {name: score(name) for name in names if field in meanings(name)}
    least = min(scores.values(), default=None)
    return sorted(name for name in scores if scores[name] == least)


def is_sure_text(name: str) -> bool:
    return meanings(name)["text"][0] < _SURE_TEXTS


def alike(field: str, names: Collection[str], homes: Collection[tuple[str, ...]]) -> list[str]:
    """The names for another field, best first. But for the author's, they lie on the way to one of the `homes`."""
    found = [(*meanings(name)[field], name) for name in names if field in meanings(name)]
    if field == "author":
        return [name for _, _, name in sorted(found, key=lambda each: (each[0], len(each[1]), each[2]))]
    on_the_way = [
        (len(keys), rank, name) for rank, keys, name in found if any(keys == home[: len(keys)] for home in homes)
    ]
    return [name for _, _, name in sorted(on_the_way, key=lambda each: (-each[0], *each[1:]))]


def _distance(keys: tuple[str, ...], others: tuple[str, ...]) -> int:
    shared = next((at for at, pair in enumerate(zip(keys, others, strict=False)) if pair[0] != pair[1]), None)
    return len(keys) + len(others) - 2 * (min(len(keys), len(others)) if shared is None else shared)
