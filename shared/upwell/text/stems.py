"""Light stemming for the scripts that glue small words onto names: Arabic and Korean."""

import numpy as np

from upwell.compiled import Array, loop


def _affixes(listing: str) -> Array:
    """One row an affix: its length, then its characters."""
    return np.array([[len(affix), *map(ord, affix.ljust(3))] for affix in listing.split()], np.int32)


# Light10 (Larkey, Ballesteros and Connell 2007) on folded letters, keeping three letters so that short names survive.
_ARABIC_PREFIXES = _affixes("وال بال كال فال ولل ال لل")
_ARABIC_SUFFIXES = _affixes("ها ان ات ون ين يه ه ي")
_ARABIC_AND, _ARABIC_CLITICS = ord("و"), tuple(map(ord, "وبل"))
_KOREAN_PARTICLES = _affixes(
    "입니다 이라고 이라는 이다 이야 이네 라고 라는 님 씨 "
    "에서 에게 으로 까지 부터 한테 처럼 보다 께서 은 는 이 가 을 를 에 의 도 와 과 로 만 랑"
)


@loop
def _stands_at(chars: Array, start: int, affix: Array) -> bool:
    """Whether the characters at `start` are those of `affix`, a row of `_affixes`."""
    for place in range(affix[0]):  # noqa: SIM110 (Numba compiles no generator expressions)
        if chars[start + place] != affix[1 + place]:
            return False
    return True


@loop
def arabic_stem(chars: Array, start: int, end: int) -> tuple[int, int]:
    """The start and end of the stem of the folded word `chars[start:end]`."""
    for prefix in _ARABIC_PREFIXES:
        if end - start - prefix[0] >= 3 and _stands_at(chars, start, prefix):
            start += prefix[0]
            break
    for suffix in _ARABIC_SUFFIXES:
        if end - start - suffix[0] >= 3 and _stands_at(chars, end - suffix[0], suffix):
            end -= suffix[0]
    # Until none is left, so that a word which really starts with such a letter has one stem.
    while end - start >= (4 if chars[start] == _ARABIC_AND else 5) and chars[start] in _ARABIC_CLITICS:
        start += 1
    return start, end


@loop
def korean_stem_end(chars: Array, start: int, end: int) -> int:
    """The end of the stem of the word `chars[start:end]`.

    It strips until nothing matches, so that a name which ends like a particle has one stem, bare or not.
    """
    row = 0
    while row < len(_KOREAN_PARTICLES):
        particle = _KOREAN_PARTICLES[row]
        row += 1
        if end - start - particle[0] >= 2 and _stands_at(chars, end - particle[0], particle):
            end, row = end - particle[0], 0
    return end
