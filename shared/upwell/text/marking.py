"""Applies to tokens what depends on their post's language and on the user's rules."""

import numpy as np

from upwell.compiled import Array, frozen, loop
from upwell.compiled.hashing import mix
from upwell.model.rules import Rules
from upwell.text.accents import Accents, accents, accents_in
from upwell.text.blocking import flag_blocked
from upwell.text.stopwords import flag_stopwords
from upwell.text.tokens import ACCENTED, Tokens


def mark(tokens: Tokens, languages: Array, rules: Rules) -> None:
    """Flag stopwords and blocked terms, and change the key of each word whose accents make it another word.

    Call it once: `tokens` is changed in place.
    """
    languages = frozen(languages.astype(np.int16, copy=False))
    flag_blocked(tokens, rules)
    english = flag_stopwords(tokens, languages, rules.stopwords)
    _keep_accents(tokens, np.where(english, 0, accents().set_of_language[languages]), accents())


@loop
def _keep_accents(tokens: Tokens, letters: Array, table: Accents) -> None:
    """Mix into `tokens.keys` the accents that post `p`'s words have on the set of letters `letters[p]`."""
    for post in range(len(letters)):
        for token in range(tokens.firsts[post], tokens.firsts[post + 1] if letters[post] else 0):
            if tokens.flags[token] & ACCENTED:
                borne = accents_in(tokens.data, tokens.starts[token], tokens.sizes[token], letters[post], table)
                if borne:
                    tokens.keys[token] = mix(tokens.keys[token], borne)
