import polars as pl
import pytest

from tests.support.streams import Stream, all_keywords
from tests.support.words import cleaned
from upwell.model.rules import Rules
from upwell.settings.detection import WordLists
from upwell.text.blocking import blocked_or_hidden, dropped_by
from upwell.text.rule_files import RuleFiles


@pytest.fixture
def listing(tmp_path):
    def write(*lines):
        (tmp_path / "blocked.txt").write_text("\n".join(lines), "utf-8")
        return WordLists(blocklist=tmp_path / "blocked.txt")

    return write


def post(text="hello", author="ada", url=None):
    return pl.DataFrame([(text, author, url)], dict.fromkeys(["text", "author", "url"], pl.String), orient="row")


def test_an_entry_that_can_match_nothing_is_reported_with_its_line(listing, caplog):
    rules = RuleFiles(listing("# comment", "@*", "ash", "", "🔥", "@", "spam*", "@Troll", "https://", "RT")).current()
    assert rules == Rules(blocked_terms=("ash", "spam*"), blocked_authors=("troll",))
    assert [record.getMessage().split(", ")[1].split(":")[0] for record in caplog.records] == [
        f"line {number}" for number in (2, 5, 6, 7, 9, 10)
    ]


@pytest.mark.parametrize("entry", ["spam.example", "https://www.Spam.example/", "*.spam.example", "@*@spam.example"])
def test_a_site_blocks_its_accounts_and_links_to_it(listing, entry, caplog):
    rules = RuleFiles(listing(entry)).current()
    dropped = [
        post(author="bot@spam.example"),
        post(author="bot.eu.spam.example"),
        post(url="https://spam.example/@bot/1"),
        post("RT @bot@spam.example: buy"),
        post("buy (https://shop.SPAM.example:8443/x?y)."),
        post('<a href="http://spam.example">buy</a>'),
    ]
    kept = [
        post(author=None),
        post(author="bot@nospam.example"),
        post("https://spam.example.org/x https://a.example/spam.example"),
    ]
    assert dropped_by(pl.concat(dropped + kept), rules).to_list() == [True] * len(dropped) + [False] * len(kept)
    assert not caplog.records


def test_a_server_may_be_written_as_a_handle(listing):
    rules = RuleFiles(listing("@spam.example")).current()
    posts = pl.concat(post(author=name) for name in ["spam.example", "bot@Spam.example", "bot@ham.example"])
    assert dropped_by(posts, rules).to_list() == [True, True, False]


def test_an_empty_list_blocks_nothing(listing):
    assert RuleFiles(listing("# comment")).current() == Rules()


def test_an_address_with_a_path_blocks_only_what_is_under_it(listing):
    rules = RuleFiles(listing("https://video.example/c/troll")).current()
    texts = ["https://video.example/c/troll/1", "https://video.example/c/trolley", "https://video.example/"]
    assert dropped_by(pl.concat(map(post, texts)), rules).to_list() == [True, False, False]


def test_a_blocked_domain_does_not_trend(listing):
    stream = Stream(minutes=12)
    stream.event(11, "MoonBux moon.co.uk/win")
    stream.event(11, "eruption")
    assert all_keywords(stream.detect(listing("moon.co.uk"))) == ["eruption"]


def test_a_blocked_term_hides_a_post_wherever_it_stands():
    rules = Rules(blocked_terms=("ash", "Node.js"), blocked_authors=("troll",))
    texts = ["ásh falls", "buy $ASH", "node.js", "> ash\nno", "@troll no", "@ada ashes", "&gt; fine\nyes"]
    assert blocked_or_hidden(pl.concat(map(post, texts)), rules).tolist() == [True] * 5 + [False] * 2
    assert cleaned(*texts[3:], rules=rules).posts["hidden"].to_list() == [True, True, None, None]
