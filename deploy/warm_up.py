"""Compiles the loops while the image is built, so that a container is at work within seconds."""

from datetime import timedelta

from upwell.live.demo_stream import START, demo_batches
from upwell.relations.daily_counts import count_days
from upwell.relations.pairs import related_pairs
from upwell.relations.recent import RecentDays
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.relating import Relating
from upwell_services.runtime.warm_up import warm_up

for service in ("filter", "ranker"):
    warm_up(service, Filtering(), Ranking())

recent = RecentDays(Relating().days)
week = (batch for day in range(8) for batch in demo_batches(START + timedelta(days=day), minutes=2))
for day in count_days(week, Filtering(), WordLists()):
    recent.add(day)
related_pairs(recent, Relating())
