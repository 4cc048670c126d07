"""What is settled before a source joins a stream."""

import time
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from upwell.live.feed import CLOCK_SKEW, log
from upwell.model.errors import UpwellError
from upwell.model.windows import format_window, iso
from upwell.settings.live import Live

if TYPE_CHECKING:
    from upwell.stages.sequence import Sequencer


def check_sources(files: Sequence[str], live: Live) -> None:
    if files and "demo" in live.source:
        raise UpwellError("the demo's generated posts cannot be mixed with files")
    if "-" in files and "stdin" in live.source:
        raise UpwellError("standard input is either the file - or --source stdin, not both")


def check_not_mixed(live: Live, sequencer: "Sequencer", inputs: Collection[str], remedy: str) -> None:
    """Refuse to mix generated posts with real ones. `inputs` names the stream's cursors and files so far."""
    was_demo, is_demo = set(inputs) == {"demo"}, "demo" in live.source
    if was_demo and not is_demo:
        raise UpwellError(
            f"this stream holds the demo's generated posts, which cannot be mixed with real ones; {remedy}"
        )
    if is_demo and not was_demo and sequencer.state.posts:
        raise UpwellError(f"this stream holds real posts, which cannot be mixed with the demo's; {remedy}")


def check_not_ahead(live: Live, sequencer: "Sequencer", remedy: str) -> None:
    """Refuse a stream that has counted a post from so far ahead that every live post would be too old."""
    if (reached := sequencer.reached) is not None and reached > time.time() + CLOCK_SKEW + live.max_lateness:
        raise UpwellError(
            f"this stream has reached {iso(reached)}, which is in the future; check the clock, or {remedy}"
        )


def history_start(live: Live, sequencer: "Sequencer") -> int | None:
    """The Unix second from which Bluesky is read if it has no cursor: the recent past that the stream still lacks."""
    if not live.bluesky_history:
        return None
    now = int(time.time())
    return min(now, max(now - live.bluesky_history, sequencer.reached or 0))


def learn_first(live: Live, sequencer: "Sequencer") -> None:
    """A stream that begins with Bluesky's recent past tells nothing of it."""
    if "bluesky" in live.source and live.bluesky_history and sequencer.reached is None:
        sequencer.stay_silent_until(now := int(time.time()))
        log.info(
            "bluesky: learning what is usual from the last %s; nothing from before %s is told",
            format_window(live.bluesky_history),
            iso(now),
        )
