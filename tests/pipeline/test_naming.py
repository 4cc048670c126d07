"""How the words of a rise become its keywords."""

import pytest

from tests.support.words import spellings, tokenised
from upwell.stories.naming import KEYWORDS, names_of


def names(words, *texts):
    """`words` are in lower case, best first."""
    tokens, words = tokenised(*texts).tokens, words.split()
    folded = [spelling.casefold() for spelling in spellings(tokens)]
    return names_of(tokens, len(words), [(words.index(own), at) for at, own in enumerate(folded) if own in words])


@pytest.mark.parametrize(
    ("words", "texts", "expected"),
    [
        ("elmwick", ["in ELMWICK", "in Elmwick", "Elmwick now"], ["Elmwick"]),
        ("cut elmwick power", ["Power cut, Elmwick", "Elmwick: Power cut"], ["Power cut", "Elmwick"]),
        ("england bank", ["Bank of England", "the Bank of England"], ["Bank of England"]),
        ("power cut", ["power cut", "power cut", "power is back", "no power", "power again"], ["power", "cut"]),
        ("fire big harbour", ["big harbour fire", "big harbour fire"], ["big harbour fire"]),
        ("a1 b1 c1 d1", ["a1 b1 c1 d1", "a1 b1 c1 d1"], ["a1 b1 c1", "d1"]),
        ("sent", ["sent off", "Sent off", "sent off", "sent home"], ["sent off"]),
        ("sent", ["sent off", "sent home", "sent. Off we go"], ["sent"]),
        ("#elmwick fire", ["#Elmwick fire", "#Elmwick fire"], ["#Elmwick", "fire"]),
        ("elmwick #elmwick", ["Elmwick, #elmwick", "Elmwick, #elmwick"], ["Elmwick"]),
        ("", ["nothing shared"], []),
    ],
)
def test_words_are_shown_as_people_mostly_wrote_them(words, texts, expected):
    assert names(words, *texts) == expected


def test_a_tag_that_holds_two_words_does_not_use_up_the_second():
    tokens = tokenised("＃ElmwickFlood", "Elmwick, Flood", "Elmwick, Flood").tokens
    assert names_of(tokens, 2, [(0, 0), (1, 0), (0, 1), (1, 2), (0, 3), (1, 4)]) == ["Elmwick", "Flood"]


def test_only_the_best_are_shown():
    words = [f"word{number}" for number in range(40)]
    assert names(" ".join(words), ", ".join(words), ", ".join(reversed(words))) == words[:KEYWORDS]
