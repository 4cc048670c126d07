"""What one process makes of a file, for a pipeline on Kafka to be compared with."""

import random
from datetime import timedelta

import orjson

import upwell
from tests.kafka import streams
from upwell.explaining.history import blocks_of, counts_in
from upwell.explaining.term import Term
from upwell.model.posts import APPROVE_STORY, WITHDRAW_AUTHOR, WITHDRAW_POST, WITHDRAW_STORY
from upwell.reading import read_in_order
from upwell.relations.daily_counts import count_days
from upwell.relations.pairs import related_pairs
from upwell.relations.recent import RecentDays
from upwell.settings.detection import Filtering, WordLists
from upwell.settings.reading import Reading
from upwell.settings.relating import Relating
from upwell.stages.pipeline import Pipeline, PipelineState, gathered
from upwell.stages.sequence import SequenceState
from upwell.stages.shard import HISTORY_WINDOWS, Shard
from upwell.stages.streaming import sequenced
from upwell.text.rule_files import RuleFiles

RELATING = Relating(terms=80, days=8)


class Reference:
    """`decisions` are the changes of settings that the pipeline was given."""

    def __init__(self, file, ranking, decisions):
        self._window, self._history = ranking.window, {}
        pipeline = Pipeline(ranking, Filtering(), PipelineState(SequenceState(decisions=decisions)))
        pipeline.shard = Shard(ranking, recorder=lambda window, rows: self._history.update({window: rows()}))
        pieces = sequenced(read_in_order([str(file)], Reading()), pipeline.sequencer, RuleFiles(WordLists()))
        self.windows, self.stories = gathered(pipeline.run(pieces))
        self.has_stories = pipeline.merge.lists.has_stories

        recent = RecentDays(RELATING.days)
        days = count_days(read_in_order([str(file)], Reading()), Filtering(), WordLists())
        self.relations = [pair for day in days if recent.add(day) for pair in related_pairs(recent, RELATING)]

    def history_of(self, term):
        keys, found = list(Term(term).variants), {}
        for window in (window for window in self._history if window > max(self._history) - HISTORY_WINDOWS):
            counts = (
                count for block in blocks_of(0, window, self._history[window]) for count in counts_in(*block, keys)
            )
            found[window * self._window] = next(counts, None)
        return found


def each_revision_once(values):
    """Story messages without their repeats, which must be equal to the byte."""
    first = {}
    for value in values:
        message = orjson.loads(value)
        assert first.setdefault((message["id"], message.get("revision")), value) == value, f"a repeat differs: {value}"
    return [orjson.loads(value) for value in first.values()]


def write_with_withdrawals(path, posts, seed):
    """Write the posts, and among them actions on the stories that they make, each minutes or hours after the story."""
    chance, actions = random.Random(seed), []
    told = upwell.find_stories(streams.write(path, posts)).filter(state="new")
    for number, story in enumerate(told.iter_rows(named=True)):
        example = chance.choice(story["examples"])
        action = [
            {"action": WITHDRAW_POST, "id": example["id"]},
            {"action": WITHDRAW_STORY, "id": story["story"]},
            {"action": WITHDRAW_AUTHOR, "author": example["author"]},
            {"action": APPROVE_STORY, "id": story["story"]},
            None,
        ][number % 5]
        at = (story["at"] + timedelta(seconds=chance.choice([1, 200, 4000, 40_000]))).isoformat()
        if action and at < posts[-1]["created_at"]:
            actions.append(action | {"created_at": at})
    return streams.write(path, sorted(posts + actions, key=lambda record: record["created_at"]))
