"""Waits until all that the listener has stored is published."""

from upwell_services import dtw
from upwell_services.kafka import snapshots
from upwell_services.kafka.link import Link
from upwell_services.kafka.progress import Follower
from upwell_services.listener import journal


def await_publication(link: Link) -> None:
    closed = (snapshots.load(link, journal.STATE, journal.Checkpoint) or journal.Checkpoint()).spans
    while (published := Follower(link).latest).spans < closed:
        link.stopping.wait(0.2)
    last_day = published.day, published.day_posts
    while not (snapshots.load(link, dtw.STATE, dtw.Related) or dtw.Related()).covers(*last_day):
        link.stopping.wait(0.2)
