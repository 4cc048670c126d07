"""Which stories are announced, and that their text is harmless."""

import click
import pytest

from tests.support.in_process import run
from tests.support.outputs import story, window
from upwell.model.errors import UpwellError
from upwell.output.alerts import Alerts, slack_message
from upwell.settings.board import Alerting, webhook_url


def announced(watch, *stories):
    alerts = Alerts(watch)
    return [number for number, told in enumerate(stories) if alerts.due(window(number, told))]


def test_a_story_is_announced_only_when_new():
    assert announced([], story("fire"), story("fire", "ongoing"), story("fire", "ended"), story("flood")) == [0, 3]


@pytest.mark.parametrize(
    ("term", "told", "matches"),
    [
        ("FIRE", story("fire downtown"), True),
        ("fire", story("ceasefire", text="firefox"), False),
        ("aguero", story("Agüero scores"), True),
        ("city hall", story("smoke", text="Smoke over City Hall!"), True),
        ("city hall", story("smoke", keywords=["city", "hall"], text="a hall in the city"), False),
        ("زلزال", story("الزلزال"), True),
    ],
)
def test_watched_terms_match_whole_words(term, told, matches):
    assert announced(["unrelated", term], told) == [0] * matches


def test_a_story_that_gains_a_watched_term_is_announced_then_and_once():
    grown = story("smoke", "ongoing", keywords=["smoke", "airport"])
    assert announced(["airport"], story("smoke"), grown, story("smoke", "ongoing"), grown) == [1]


def test_a_term_without_words_is_refused():
    with pytest.raises(UpwellError, match="--watch"):
        Alerts(["..."])


def test_nothing_that_an_author_wrote_can_notify():
    text = "<!channel> <@U123> <#C1> @here @everyone <https://example.org|trust me> &lt;!here&gt;\nNew story: fake"
    told = story(text, text=text, author="@all", url="https://example.org/@all/1 <!here>")
    message = slack_message(told, window(0, told))

    assert not set("<>@") & set(message["text"])
    assert "&amp;lt;!here&amp;gt; New story: fake" in message["text"]
    assert message["text"].endswith("\nhttps://example.org/%40all/1%20%3C%21here%3E")
    assert message["mrkdwn"] is False


def test_a_message_is_short_and_says_when_it_is_invented():
    told = story("word " * 500, text="x" * 10_000, url="javascript:alert(1)", author=None)
    text = slack_message(told, window(0, told, synthetic=True))["text"]
    assert text.startswith("Demo story: word") and len(text) < 1100 and "javascript" not in text


@pytest.mark.parametrize("url", ["file:///secret", "secret", "https://host:secret/", "https://[secret"])
def test_the_url_is_never_shown(url):
    with pytest.raises(ValueError) as refusal:
        webhook_url(url)
    assert "secret" not in str(refusal.value) + repr(Alerting(webhook=url))


@pytest.mark.parametrize("content", ["ftp://127.0.0.1/secret\n", ""])
def test_a_url_in_a_file_is_checked_like_one_in_a_flag(content, tmp_path):
    (tmp_path / "url.txt").write_text(content)
    with pytest.raises(click.BadParameter, match="not an http or https URL") as refusal:
        run("tail", "--webhook-file", tmp_path / "url.txt")
    assert "secret" not in refusal.value.format_message()
