"""The packer: counts a span's keywords by window. The score says what counts: occurrences, or voices."""

from itertools import pairwise

import numpy as np

from upwell.compiled import Array, kernel, values
from upwell.model.language_codes import ANY_LANGUAGE, LANGUAGE_COUNT
from upwell.scoring.scores import score_for
from upwell.settings.detection import Ranking
from upwell.stages.bags import Bag
from upwell.text.tokenised_span import TokenisedSpan


def pack(tokenised: TokenisedSpan, ranking: Ranking) -> Bag:
    entries, firsts, weights = score_for(tokenised.span.rules.adjustments.applied_to(ranking)).count(tokenised)
    for start, end in pairwise(firsts.tolist()):
        entries[start:end].sort()  # NumPy's vectorised sort beats a hash table that outgrows the cache.
    languages = values(tokenised.posts["language"])
    return Bag(tokenised.span, tokenised.windows, *_tally(entries, firsts, tokenised.firsts, languages, weights))


@kernel
def _tally(
    entries: Array, firsts: Array, post_firsts: Array, languages: Array, weights: Array
) -> tuple[Array, Array, Array]:
    """Each window's totals by language and over all, then the length of each run of equal entries."""
    room = len(entries) + 2 * len(languages) + 1
    distinct, counts = np.empty(room, np.uint64), np.empty(room, np.uint32)
    new_firsts, totals = np.zeros(len(firsts), np.int64), np.zeros(LANGUAGE_COUNT, np.int64)
    size = 0
    for window in range(len(firsts) - 1):
        for post in range(post_firsts[window], post_firsts[window + 1]):
            totals[languages[post]] += weights[post]
            totals[ANY_LANGUAGE] += weights[post]
        for language in range(LANGUAGE_COUNT):
            if totals[language]:
                distinct[size], counts[size], totals[language] = language, totals[language], 0
                size += 1
        run, previous = 0, np.uint64(0)
        for row in range(firsts[window], firsts[window + 1]):
            new = entries[row] != previous
            size, run, previous = size + new, run * (not new) + 1, entries[row]
            distinct[size - 1], counts[size - 1] = previous, run
        new_firsts[window + 1] = size
    return new_firsts, distinct[:size], counts[:size]
