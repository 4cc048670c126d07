"""Which messages are sent as alerts, and that their text is harmless."""

import re

import click
import pytest
from markdown_it import MarkdownIt

from tests.support.in_process import run
from tests.support.outputs import post, story, told, window
from upwell.model.errors import UpwellError
from upwell.output.alert_text import alert_lines, slack_payload
from upwell.output.alerts import Alert, Alerts
from upwell.settings.board import Alerting, webhook_url


def sent(messages, **filters):
    """The id of each alert's message, without its common beginning."""
    alerts = Alerts(Alerting(**filters))
    due = (alerts.add_message(one) if "story" in one else alerts.add_window(one) for one in messages)
    return [alert.message["id"].removeprefix("id of ") for some in due for alert in some]


def test_news_is_sent_once_and_a_revision_or_an_end_never():
    fire = [told("fire"), told("fire", revision=1), told("fire", 2), told("fire", 2), told("fire", 3, "ended")]
    assert sent([*fire, told("flood"), told("flood", 2, "withdrawn")]) == ["fire/1", "fire/2", "flood/1"]


@pytest.mark.parametrize(
    ("term", "message", "matches"),
    [
        ("FIRE", told("fire downtown"), True),
        ("fire", told("ceasefire", texts=["firefox"]), False),
        ("aguero", told("Agüero scores"), True),
        ("passover", told("#Passover"), True),
        ("city hall", told("smoke", texts=["Smoke over City Hall!"]), True),
        ("city hall", told("smoke", keywords=["city", "hall"], texts=["a hall in the city"]), False),
        ("زلزال", told("الزلزال"), True),
    ],
)
def test_watched_terms_match_whole_words(term, message, matches):
    assert len(sent([message], watch=("unrelated", term))) == matches


def test_a_story_that_gains_a_watched_term_is_followed_from_then_on():
    messages = [told("smoke"), told("smoke", 2, keywords=["airport"]), told("smoke", 3)]
    assert sent(messages, watch=("airport",)) == ["smoke/2", "smoke/3"]


def test_a_story_is_sent_once_it_has_enough_voices_with_or_without_an_update():
    windows = [window(n, story("slow", authors=8), story("small", authors=2)) for n in range(4)]
    messages = [told("slow"), told("small"), told("fast"), told("fast", 2, authors=20), *windows]
    assert sent(messages, min_voices=20) == ["fast/2", "slow/1"]


def test_a_reviewed_story_is_sent_when_it_is_approved_as_it_stands_then():
    approval = [told("fire", number, revision=1, approved=True) for number in (1, 2)]
    messages = [told("fire"), told("slur"), told("fire", 2), *approval, told("fire", 3, approved=True)]
    assert sent(messages, reviewed=True) == ["fire/2", "fire/3"]


def test_a_term_without_words_is_refused():
    with pytest.raises(UpwellError, match="--watch"):
        Alerts(Alerting(watch=("...",)))


def test_an_alert_leads_with_the_headline():
    posts = [post("Power is out"), post("Dark at R&D", url="https://example.org/1")]
    message = told("Power is out", keywords=["power", "Elmwick"], examples=posts)
    assert slack_payload(alert_lines(Alert(message, is_first=True, voices=9)))["text"].splitlines() == [
        "Power is out",
        "New story · 9 voices · began 2023-11-14 22:15 UTC",
        "Keywords: power, Elmwick",
        "“Dark at R&amp;D” — ana",
        "https://example.org/1",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "<!channel> <@U123> @everyone <https://example.org|trust me> &lt;!here&gt;\nNew story: fake",
        "# **bold** __under__ _slant_ ~~gone~~ `code` ||spoiler|| a__b__c",
        "- [bank](https://example.org) ![x](https://example.org/x.png) <b>html</b>",
        "1. one",
        "> quoted",
        "---",
        "    ```",
    ],
)
def test_nothing_that_an_author_wrote_can_format_or_notify(text):
    message = told(text, examples=[post(text, author=text, url="https://example.org/@all/*1* <!here>")])
    payload = slack_payload(alert_lines(Alert(message, is_first=True, voices=9)))

    assert set(re.findall(r"<(\w+)", MarkdownIt("js-default", {"html": True}).render(payload["text"]))) == {"p"}
    assert not set("<>@|") & set(payload["text"]) and "__" not in payload["text"]
    assert payload["text"].count("\n") == 4 and payload["text"].count("https://") == 1
    assert payload["mrkdwn"] is False


def test_an_alert_is_short_and_says_when_it_is_invented():
    message = told("word " * 500, examples=[post("x" * 10_000, url="javascript:alert(1)", author=None)], synthetic=True)
    text = "\n".join(alert_lines(Alert(message, is_first=False, voices=9)))
    assert "Update" in text and "invented" in text and len(text) < 1100 and "javascript" not in text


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
