"""From the shards' candidates to each window's ranked lists of spelled keywords."""

from collections import defaultdict

import numpy as np
import polars as pl

from upwell.scoring.phrases import Keyword
from upwell.scoring.scores import score_for
from upwell.scoring.uses import Uses, commonest_spellings, find_uses
from upwell.settings.detection import Ranking
from upwell.text.tokenised_span import TokenisedSpan
from upwell.text.tokens import STOP

# By window, then by language.
Lists = dict[int, dict[int, list[Keyword]]]


def list_keywords(candidates: pl.DataFrame, tokenised: TokenisedSpan, ranking: Ranking) -> tuple[Lists, Uses]:
    """Candidates are rows of `SCORED` with a `window` and a `language`."""
    rows = candidates.sort("window", "entry")
    uses = find_uses(tokenised, rows)
    rows = rows.with_columns(spelling=commonest_spellings(tokenised, uses), number=uses.number_of_candidate)
    rows = rows.sort("window", "language", "score", "spelling", "entry", descending=[False, False, True, False, False])

    words = _words(tokenised, uses, rows["number"].to_numpy())
    fields = rows.select("spelling", "score", "count", "expected", "dispersion", "number").iter_rows()
    lists: Lists = defaultdict(lambda: defaultdict(list))
    for window, language, row, own_words in zip(rows["window"], rows["language"], fields, words, strict=True):
        lists[window][language].append(Keyword._make((*row, own_words)))
    listed = score_for(ranking).listed
    return {w: {language: listed(own) for language, own in by.items()} for w, by in lists.items()}, uses


def _words(tokenised: TokenisedSpan, uses: Uses, numbers: np.ndarray) -> list[frozenset[int]]:
    """The words of each keyword, from its first use."""
    first_use = np.zeros(len(numbers), np.int64)
    first_use[uses.numbers[::-1]] = np.arange(len(uses.numbers))[::-1]
    first, last = uses.extents[first_use[numbers]].T
    middle = (first + last) // 2
    middle = np.where(tokenised.tokens.flags[middle] & STOP, first, middle)
    return list(map(frozenset, tokenised.tokens.keys[np.column_stack([first, middle, last])].tolist()))
