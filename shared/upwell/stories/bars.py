"""How much evidence a message needs. An editor's attention is scarce, so each doubt raises the bar."""

from typing import Any, NamedTuple

from upwell.compiled import Array, inline, loop
from upwell.stories.memory import Memory, post_numbered

# The count of recent messages halves in this many seconds, and that of one story's messages in this many.
BUSY_HALF_LIFE, TIRED_HALF_LIFE = 600, 4 * 3600
# A post with so many tags is mostly a list of trends, an advertisement or spam.
MANY_TAGS = 4


class Bars(NamedTuple):
    """What a rise must do to be told."""

    evidence: float = 17.0
    # Each of these multiplies the evidence that is needed.
    update: float = 1.2
    stale: float = 1.5  # An update whose rise began before the story's last message.
    lone: float = 1.5  # A new story whose posts share nothing but one word.
    replies: float = 1.8  # Nearly all of the posts are replies, which are mostly one conversation.
    echo: float = 1.2  # The posts say little but the same words.
    tagged: float = 3.0  # Most of the posts have `MANY_TAGS`.
    # Each recent message adds this share of the evidence for a rise that took `sudden_seconds`; more for a slower one.
    busy: float = 0.1
    sudden_seconds: float = 30.0
    most_busy: float = 10.0
    # Each of a story's own recent messages adds this share to an update that took `slow_seconds`; less if quicker.
    tired: float = 0.3
    slow_seconds: float = 1200.0
    # A surge vouches for an update by at most one more time for this many posts, since a few can coincide.
    surge_posts: float = 20.0
    # A new story also waits for one more voice for each recent message, up to this many.
    busy_voices: float = 10.0
    # A new story gains nothing from a surge if a message was sent within this many seconds before it began, or since.
    same_surge: float = 30.0
    # The weight of the other shared words at which a rise's lead is not alone at all.
    company: float = 4.0
    # A story's messages are this many seconds apart, and those led by the same word this many.
    pause: float = 15.0
    word_pause: float = 120.0
    # A rise waits for this many voices if it only looks like a story, or if its lead is this much alone.
    doubted_voices: float = 8.0
    doubted_alone: float = 0.7
    # One that may become an update is left to grow up to this many voices, if its jump has this share of its score.
    growing_voices: float = 100.0
    growing: float = 0.2


@loop
def busy_at(status: Any, second: int) -> float:
    """How many messages there have been lately."""
    return status.busy * 0.5 ** ((second - status.busy_at) / BUSY_HALF_LIFE)


@loop
def tired_at(seat: Any, second: int) -> float:
    """How many messages one story has had lately."""
    return seat.tired * 0.5 ** ((second - seat.told_at) / TIRED_HALF_LIFE)


@inline
def busy_bar(busy: float, took: int, bars: Bars) -> float:
    """What recent messages multiply the bar by, for a rise that took so many seconds."""
    return min(1 + bars.busy * busy * min(max(took / bars.sudden_seconds, 0.5), 2.0), bars.most_busy)


@loop
def common_bar(memory: Memory, members: Array, shared: Array, busy: float, took: int, bars: Bars) -> float:
    """The evidence that any message needs from the posts numbered `members`, which came within `took` seconds."""
    needed = busy_bar(busy, took, bars)
    words = repeated = repeats = tagged = replies = 0
    for member in members:
        words += post_numbered(memory, member).words
        tagged += post_numbered(memory, member).has_many_tags
        replies += post_numbered(memory, member).is_reply
    for row in shared:
        if 2 * row.posts >= len(members):
            repeated, repeats = repeated + 1, repeats + row.posts
    needed *= bars.replies if 4 * replies > 3 * len(members) else 1.0
    needed *= bars.tagged if 3 * tagged > 2 * len(members) else 1.0
    return bars.evidence * needed * (bars.echo if repeated >= 5 and repeats > 0.6 * words else 1.0)
