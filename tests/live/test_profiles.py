"""Bluesky's authors are shown by handle, and only if they allow it."""

import copy

import pytest

from tests.support.live_servers import serving_bluesky
from upwell.live.profiles import KEPT_SECONDS, RETRY_SECONDS, BlockedByHandle, Profiles
from upwell.model.rules import Rules

ANN, SHY, GONE = "did:plc:ann", "did:plc:shy", "did:plc:gone"


@pytest.fixture
def bluesky():
    with serving_bluesky() as (server, urls):
        server.handles |= {ANN: "ann.example", SHY: "shy.example"}
        server.members_only.add(SHY)
        server.now = 0
        server.profiles = Profiles(urls["bluesky_api_url"], lambda: server.now)
        yield server


def story(*authors):
    examples = [{"author": author, "text": f"words {number}"} for number, author in enumerate(authors)]
    return {"headline": "words 0", "headline_author": authors[0], "examples": examples}


def test_authors_get_their_handles_and_the_shy_and_the_gone_are_left_out(bluesky):
    window = {"posts": 3, "stories": [story(ANN, SHY, GONE, "bob", None), story(SHY, ANN)]}
    before = copy.deepcopy(window)
    first, second = bluesky.profiles.shown(window)["stories"]
    assert [example["author"] for example in first["examples"]] == ["ann.example", "bob", None]
    assert (first["headline"], first["headline_author"]) == ("words 0", "ann.example")
    assert second == {"headline": "", "examples": [{"author": "ann.example", "text": "words 1"}]}
    assert bluesky.profiles.shown(window["stories"][1]) == second
    assert window == before and len(bluesky.look_ups) == 1


def test_a_change_of_mind_is_noticed_and_many_authors_are_asked_for_in_parts(bluesky):
    assert bluesky.profiles.shown(story(ANN))["examples"]
    bluesky.members_only.add(ANN)
    bluesky.now += KEPT_SECONDS + 1
    assert not bluesky.profiles.shown(story(ANN, *(f"did:plc:n{number}" for number in range(30))))["examples"]
    assert list(map(len, bluesky.look_ups)) == [1, 25, 6]


def test_nothing_is_shown_unchecked_while_the_api_is_down(bluesky, caplog):
    bluesky.api_status = 503
    assert [bluesky.profiles.shown(story(ANN))["examples"] for _ in range(3)] == [[]] * 3
    assert len(bluesky.look_ups) == 1 and "cannot look up profiles" in caplog.text
    bluesky.api_status, bluesky.now = 200, RETRY_SECONDS
    assert bluesky.profiles.shown(story(ANN))["headline"] == "words 0"


def test_a_failed_look_up_unblocks_nobody_and_is_tried_again(bluesky):
    lists = [Rules(blocked_authors=("ann.example",))]
    rules = BlockedByHandle(lambda: lists[-1], bluesky.profiles)
    assert ANN in rules().blocked_authors
    lists.append(Rules(blocked_authors=("ann.example", "shy.example")))
    bluesky.api_status, bluesky.now = 503, KEPT_SECONDS + 1
    assert {ANN, SHY} & set(rules().blocked_authors) == {ANN}
    bluesky.api_status, bluesky.now = 200, bluesky.now + RETRY_SECONDS
    assert {ANN, SHY} <= set(rules().blocked_authors)
