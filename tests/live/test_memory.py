import random

import numpy as np

from upwell.live.memory import PERIOD, IdMemory, Seen, hash_ids
from upwell.model import wire


def test_it_remembers_for_its_span_and_little_longer():
    rng, memory, added = random.Random(1), IdMemory(7200), {}
    for now in range(0, 30_000, 20):
        ids = [f"{now}/{n}" for n in range(rng.randint(1, 40))]
        added |= dict.fromkeys(ids, now)
        memory.add(wire.decode(Seen, wire.encode(Seen(now, np.sort(hash_ids(ids))))))
        memory.forget(now)
    age = now - np.array(list(added.values()))
    held = memory.holds(hash_ids(added))
    assert held[age <= 7200].all()
    assert not held[age > 7200 + PERIOD].any()
    assert len(memory) == held.sum()


def test_stored_hashes_keep_their_meaning():
    # A change would count remembered posts again after an upgrade.
    assert hash_ids([""]).tobytes().hex() == "e4a6a0577479b2b4"
