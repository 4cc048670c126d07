"""`tail --webhook` and `tail --apprise`: sends each alert at least once, in order.

Kafka keeps a position for each URL and choice of filters. A run goes through these steps:

1. Reread what lies before the position, sending nothing, to learn which stories have been announced.
2. Take the next message or window, and deliver the alerts that it makes due.
3. Only then commit the position after it, with the time of the latest message.
"""

import hashlib
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from upwell.model.messages import StoryMessage
from upwell.output.alert_text import alert_lines
from upwell.output.alerts import Alert, Alerts
from upwell.output.revisions import revision_of
from upwell.settings.board import Alerting
from upwell_services.delivery import Courier, through_apprise, to_webhook
from upwell_services.kafka.outputs import OutputReader, Subscription
from upwell_services.kafka.revised import ReadAhead
from upwell_services.kafka.settings import Kafka
from upwell_services.listener.showing import showing

log = logging.getLogger("upwell")

# A broker forgets a position that has not been committed for a week, so a quiet run commits too.
COMMIT_SECONDS = 60


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:24]


def _position_name(url: str, alerting: Alerting) -> str:
    filters = [f"voices {alerting.min_voices}"] * bool(alerting.min_voices) + ["reviewed"] * alerting.reviewed
    return f"webhook-{_digest(url, *sorted(alerting.watch), *filters)}"


def _sent_from_windows_until(kafka: Kafka, name: str) -> str:
    """Upwell 0.1 sent alerts from the bursts topic. The end of the last window that it delivered, or nothing."""
    with Subscription(kafka, "bursts", name) as windows:
        last = deque([] if windows.is_new else windows.past(), maxlen=1)
    return last[0]["window_end"] if last else ""


def _is_old(message: StoryMessage, sent_until: str) -> bool:
    """Whether an earlier run has dealt with it, although it lies after the position, as a revision can."""
    is_earlier = message["at"] <= sent_until if revision_of(message) else message["at"] < sent_until
    return is_earlier and message["state"] != "ended"


def _compose(alert: Alert, read_ahead: ReadAhead, shown: Callable[[Any], Any]) -> list[str] | None:
    """The alert as its message stands now, or None if nothing of it may be shown."""
    message = shown(read_ahead.revisions.current_message(alert.message))
    return alert_lines(replace(alert, message=message)) if message["headline"] or message["title"] else None


def run(kafka: Kafka, alerting: Alerting, stopping: threading.Event, follow: bool) -> None:
    url = alerting.webhook or alerting.apprise
    assert url
    courier = Courier(to_webhook(url) if alerting.webhook else through_apprise(url), stopping)
    alerts, name, shown = Alerts(alerting), _position_name(url, alerting), showing(kafka)
    with ExitStack() as stack:
        upgraded_at = "" if alerting.min_voices else _sent_from_windows_until(kafka, name)
        stories = stack.enter_context(Subscription(kafka, "stories", name, alerting.from_start or bool(upgraded_at)))
        windows = None
        if alerting.min_voices:
            windows = stack.enter_context(Subscription(kafka, "bursts", name, alerting.from_start))
        read_ahead = ReadAhead(stack.enter_context(OutputReader(kafka, "stories")))

        # 1. Reread the past. Windows come first, since a story that they have announced must not count as unsent.
        latest = stories.note or upgraded_at
        for window in windows.past() if windows else []:
            alerts.add_window(window)
        for message in stories.past():
            alerts.add_message(message)
            latest = max(latest, message["at"])
        sent_until, commit_at = latest, 0.0
        log.info("sending alerts, %s", "for the first time" if stories.is_new else "from where the last run stopped")

        while not stopping.is_set():
            # 3. Commit after a delivery. A run also commits at its start, and at intervals.
            if time.monotonic() >= commit_at:
                for subscription in filter(None, [stories, windows]):
                    subscription.commit(latest)
                commit_at = time.monotonic() + COMMIT_SECONDS
            # 2. Take the next message or window, and deliver what it makes due.
            if message := stories.next(0 if windows and not windows.caught_up else 0.2):
                due = alerts.add_message(message)
                due = [] if _is_old(message, sent_until) and not alerting.reviewed else due
                latest = max(latest, message["at"])
            elif windows and (window := windows.next(0 if windows.caught_up else 0.2)):
                due = alerts.add_window(window)
            elif not follow and stories.caught_up and (not windows or windows.caught_up):
                return
            else:
                continue
            for alert in due:
                if not courier.deliver(partial(_compose, alert, read_ahead, shown), _digest(alert.message["id"])):
                    return
                commit_at = 0.0
