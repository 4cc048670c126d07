"""Cuts a headline, or an example of bearable length, out of a post."""

import re
from collections.abc import Mapping

from upwell.text.shown import plain_words, shown_text

LONGEST_HEADLINE, LONGEST_EXAMPLE = 140, 1000
# A sentence shorter than this seldom says what happened.
TELLING_LENGTH = 40

# Each choice begins with a character to match, which is far quicker to rule out than a look behind.
_SENTENCE_END = re.compile(
    r"""
    \s (?<=[.!?…؟।]\s) (?<!\b\w\.\s) (?<!\b[A-Z][a-z]\.\s)
       (?<!\b(?:Mrs|Rep|Sen|Gov|Gen|Col|Sgt|Rev)\.\s) (?<!\bvs\.\s) \s*
    | \s (?<=\d[-:]\d\.\s) \s* | \n | \s[|/]+\s
    """,
    re.VERBOSE,
)
_FULL_WIDTH_END = re.compile("[。！？]")
# Where a post goes on with someone else's, as in "Wow RT @desk: ...", and credits to them.
_PASSED_ON = re.compile(r"""(?:\b(?:RT|MT|[Vv][ií]a)\b:?\s*|["“«]\s*)@[\w.@-]+:?""")
_OPENING_HANDLES = re.compile(r"[^\w@＠#$]*(?:[@＠][\w.@-]+[\s:,]*)+")
_CLOSING_TAGS = re.compile(r"(?:\s+[#@]\w+)+\W*$")
_LOOSE_START, _LOOSE_END = re.compile(r"(?:[\s:;,!|>)\]–—]|[.-](?!\d))*"), " :;,|([–—-"


def best_sentence(own: str, weights: Mapping[str, float]) -> tuple[float, str]:
    """How well a post's best sentence would serve as a headline, and that sentence.

    It takes the post's `own_words`, and the `weights` of its keywords.

    >>> best_sentence("@ana Wow. Power is out across Elmwick! https://example.org/1", {"Power": 1, "Elmwick": 2})[1]
    'Power is out across Elmwick!'
    """
    text = _FULL_WIDTH_END.sub("\\g<0>\n", plain_words(own))
    passages = _PASSED_ON.split(text) if "@" in text else [text]
    sentences = (_tidy(each, weights) for passage in passages for each in _SENTENCE_END.split(passage))
    return max(((_merit(each, weights), each) for each in sentences if each), default=(0.0, ""), key=lambda it: it[0])


def highest_merit(weight: float) -> float:
    """That of a flawless sentence whose keywords have this weight in all."""
    return weight + 0.01


def example_text(text: str, weights: Mapping[str, float]) -> str:
    return _around_keywords(shown_text(text), weights, LONGEST_EXAMPLE)


def _tidy(sentence: str, weights: Mapping[str, float]) -> str:
    sentence = _after(_OPENING_HANDLES, sentence)
    if sentence.count("”") > sentence.count("“") or sentence.count("»") > sentence.count("«"):
        # A quotation ends here, or the mark means inches.
        sentence = max(re.split(r"(?<!\d)[”»]", sentence), key=lambda part: _weight(part, weights))
    if sentence.count('"') == 1:
        sentence = sentence.strip('" ')
    bare = _CLOSING_TAGS.sub("", sentence) if "#" in sentence or "@" in sentence else sentence
    # "in #Elmwick" ends a sentence, while several tags only follow one.
    if len(sentence[len(bare) :].split()) > 1 and _weight(bare, weights) >= _weight(sentence, weights) / 2:
        sentence = bare
    return _around_keywords(_after(_LOOSE_START, sentence).rstrip(_LOOSE_END), weights, LONGEST_HEADLINE)


def _after(opening: re.Pattern[str], text: str) -> str:
    return text[found.end() :] if (found := opening.match(text)) else text


def _weight(text: str, weights: Mapping[str, float]) -> float:
    return sum([weight for spelling, weight in weights.items() if spelling in text])


def _merit(sentence: str, weights: Mapping[str, float]) -> float:
    """Its keywords' weight, lowered if it is short, cut, a question, shouted, or full of tags and handles."""
    merit = highest_merit(_weight(sentence, weights)) * min(len(sentence.encode()) / TELLING_LENGTH, 1.0)
    cut = 3 * sentence.startswith("…") + sentence.endswith(("…", "..."))
    flaws = cut + 2 * ("?" in sentence[-3:]) + sentence.isupper()
    return merit * 0.85 ** (flaws + max(sentence.count("#") + sentence.count("@") - 1, 0))


def _around_keywords(text: str, weights: Mapping[str, float], longest: int) -> str:
    """At most `longest` characters that hold the weightiest keyword, cut at spaces where there are any.

    >>> _around_keywords("one two three four five Elmwick six", {"Elmwick": 1}, 20)
    '…five Elmwick six'
    """
    if len(text) <= longest:
        return text
    keyword = max((spelling for spelling in weights if spelling in text), key=weights.__getitem__, default="")
    found = text.find(keyword)
    start = 0 if found + len(keyword) < longest * 0.9 else min(found - longest // 3, len(text) - longest + 1)
    end = start + longest - 1 - (0 < start < len(text) - longest + 1)
    if start and (space := text.find(" ", start - 1, found)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(found + len(keyword), end - 30), end + 1)) >= 0:
        end = space
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
