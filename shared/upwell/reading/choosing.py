"""Decides from a record's names which of them hold a post: by platform, by the usual names, or by flags."""

from collections.abc import Collection
from functools import lru_cache

import polars as pl

from upwell.reading.layouts import Ambiguous, Fields, Layout, NoLayout, bind, first_of, locate, plain
from upwell.reading.platforms import PLATFORMS, Platform, undeleted, whole_id
from upwell.settings.reading import Reading

FIELDS = ("id", "time", "text", "author", "lang", "url", "key", "hidden", "bot", "action")

# A name in an earlier group wins. Two names from one group are ambiguous.
TEXT_NAMES = (
    "full_text",
    "text",
    "tweet tweet_text tweet_content post_text content body message comment comment_text caption",
    "post tweets status_text selftext title headline",
)
TIME_NAMES = (
    "created_at",
    "date time datetime timestamp created created_utc created_time created_date date_created creation_date ts "
    "posted posted_at published published_at publish_date tweet_created tweet_created_at tweet_time tweet_date "
    "post_date post_time sent_at @timestamp timestamp_ms",
    "day",
)
# These name the same thing, so the first with a value serves.
ID_NAMES = "tweet_id status_id id_str id comment_id message_id"
AUTHOR_NAMES = (
    "author.username author.handle author.screen_name user.screen_name user.username user.handle author screen_name "
    "user_screen_name username handle from_user author_username author_handle user author_name sender from "
    "author_id user_id author.id user.id author.name user.name"
)
LANG_NAMES = "lang language tweet_language"
URL_NAMES = "status_url tweet_url post_url permalink url link"
ZONE_NAMES = "timezone tz utc_offset"
BODY_NAMES = "selftext body content post_text post"  # What goes on from a `title`.
CHAT_NAMES = "chat_id channel_id peer_id chat channel"  # Chats number their messages apart.


@lru_cache(4096)
def _choose(names: frozenset[str], reading: Reading) -> Layout:
    flags = {"text": reading.text_field, "time": reading.time_field, "author": reading.author_field}
    for field in ("text", "time"):
        if (name := flags[field]) and not locate(name, names):
            raise NoLayout(f"--{field}-field {name} is not among {_listed(names)}")
    given = {field: name for field, name in flags.items() if name}
    plain_names = set(map(plain, names))
    platform = next((platform for platform in PLATFORMS if platform.wrote(plain_names)), None)
    if platform is None and "action" in names and not _best(TEXT_NAMES, names):
        return bind(
            _complete({name: pl.col(name) for name in ("action", "id", "author")}, {"time": "created_at"}), names
        )
    if platform is None:
        fields = _complete(_usual_fields(names, given), given)
        return bind({**fields, "time": _with_zone(fields["time"], names, reading)}, names)
    return bind(_platform_fields(platform, tuple(given.items())), names)


def post_layout(names: Collection[str], reading: Reading) -> Layout:
    return _choose(frozenset(names), reading)


@lru_cache(64)
def _platform_fields(platform: Platform, given: tuple[tuple[str, str], ...]) -> Fields:
    return _complete(platform.fields(), dict(given))


def _complete(fields: Fields, given: dict[str, str]) -> Fields:
    return {name: pl.col(given[name]) if name in given else fields.get(name, first_of()) for name in FIELDS}


def _usual_fields(names: frozenset[str], given: dict[str, str]) -> Fields:
    def any_of(candidates: str) -> pl.Expr:
        return first_of(*(name for name in candidates.split() if locate(name, names)))

    fields = {"author": any_of(AUTHOR_NAMES), "lang": any_of(LANG_NAMES), "url": any_of(URL_NAMES)}
    # In a table of comments, `post_id` is what they answer, and `title` may be too.
    is_reply = any(locate(name, names) for name in ("comment", "comment_text", "parent_id"))
    if locate("subreddit", names):
        fields["author"] = pl.when(fields["author"] != "[deleted]").then(fields["author"])
    if "text" not in given:
        fields["text"] = _text(names, is_reply)
    if "time" not in given:
        fields["time"] = _time(_best(TIME_NAMES, names), names)
    fields["id"] = whole_id(any_of(ID_NAMES if is_reply else f"{ID_NAMES} post_id"))
    if locate("status_url", names):  # TAGS, whose ids seldom survive the spreadsheet.
        fields["id"] = first_of(pl.col("status_url").str.extract(r"/status(?:es)?/(\d+)"), fields["id"])
    fields["key"] = any_of("repeat_key")
    fields |= {name: any_of(name) for name in ("hidden", "bot", "action")}
    if any(locate(name, names) for name in CHAT_NAMES.split()):
        fields["key"] = first_of(fields["key"], pl.format("{}/{}", any_of(CHAT_NAMES), fields["id"]))
    return fields


def _best(groups: tuple[str, ...], names: frozenset[str]) -> list[str]:
    for group in groups:
        wanted = set(map(plain, group.split()))
        if found := sorted(name for name in names if plain(name) in wanted):
            return found
    return []


def _text(names: frozenset[str], is_reply: bool) -> pl.Expr:
    found, titles = _best(TEXT_NAMES, names), _best(("title",), names)
    bodies = [name for name in found if name in _best((BODY_NAMES,), names)]
    text = _only("text", [name for name in found if not (bodies and name in titles)], names)
    from_reddit = any(locate(name, names) for name in ("subreddit", "selftext", "num_comments"))
    if titles and (from_reddit or bodies):
        parts = list(dict.fromkeys([*titles, *_best(("selftext",), names), text]))
        if not is_reply:
            return undeleted(*parts)
        if not plain(text).startswith("comment"):
            _only("text", parts, names)
    return undeleted(text) if from_reddit else pl.col(text)


def _with_zone(time: pl.Expr, names: frozenset[str], reading: Reading) -> pl.Expr:
    """Times of day that name no zone, followed by their row's. `--timezone` stands in for a zone given by its place."""
    if not (columns := _best((ZONE_NAMES,), names)):
        return time
    zone = first_of(*(pl.col(name).str.strip_chars() for name in columns))
    if reading.timezone:
        zone = zone.str.extract(r"^([A-Z]{0,5}(?:[+-]\d\d?:?(?:\d\d)?)?)$")
    is_local = time.str.contains(r"(?i)(?:^|[\sT])\d\d?:\d\d(?::[\d.,]+)?\s*(?:[ap]\.?m\.?)?\s*$")
    return pl.when(is_local, zone != "").then(pl.format("{} {}", time, zone)).otherwise(time)


def _time(found: list[str], names: frozenset[str]) -> pl.Expr:
    clock_name = next((name for name in names if plain(name) == "time"), None)
    days = [name for name in found if name != clock_name]
    if not clock_name or len(days) != 1 or plain(days[0]) not in ("date", "createdat"):
        return pl.col(_only("time", found, names))
    # A day and a time of day in two columns. Two whole times, joined, are unreadable, and the report names the flag.
    day, clock = first_of(days[0]), first_of(clock_name)
    joined = pl.concat_str(day, clock, separator=" ", ignore_nulls=True)
    if plain(days[0]) == "date":
        return pl.when(clock.str.starts_with(day)).then(clock).otherwise(joined)
    return pl.when(day.str.contains(r"^\d+\D\d+\D\d+$"), clock.str.contains(r"^\d\d?:")).then(joined).otherwise(day)


def _only(field: str, found: list[str], names: frozenset[str]) -> str:
    if not found:
        raise NoLayout(f"no {field} field among {_listed(names)}; name it with --{field}-field")
    if len(found) > 1:
        raise Ambiguous(f"the {field} could be {' or '.join(found)}; choose with --{field}-field")
    return found[0]


def _listed(names: Collection[str]) -> str:
    shown = sorted(name[:30] for name in names if name)
    return f"[{', '.join(shown[:30])}{', ...' * (len(shown) > 30)}]"
