"""Sees that replaced text leaves the stories topic even when no new story comes.

Kafka never compacts the segment that it is writing, and closes a segment only at a write. So when the topic has been
quiet for a while, its last message is sent once more. Readers expect repeats.
"""

import time

from upwell_services.kafka.link import Link
from upwell_services.kafka.sender import Sender
from upwell_services.kafka.topics import COMPACTION_LAG_MS

STORIES = "stories", 0
REPEAT = b"repeat"  # The header of a message that was sent again for this purpose.
LOOK_SECONDS = 600


def keep_compacting(link: Link) -> None:
    while not link.stopping.wait(LOOK_SECONDS):
        close_quiet_segment(link)


def close_quiet_segment(link: Link) -> None:
    last = next(link.scan(STORIES, max(0, link.end(STORIES) - 1)), None)
    if last is None or last.header == REPEAT or 1000 * time.time() - last.timestamp_ms <= COMPACTION_LAG_MS:
        return
    sender = Sender(link)
    while last is not None:
        sender.write(STORIES[0], last.value, key=last.key, header=REPEAT)
        sender.flush()
        # Compaction keeps a key's last record, so a revision that the merge wrote meanwhile must come after the repeat.
        since = link.scan(STORIES, last.offset + 1)
        revisions = [record for record in since if record.key == last.key and record.header != REPEAT]
        last = revisions[-1] if revisions else None
