"""Explains a term from a running pipeline's history and its published windows."""

from dataclasses import fields
from itertools import groupby

import msgspec
import polars as pl

from upwell.explaining.reasons import EXPLANATION, from_history
from upwell.explaining.term import Term
from upwell.model.messages import Window
from upwell.output.revisions import Revisions
from upwell.settings.detection import Ranking, WordLists
from upwell.stages.sequence import SequenceState
from upwell.stages.shard import HISTORY_WINDOWS
from upwell.text.rule_files import RuleFiles
from upwell_services.kafka import snapshots
from upwell_services.kafka.agreement import agreed
from upwell_services.kafka.link import Link
from upwell_services.kafka.outputs import OutputReader
from upwell_services.kafka.settings import Kafka
from upwell_services.listener.journal import Checkpoint
from upwell_services.ranker.history import HistoryReader

# With room for the windows that a restarted ranker repeats.
WINDOWS_READ, STORY_MESSAGES_READ = 8 * HISTORY_WINDOWS, 50_000


def explain_running(text: str, kafka: Kafka, word_lists: WordLists) -> pl.DataFrame:
    """The word lists are used only if the pipeline's listener has stored none."""
    link, term = Link(kafka), Term(text)
    counts, windows = HistoryReader(link).counts(text), _windows(kafka)
    settings = agreed(link)
    started = msgspec.convert({f.name: settings[f.name] for f in fields(Ranking) if f.name in settings}, Ranking)
    checkpoint = snapshots.newest(link.scan(("listener-state", 0)), Checkpoint).state or Checkpoint()
    sequence = checkpoint.sequence or SequenceState()
    rules = sequence.rules or (checkpoint.rules if checkpoint.finished else RuleFiles(word_lists).current())

    def ranking_at(start: int) -> Ranking:
        return sequence.decisions.applied_to(rules, start // started.window).adjustments.applied_to(started)

    parts = [
        from_history(term, {start: counts[start] for start in starts}, windows, ranking, rules)
        for ranking, starts in groupby(counts, ranking_at)
    ]
    return pl.concat([EXPLANATION.to_frame(), *parts])


def _windows(kafka: Kafka) -> list[Window]:
    """The newest windows, without the stories that have been withdrawn since."""
    revisions = Revisions()
    with OutputReader(kafka, "stories", STORY_MESSAGES_READ) as stories:
        for message in stories.arrived():
            revisions.add(message)
    with OutputReader(kafka, "bursts", WINDOWS_READ) as bursts:
        return list(map(revisions.current_window, bursts.arrived()))
