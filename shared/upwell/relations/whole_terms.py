"""Tells whole terms from their pieces, and from words that only happen to follow each other."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import polars as pl

from upwell.model.days import LONGEST_TERM

# A capitalised word, another word or a phrase is only a piece when one longer term has this share of its count.
NAME_SHARE, WORD_SHARE, PHRASE_SHARE = 0.45, 0.6, 0.8
# A phrase holds together when it has this share of the count of its rarest word. A name needs less.
COHESION, COHESION_OF_A_NAME = 0.25, 0.05

Words = tuple[int, ...]


class Term(NamedTuple):
    key: int
    spelling: str
    words: Words
    counts: np.ndarray
    total: int


def looks_like_a_term(spelling: pl.Expr) -> pl.Expr:
    """Tags, acronyms and names of several words."""
    return spelling.str.contains(r"^[#@$＃＠]|^\p{Lu}{2}|^\p{Lu}.* \p{Lu}\S*$")


def termhood(terms: Sequence[Term], totals: np.ndarray) -> np.ndarray:
    """From 0 to 1: high for what looks like a term, and for what is seldom used outside its peaks."""
    counts = np.array([term.counts for term in terms])
    usual = np.median(counts / totals, 1, keepdims=True) * totals
    in_peaks = np.maximum(counts - usual, 0).sum(1) / counts.sum(1)
    spelling = pl.lit(pl.Series([term.spelling for term in terms]))
    by_looks = pl.when(looks_like_a_term(spelling)).then(1.0).when(spelling.str.contains(" ")).then(0.5).otherwise(0.0)
    return (in_peaks + pl.select(by_looks).to_series().to_numpy()) / 2


def holds_together(term: Term, word_totals: Mapping[int, int]) -> bool:
    """True of "gas prices" and "State of the Union", and not of "proud to join" or a small number alone."""
    if len(term.words) < 2:
        return not (word_totals and term.spelling.isdigit() and len(term.spelling) <= 2)
    written = term.spelling.split()
    least = COHESION_OF_A_NAME if written[0][0].isupper() and written[-1][0].isupper() else COHESION
    return term.total >= least * min((word_totals[word] for word in term.words if word in word_totals), default=0)


def without_pieces(terms: Sequence[Term]) -> list[Term]:
    """Leaves out "Emmett" and "Till" beside "Emmett Till", and the stretches of a much quoted sentence."""
    wholes: dict[Words, list[Term]] = defaultdict(list)
    for term in terms:
        for start, end in _parts(term.words):
            wholes[term.words[start:end]].append(term)

    def continuations(words: Words) -> Iterator[Term]:
        """Terms that overlap either end by two words or more, and would make it longer than any that is counted."""
        for size in range(2, len(words)):
            after = (other for other in wholes.get(words[-size:], ()) if other.words[:size] == words[-size:])
            before = (other for other in wholes.get(words[:size], ()) if other.words[-size:] == words[:size])
            yield from (other for other in (*after, *before) if len(words) + len(other.words) - size > LONGEST_TERM)

    def is_piece(term: Term) -> bool:
        if len(term.words) == 1 and term.words not in wholes:
            return False
        others = wholes.get(term.words, [])
        if len(term.words) >= LONGEST_TERM - 1:
            # Of a long name some stretch must stay, unless it is only the way into a commoner term.
            is_name = all(word[0].isupper() for word in term.spelling.split() if len(word) > 3)
            others = others + [
                other for other in continuations(term.words) if not is_name or other.total > 2 * term.total
            ]
        share = PHRASE_SHARE if len(term.words) > 1 else NAME_SHARE if term.spelling.istitle() else WORD_SHARE
        least = share * term.total
        return any(whole.total >= least and np.minimum(term.counts, whole.counts).sum() >= least for whole in others)

    return [term for term in terms if not is_piece(term)]


def pieces_of_one_term(terms: Sequence[Term], wholes: Sequence[Words]) -> set[tuple[int, int]]:
    """The pairs of places in `terms`, lower first, that are two parts of one of the `wholes`: "gas" and "prices"."""
    places: dict[Words, list[int]] = defaultdict(list)
    for place, term in enumerate(terms):
        places[term.words].append(place)
    pairs = set()
    for whole in wholes:
        parts = [places[words] for start, end in _parts(whole) if (words := whole[start:end]) in places]
        pairs |= {(min(pair), max(pair)) for two in combinations(parts, 2) for pair in product(*two)}
    return pairs


def _parts(words: Words) -> Iterator[tuple[int, int]]:
    if 1 < len(words) <= 2 * LONGEST_TERM:  # A file of counts may hold whole sentences.
        yield from (part for part in combinations(range(len(words) + 1), 2) if part != (0, len(words)))
