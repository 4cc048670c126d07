"""Where each platform's export keeps a post's fields, whether as JSON keys or as dotted column names.

`key` is given where `id` alone does not identify a post. An empty `text` is a post with no words, not a fault.
"""

import html
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from upwell.reading.layouts import Fields, first_of, plain

EMPTY = pl.lit("")


@dataclass(frozen=True, eq=False)
class Platform:
    marks: tuple[str, ...]  # Sets of names, any one of which gives the platform away.
    fields: Callable[[], Fields]

    def wrote(self, plain_names: set[str]) -> bool:
        return any(plain_names.issuperset(map(plain, mark.split())) for mark in self.marks)


def whole_id(written: pl.Expr) -> pl.Expr:
    """An id as the platform gave it, or null if a spreadsheet rounded it to 1.26E+18, which many posts would share."""
    return pl.when(~written.str.contains(r"^\d[.,]\d+[eE]\+?\d+$|^\d[eE]\+\d+$")).then(written.str.strip_suffix(".0"))


def _repost(author: pl.Expr, text: pl.Expr) -> pl.Expr:
    return pl.format("RT @{}: {}", author, text)


def _tweet_link(author: pl.Expr, tweet: pl.Expr) -> pl.Expr:
    return pl.format("https://x.com/{}/status/{}", author.fill_null("i"), tweet)


def _tweet_seconds(tweet: pl.Expr) -> pl.Expr:
    """The Unix time that a tweet's id has held since November 2010."""
    number = tweet.cast(pl.Int64, strict=False)
    return pl.when(number > 10**14).then((number // 2**22 + 1288834974657) // 1000)


def _tweet_text(within: str = "") -> pl.Expr:
    names = ("note_tweet.text", "note_post.text", "extended_tweet.full_text", "full_text", "text")
    return first_of(*(within + name for name in names))


def _twitter() -> Fields:
    tweet = whole_id(first_of("id_str", "id"))
    handle = first_of("user.screen_name", "author.username", "username", "screen_name", "from_user")
    own_text = _tweet_text()
    reposted = first_of(
        "retweeted_status.user.screen_name",
        own_text.str.extract(r"^RT @(\w+):"),
        "retweeted_status.author.username",
    )
    return {
        "id": tweet,
        "time": first_of("created_at", _tweet_seconds(tweet).cast(pl.String)),
        "text": first_of(_repost(reposted, _tweet_text("retweeted_status.")), own_text).fill_null(EMPTY),
        "author": first_of(handle, "author_id", "user.id_str"),
        "lang": pl.col("lang"),
        "url": _tweet_link(handle, tweet),
        "key": first_of("edit_history_tweet_ids.0", "edit_history_post_ids.0", "edit_history.initial_tweet_id"),
    }


def _twarc_csv() -> Fields:
    # twarc-csv writes line breaks as \n, and gives a retweet the original's text with no prefix.
    text = pl.col("text").str.replace_all(r"\n", "\n", literal=True)
    unmarked = (pl.col("referenced_tweets.retweeted.id") != "") & ~text.str.starts_with("RT @")
    reposted = first_of("retweeted_username", "retweeted_user_id", pl.lit("unknown"))
    return {
        **_twitter(),
        "text": pl.when(unmarked).then(_repost(reposted, text)).otherwise(text).fill_null(EMPTY),
        "key": pl.col("edit_history_tweet_ids").str.extract(r"(\d+)"),
    }


def _snscrape() -> Fields:
    original = first_of("retweetedTweet.rawContent", "retweetedTweet.content")
    repost = _repost(pl.col("retweetedTweet.user.username"), original)
    return {
        "id": whole_id(pl.col("id")),
        "time": pl.col("date"),
        "text": first_of(repost, "rawContent", "content", "renderedContent").fill_null(EMPTY),
        "author": first_of("user.username", "username", pl.col("url").str.extract(r"\.com/(\w+)/status/")),
        "lang": pl.col("lang"),
        "url": pl.col("url"),
    }


def _twint() -> Fields:
    # twint writes local times, with the offset of the day on which it ran: an hour out across a change of the clocks.
    # The id has the true time, and is believed where the two differ by no more than a time zone.
    tweet = first_of(whole_id(pl.col("id")), pl.col("link").str.extract(r"/status/(\d+)"))
    local = pl.format("{} {}", "date", "time")
    made = _tweet_seconds(tweet)
    offset = local.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False).dt.epoch("s") - made
    return {
        "id": tweet,
        "time": first_of(
            pl.when(offset % 900 == 0, offset.abs() <= 14 * 3600).then(made.cast(pl.String)),
            pl.col("created_at").str.extract(r"^(\d{10,})(?:\.0)?$"),
            pl.concat_str(local, pl.col("timezone"), separator=" ", ignore_nulls=True),
        ),
        "text": pl.col("tweet").fill_null(EMPTY),
        "author": pl.col("username"),
        "lang": pl.col("language"),
        "url": first_of("link", _tweet_link(pl.col("username"), tweet)),
    }


def _sentiment140() -> Fields:
    # The ids of its test set are row numbers, not tweets.
    link = pl.when(pl.col("id").str.len_bytes() > 8).then(_tweet_link(pl.col("user"), pl.col("id")))
    return {"id": pl.col("id"), "time": pl.col("date"), "text": pl.col("text"), "author": pl.col("user"), "url": link}


def _jetstream() -> Fields:
    return {
        "id": pl.col("rkey"),
        "time": first_of("time_us", "time"),  # The server's clock: `createdAt` is whatever the author's client says.
        "text": pl.col("record.text").fill_null(EMPTY),
        "author": pl.col("did"),
        "lang": pl.col("record.langs.0"),
        "url": pl.format("https://bsky.app/profile/{}/post/{}", "did", "rkey"),
        "key": pl.format("{}/{}", "did", "rkey"),
    }


def _bluesky() -> Fields:
    did, rkey = pl.col("uri").str.extract(r"^at://([^/]+)/"), pl.col("uri").str.extract(r"([^/]+)$")
    return {
        "id": rkey,
        "time": first_of("record.createdAt", "record.created_at", "indexedAt"),  # A post may be indexed years later.
        "text": pl.col("record.text").fill_null(EMPTY),
        "author": first_of(pl.col("author.handle").replace("handle.invalid", ""), did),
        "lang": pl.col("record.langs.0"),
        "url": pl.format("https://bsky.app/profile/{}/post/{}", did, rkey),
        "key": pl.format("{}/{}", did, rkey),
    }


def _unescape(texts: pl.Series) -> pl.Series:
    escaped = texts.str.contains("&", literal=True).arg_true()
    return texts.clone().scatter(escaped, pl.Series(map(html.unescape, texts.gather(escaped)), dtype=pl.String))


def _html_text(markup: pl.Expr) -> pl.Expr:
    # Mastodon cuts links, #tags and @names into spans, which join up again once the markup is gone.
    broken = markup.str.replace_all(r"(?i)<br\s*/?>|</(?:p|li|h\d|pre|blockquote)>", "\n")
    return broken.str.replace_all("<[^<>]*>", "").str.strip_chars().map_batches(_unescape, pl.String)


def _mastodon() -> Fields:
    boost = _repost(pl.col("reblog.account.acct"), pl.col("reblog.content").str.strip_chars_start())
    return {
        "id": pl.col("id"),
        "time": pl.col("created_at"),
        "text": _html_text(first_of(boost, "content").fill_null(EMPTY)),
        "author": first_of("account.acct", "account.username"),
        "lang": first_of("language", "reblog.language"),
        "url": first_of("url", "reblog.url"),
        "key": first_of("uri"),
    }


def _activitypub() -> Fields:
    account = pl.col("attributedTo").str.replace(r"^https?://([^/]+)/users/([^/]+)$", "${2}@${1}")
    return {
        "id": pl.col("id").str.extract(r"([^/]+)/?$"),
        "time": pl.col("published"),
        "text": _html_text(pl.col("content").fill_null(EMPTY)),
        "author": account,
        "lang": pl.col("language"),
        "url": first_of("url", "id"),
        "key": pl.col("id"),  # The `uri` of Mastodon's API.
    }


def undeleted(*names: str) -> pl.Expr:
    """The columns, one a line, without those that are empty or that Reddit has blanked."""
    parts = (pl.when(~pl.col(name).is_in(["", "[deleted]", "[removed]"])).then(pl.col(name)) for name in names)
    return pl.concat_str(parts, separator="\n", ignore_nulls=True)


def _reddit() -> Fields:
    post = pl.col("id")
    is_submission = first_of("title").is_not_null()
    return {
        "id": post,
        "time": pl.col("created_utc"),
        "text": undeleted("title", "selftext", "body"),
        "author": undeleted("author"),
        "url": first_of(
            pl.col("permalink").str.replace("^/", "https://www.reddit.com/"),
            pl.format("https://www.reddit.com/comments/{}/_/{}", pl.col("link_id").str.strip_prefix("t3_"), post),
            pl.when(is_submission).then(pl.format("https://www.reddit.com/comments/{}", post)),
        ),
        "key": pl.when(is_submission).then(pl.format("t3_{}", post)),  # Submissions and comments are numbered apart.
    }


def _telegram() -> Fields:
    has_links = pl.col("telegram_chat.type").str.contains("channel|supergroup")
    return {
        "id": pl.col("id"),
        "time": first_of("date_unixtime", "date"),
        "text": pl.col("text").fill_null(EMPTY),
        "author": first_of("from", "from_id"),
        "url": pl.when(has_links).then(pl.format("https://t.me/c/{}/{}", "telegram_chat.id", "id")),
        "key": pl.format("{}/{}", first_of("telegram_chat.id", "telegram_chat.name", "from_id"), "id"),
    }


SENTIMENT140_HEADER = ["sentiment140", "id", "date", "query", "user", "text"]

PLATFORMS = [
    Platform(("did rkey record",), _jetstream),
    Platform(("uri author record", "uri record.text"), _bluesky),
    Platform(("attributedTo content published",), _activitypub),
    Platform(("telegram_chat", "date_unixtime text"), _telegram),
    Platform(("content account uri", "content account.acct", "content account reblog"), _mastodon),
    Platform(("created_utc body", "created_utc title"), _reddit),
    Platform(("tweet date time timezone username",), _twint),
    Platform(("renderedContent date", "rawContent date"), _snscrape),
    Platform(("sentiment140",), _sentiment140),
    Platform(("referenced_tweets.retweeted.id text",), _twarc_csv),
    Platform(
        (
            *(f"id_str created_at {name}" for name in ("user", "user.screen_name", "entities", "full_text")),
            *(f"id text author_id {name}" for name in ("conversation_id", "public_metrics", "referenced_tweets")),
            *(f"id text {name}" for name in ("edit_history_tweet_ids", "edit_history_post_ids", "__twarc", "x_api")),
            *(f"id created_at {name}" for name in ("retweeted_status", "extended_tweet")),
        ),
        _twitter,
    ),
]
