import random

import numba
import numpy as np

from upwell.stories.memory import WORD
from upwell.stories.trails import MARKS, TRAIL, extend_trail, read_trail


@numba.njit
def use(words, trails, post, posts, uses):
    extend_trail(words[0], trails[0])
    words[0].last_post = post
    return read_trail(words[0], trails[0], posts, uses)


def test_a_trail_agrees_with_the_whole_list_of_uses():
    rng, words, trails = random.Random(1), np.zeros(1, WORD), np.zeros(1, TRAIL)
    posts, uses = np.zeros((2, MARKS + 1), np.int64)
    whole = [2**32 - 100_000]  # The marks' 32 bits run over on the way.
    for count in range(1, 3000):
        whole.append(whole[-1] + rng.randint(1, 200))
        size = use(words, trails, whole[-1], posts, uses)
        assert posts[:size].tolist() == [whole[-back] for back in uses[:size]]
        assert uses[: min(count, 8)].tolist() == list(range(1, min(count, 8) + 1))
        assert (np.diff(uses[:size]) <= np.maximum(uses[: size - 1] // 3, 1)).all()
        assert min(count, 256) * 0.75 <= uses[size - 1] <= count
