"""Recognises two ways of writing one name."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from os.path import commonprefix
from typing import NamedTuple

from upwell.relations.messages import Form

SIGNS = tuple("#@$＃＠")
# A word, or a part of a tag such as #BlackHistoryMonth or #USAToday.
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_YEAR = re.compile(r"(?<=\D{3})(20)?\d\d$")
_ARABIC_ARTICLE, _ARABIC_VARIANTS = "ال", str.maketrans("ةى", "هي")
# What is left of two forms of a word after their common start. They are English; Arabic and Korean are stemmed.
_ENDINGS = re.compile(r"/(e?s|e?d|.?ed|.?ing)|e/ing|y/ie[sd]|d/s")
_ARABIC_CLITICS = "وفبلك"  # Joined to a short word, they outlast its stemming.
_SHORTEST_RESPELLED, _SHORTEST_STEM = 6, 3


class Written(NamedTuple):
    """A term as it is compared."""

    spelling: str
    parts: list[str]  # Without case and accents, and in a tag without a closing year.
    letters: str
    initials: set[str]  # Of all its parts, and of the capitalised ones.
    is_tag: bool


def written(spelling: str) -> Written:
    is_tag = spelling.startswith(SIGNS)
    bare = "".join(char for char in unicodedata.normalize("NFKD", spelling) if not unicodedata.combining(char))
    parts = _PART.findall(_YEAR.sub("", bare) if is_tag else bare)
    initials = {
        "".join(part if part.isupper() else part[0] for part in some).casefold()
        for some in (parts, [part for part in parts if part[0].isupper()])
        if len(some) > 1
    }
    folded = [part.removeprefix(_ARABIC_ARTICLE).casefold().translate(_ARABIC_VARIANTS) for part in parts]
    return Written(spelling, folded, "".join(folded), initials, is_tag)


def numbers_in(spelling: str) -> str:
    """Terms with different numbers are never one name, which spares comparing most pairs.

    >>> numbers_in("Nord Stream 2"), numbers_in("#SOTU2022")
    ('2', '')
    """
    return re.sub(r"\D", "", _YEAR.sub("", spelling) if spelling.startswith(SIGNS) else spelling)


def shared_form(one: Written, other: Written) -> Form | None:
    """How two terms with the same numbers are written alike, if they are.

    >>> def form(a, b): return shared_form(written(a), written(b))
    >>> form("#GoldenGate", "golden gate"), form("SOTU", "State of the Union"), form("$TSLA", "Tesla")
    ('tag', 'acronym', 'abbreviation')
    >>> form("Kharkiv", "Kharkov"), form("flood", "floods"), form("Iran", "Iraq")
    ('spelling', 'inflection', None)
    """
    short, long = sorted((one, other), key=lambda term: (len(term.letters), term.letters))
    if not short.letters:
        return None
    if short.letters == long.letters:
        return "tag" if short.is_tag or long.is_tag else "spelling"
    if _is_account_of(one, other) or _is_account_of(other, one):
        return "account"
    if long.letters[1:] == short.letters and long.letters[0] in _ARABIC_CLITICS:
        return "inflection"
    if _is_acronym(short, long):
        return "acronym"
    if _is_ticker(short, long) or _is_short_name(short, long):
        return "abbreviation"
    if len(short.parts) != len(long.parts) or short.letters[0] != long.letters[0]:
        return None
    stem = len(commonprefix([short.letters, long.letters]))  # noqa: RUF071 (these are words, not paths)
    ending, other_ending = short.letters[stem:], long.letters[stem:]
    if stem >= _SHORTEST_STEM and _ENDINGS.fullmatch(f"{ending}/{other_ending}"):
        return "inflection"
    # An added last letter more often makes another word, as in "Russian", unless it is doubled.
    one_edit = other_ending[1:] in (ending, ending[1:]) if ending else other_ending == short.letters[-1]
    return "spelling" if one_edit and len(short.letters) >= _SHORTEST_RESPELLED else None


def _is_account_of(account: Written, name: Written) -> bool:
    """@SenatorJaneDoe and @RepDoe for "Jane Doe", but not @HouseDemocrats for "Senate Democrats"."""
    if not (account.spelling.startswith("@") and len(name.parts) > 1 and name.spelling.istitle()) or name.is_tag:
        return False
    rest = [part for part in account.parts if part not in name.parts]
    return name.letters in account.letters or (name.parts[-1] in account.parts and len("".join(rest)) <= 3)


def _is_acronym(short: Written, long: Written) -> bool:
    if not (short.spelling.isupper() or (short.spelling.isascii() and len(short.letters) > 2)):
        return False
    # People drop the country from a full name, but not from its acronym: the Postal Service is the USPS.
    return bool({short.letters, short.letters.removeprefix("us")} & long.initials)


def _is_ticker(short: Written, long: Written) -> bool:
    if not (short.spelling.isupper() and len(long.parts) == 1 and long.spelling.lstrip("#@").istitle()):
        return False
    letters = [letter for letter, _ in groupby(short.letters)]
    fits = 3 <= len(short.letters) <= 5 and len(long.letters) <= 2 * len(short.letters) + 1
    return fits and letters[0] == long.letters[0] and _in_order(letters, long.letters)


def _is_short_name(short: Written, long: Written) -> bool:
    """A name without its middle: "Judge Jackson" for "Judge Ketanji Brown Jackson"."""
    same_ends = (short.parts[0], short.parts[-1]) == (long.parts[0], long.parts[-1])
    return len(short.parts) > 1 and same_ends and _in_order(short.parts, long.parts)


def _in_order(some: Iterable[str], among: Iterable[str]) -> bool:
    rest = iter(among)
    return all(item in rest for item in some)
