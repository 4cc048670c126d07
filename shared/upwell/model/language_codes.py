"""Two-letter language codes as small numbers."""

from itertools import product
from string import ascii_lowercase

CODES = ["und", *map("".join, product(ascii_lowercase, repeat=2))]
UNKNOWN = 0
ANY_LANGUAGE = len(CODES)
LANGUAGE_COUNT = ANY_LANGUAGE + 1

_OTHER_NAMES = {"in": "id", "iw": "he", "ji": "yi", "nb": "no", "nn": "no", "fil": "tl", "ckb": "ku", "yue": "zh"}
NUMBERS = {code: number for number, code in enumerate(CODES)}
NUMBERS |= {other: NUMBERS[code] for other, code in _OTHER_NAMES.items()}


def number_of(tag: str) -> int:
    """The number of a platform's language tag.

    >>> [CODES[number_of(tag)] for tag in ("pt-BR", "in", "qme")]
    ['pt', 'id', 'und']
    """
    return NUMBERS.get(tag.replace("_", "-").partition("-")[0].strip().lower(), UNKNOWN)
