"""The functions that a recipe may pass values through. Each takes and gives expressions of strings.

A column that is null throughout is left out before they run, so each must give null where all its values are null.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import msgspec
import polars as pl

from upwell.text.markup import html_text
from upwell.text.rewriting import one_by_one, where

_MENTION_LINK = r'<a [^>]*?href="https?://([^/"]+)[^>]*>(?:<span[^>]*>)?@(?:<span[^>]*>)?([\w.-]+)(?:</span>)*</a>'
_MENTION = re.compile(r"(?<![\w/@])@(\w(?:[\w.-]*\w)?)(?:@([\w.-]*\w))?", re.ASCII)
_MISSING = ["NULL", "null", "\\N", "None", "nan", "NaN", "<NA>", "N/A", "#N/A", "undefined"]
_HANDLE_IN_OBJECT = r"""['"](?:screen_name|username|acct|handle|login)['"]: ?['"]([^'"]+)"""
_ADDRESS = re.compile(rb"\S+\.\S+")


def whole_id(written: pl.Expr) -> pl.Expr:
    """An id as the platform gave it, or null if a spreadsheet rounded it to 1.26E+18, which many posts would share."""
    is_rounded = written.str.contains(r"^\d[.,]\d+[eE]\+?\d+$|^\d[eE]\+\d+$")
    # People guard an id from that as ="7" or '7.
    return pl.when(~is_rounded, ~written.is_in(_MISSING)).then(written.str.strip_suffix(".0").str.strip_chars("=\"'"))


def person(written: pl.Expr) -> pl.Expr:
    """An author, unless it is some tool's word for none. pandas saves a whole account, with its counts, in one cell."""
    account = pl.when(written.str.starts_with("{")).then(written)
    return pl.when(~written.is_in(_MISSING)).then(pl.coalesce(account.str.extract(_HANDLE_IN_OBJECT), written))


def meta_text(text: pl.Expr) -> pl.Expr:
    """The downloads of Facebook and Instagram write each byte of UTF-8 as a character."""
    return text.map_batches(lambda texts: where(texts, r"[\xc2-\xf4]", one_by_one(_from_bytes)), pl.String)


def _from_bytes(text: str) -> str:
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text


def tweet_time(tweet: pl.Expr) -> pl.Expr:
    """The Unix time that a tweet's id has held since November 2010."""
    number = tweet.cast(pl.Int64, strict=False)
    return pl.when(number > 10**14).then((number // 2**22 + 1288834974657) // 1000).cast(pl.String)


def tweet_time_near(tweet: pl.Expr, local: pl.Expr) -> pl.Expr:
    """The same, if it differs from a local time by a time zone. twint's own offset is that of the day when it ran."""
    made = tweet_time(tweet)
    offset = local.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False).dt.epoch("s") - made.cast(pl.Int64)
    return pl.when(offset % 900 == 0, offset.abs() <= 14 * 3600).then(made)


def long_before(written: pl.Expr, received: pl.Expr) -> pl.Expr:
    """`written` if it is over a day before `received`. A year before 2006 is a clock that was never set."""
    first, then = (time.str.to_datetime("%+", time_zone="UTC", strict=False) for time in (written, received))
    return pl.when(then - first > pl.duration(days=1), first.dt.year() >= 2006).then(written)


def day_and_clock(day: pl.Expr, clock: pl.Expr) -> pl.Expr:
    """A day and a time of day from two columns. Two whole times that differ give no readable time."""
    is_clock = clock.str.contains(r"^\s*\d\d?:").fill_null(False)
    day = pl.when(is_clock).then(day.str.replace(r"[ T]0?0:00(?::00(?:\.0+)?)?$", "")).otherwise(day)
    joined = pl.concat_str(day, clock, separator=" ", ignore_nulls=True).str.strip_chars()
    return (
        pl.when(clock.str.starts_with(day))
        .then(clock)
        .when(is_clock, day.str.contains(":"))
        .then(day)
        .otherwise(joined)
    )


def with_zone(time: pl.Expr, zone: pl.Expr) -> pl.Expr:
    """A time of day that names no zone, followed by its row's."""
    is_local = time.str.contains(r"(?i)(?:^|[\sT])\d\d?:\d\d(?::[\d.,]+)?\s*(?:[ap]\.?m\.?)?\s*$")
    return pl.when(is_local, zone != "").then(pl.format("{} {}", time, zone)).otherwise(time)


def undeleted(*texts: pl.Expr) -> pl.Expr:
    """The texts, one a line, without those that are empty or that Reddit has blanked."""
    parts = (pl.when(~text.is_in(["", "[deleted]", "[removed]"])).then(text) for text in texts)
    return pl.when(pl.coalesce(texts).is_not_null()).then(pl.concat_str(parts, separator="\n", ignore_nulls=True))


def trimmed(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().replace("", None)


def line_breaks(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"\n", "\n", literal=True)


def status_text(content: pl.Expr, mentions: pl.Expr | None = None) -> pl.Expr:
    """Mastodon's HTML as text. It shows a mention as `@user`, which many people share; this gives `@user@host`."""
    text = content.str.replace_all(_MENTION_LINK, "@${2}@${1}").map_batches(html_text, pl.String)
    return text if mentions is None else _edited(text, mentions, "acct", _with_accounts)


def facet_links(text: pl.Expr, facets: pl.Expr) -> pl.Expr:
    """A Bluesky post with the whole address of each link. Its text has only the start of one, with no scheme."""
    return _edited(text, facets, "#link", _with_links)


def _with_accounts(text: str, mentions: Any) -> str:
    """An account's host may not be that of its web page, which is all that the HTML has."""
    accounts = {}
    for mention in mentions:
        user, _, host = mention["acct"].partition("@")
        page_host = urlsplit(mention.get("url") or "").hostname
        if host or page_host:
            accounts[user.lower(), None] = accounts[user.lower(), page_host] = f"@{user}@{host or page_host}"
    return _MENTION.sub(lambda found: accounts.get((found[1].lower(), found[2]), found[0]), text)


def _with_links(text: str, facets: Any) -> str:
    links = {
        (facet["index"]["byteStart"], facet["index"]["byteEnd"]): feature["uri"]
        for facet in facets
        for feature in facet["features"]
        if (feature.get("uri") or "").startswith(("http://", "https://"))
    }
    data, parts, done = text.encode(), [], 0
    for (start, end), address in sorted(links.items()):
        if done <= start < end <= len(data):
            # Words that were made a link are still words.
            before = data[done:start] if _ADDRESS.fullmatch(data, start, end) else data[done:end]
            parts += [
                before.decode(),
                " " * bool(before[-1:].strip()),
                address,
                " " * bool(data[end : end + 1].strip()),
            ]
            done = end
    return "".join(parts) + data[done:].decode()


def _edited(text: pl.Expr, details: pl.Expr, sign: str, edit: Callable[[str, Any], str]) -> pl.Expr:
    """Texts after an edit in Python, which is spared where their details, in JSON, do not hold the `sign`."""
    return pl.struct(text=text, details=details).map_batches(partial(_edit_rows, sign=sign, edit=edit), pl.String)


def _edit_rows(pairs: pl.Series, sign: str, edit: Callable[[str, Any], str]) -> pl.Series:
    texts, details = pairs.struct.unnest()
    rows = (details.str.contains(sign, literal=True) & texts.is_not_null()).arg_true()
    edited = texts.gather(rows).to_list()
    for at, written in enumerate(details.gather(rows)):
        with suppress(ValueError, TypeError, KeyError, AttributeError):  # Faulty details leave the text as it is.
            edited[at] = edit(edited[at], msgspec.json.decode(written))
    return texts.clone().scatter(rows, pl.Series(edited, dtype=pl.String))
