"""Applies to tokens what depends on their post's language and on the user's rules."""

import numpy as np

from upwell.compiled import Array, frozen, loop
from upwell.compiled.hashing import mix
from upwell.model.rules import Rules
from upwell.text import characters
from upwell.text.accents import Accents, accents, accents_in
from upwell.text.blocking import flag_blocked
from upwell.text.capitals import Cases
from upwell.text.stopwords import Stopwords, built_in_stopwords, flag_stopwords, stopwords_with
from upwell.text.tokens import ACCENTED, Tokens

__all__ = ["built_in_stopwords", "mark"]


def mark(tokens: Tokens, languages: Array, rules: Rules) -> None:
    """Flag stopwords and blocked terms, and change the key of each word whose accents make it another word.

    Call it once: `tokens` is changed in place.
    """
    flag_blocked(tokens, rules)
    cases = characters.KINDS, characters.CAPITALS
    _mark(tokens, frozen(languages.astype(np.int16, copy=False)), stopwords_with(rules.stopwords), accents(), cases)


@loop
def _mark(tokens: Tokens, languages: Array, stopwords: Stopwords, table: Accents, cases: Cases) -> None:
    """Change the flags and keys of `tokens`, whose post `p` is in the language numbered `languages[p]`."""
    for post in range(len(languages)):
        english = flag_stopwords(tokens, post, languages[post], stopwords, table, cases)
        letters = 0 if english else table.set_of_language[languages[post]]
        for token in range(tokens.firsts[post], tokens.firsts[post + 1] if letters else 0):
            if tokens.flags[token] & ACCENTED:
                borne = accents_in(tokens.data, tokens.starts[token], tokens.sizes[token], letters, table)
                if borne:
                    tokens.keys[token] = mix(tokens.keys[token], borne)
