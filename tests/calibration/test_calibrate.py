"""`upwell calibrate` on generated streams whose steady and changing words are known."""

import json
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from tests.support.in_process import run
from upwell.calibration.deviation import deviations
from upwell.calibration.findings import calibrate
from upwell.calibration.plot import plot_of
from upwell.calibration.usage import SHORTEST_WINDOW, measure_usage
from upwell.model.errors import UpwellError
from upwell.model.posts import CONTENT, Batch, as_posts
from upwell.settings.detection import Filtering, WordLists
from upwell.stages.streaming import tokenised_spans

START = datetime(2024, 4, 1, tzinfo=UTC)


def stream(chances, posts=20_000, seconds=4 * 3600, lang="en", rising=False):
    """`chances` gives each word's chance of being in a post, as a number or a function of the time from 0 to 1."""
    random = np.random.default_rng(len(chances))
    times = np.sort(random.power(3 if rising else 1, posts))
    used = {word: random.random(posts) < (how(times) if callable(how) else how) for word, how in chances.items()}
    return [
        {
            "created_at": START + timedelta(seconds=time * seconds),
            "text": " ".join([*(f"n{post}x{part}" for part in range(4)), *(word for word in used if used[word][post])]),
            "lang": lang,
        }
        for post, time in enumerate(times)
    ]


def batches(posts):
    return map(Batch, as_posts(pl.DataFrame(posts, CONTENT)).sort("created_at").iter_slices(7000))


def calibrated(posts):
    return calibrate(batches(posts), Filtering(), WordLists())


def learned(posts):
    return set(calibrated(posts).words.filter(verdict="learned")["word"])


def test_steady_words_are_learned_and_no_kind_of_keyword_is():
    chances = {
        "basically": 0.2,
        "anyway": 0.05,
        "يعني": 0.1,
        "goalkeeper": lambda time: np.where(np.abs(time - 0.5) < 0.02, 0.9, 0.02),
        "invasion": lambda time: np.where(time > 0.6, 0.3, 0.02),
        "referee": lambda time: np.where(np.abs(time - 0.701) < 0.001, 1, 0.1),  # Steady but for half a minute.
        "seldom": 0.003,
        **dict.fromkeys(["Lisbon", "#derby", "@newsdesk", "2024"], 0.1),
    }
    assert learned(stream(chances, rising=True)) == {"basically", "anyway", "يعني"}


def test_a_language_that_wakes_up_keeps_its_stopwords_and_another_language_keeps_its_keywords():
    english = stream({"basically": 0.2, "red": lambda time: np.where(time > 0.7, 0.5, 0)}, 10_000)
    spanish = stream({"pues": 0.2, "bueno": 0.2, "red": 0.2}, 10_000, lang="es", rising=True)
    assert learned(english + spanish) == {"basically", "pues", "bueno"}


def test_the_deviation_is_that_of_a_plain_count():
    posts = stream({"tide": lambda time: time / 2}, 3000)
    usage = measure_usage(tokenised_spans(batches(posts), Filtering(), WordLists(), SHORTEST_WINDOW))
    uses, volume = np.zeros(24), np.zeros(24)
    for post in posts:
        window = (post["created_at"] - START).seconds // 600
        uses[window] += "tide" in post["text"]
        volume[window] += len(post["text"].split())
    expected = np.sqrt(np.cov(uses / volume, aweights=volume, ddof=0)) / (uses.sum() / volume.sum())
    assert deviations(usage).filter(size=600)["deviation"].item() == pytest.approx(expected, abs=1e-5)


def test_a_thinner_stream_is_advised_a_longer_window():
    chances = {f"topic{n}": lambda time, n=n: 0.03 * (1 + 0.7 * np.sin(12 * time + n)) for n in range(20)}
    busy, thin = (calibrated(stream(chances, 10_000, hours * 3600)).window for hours in (1, 48))
    # Noise equals the real deviation of 0.5 at 4 uses a window: 48 seconds, and 38 minutes.
    assert (busy, thin) == (60, 3600)


def drawn(posts):
    image = ElementTree.fromstring(plot_of(calibrated(posts)))
    return {node.get("id"): node for node in image.iter()}, "".join(image.itertext())


def test_the_plot_advises_the_first_size_at_which_its_noise_is_below_its_real_deviation():
    chances = {f"topic{n}": lambda time, n=n: 0.03 * (1 + 0.7 * np.sin(12 * time + n)) for n in range(20)}
    nodes, text = drawn(stream(chances | {"basically": 0.5, "anyway": 0.3}, 10_000, 3600))
    noise, real = ([point.split(",") for point in nodes[name].get("points").split()] for name in ("noise", "real"))
    crossing = next(x for (x, y), (_, real_y) in zip(noise, real, strict=True) if float(y) >= float(real_y))
    assert nodes["advised"].get("d").startswith(f"M{crossing} ") and crossing != noise[0][0]
    assert "advised: 1m" in text
    assert set("".join(nodes["learned"].itertext()).split()) == {"basically", "anyway"}


def test_the_plot_says_at_least_when_the_sample_is_too_short():
    _, text = drawn(stream({f"topic{n}": 0.08 for n in range(10)}, 1500, 420))
    assert "advised: 30s at least" in text


@pytest.mark.parametrize("posts", [[], stream({"basically": 0.5}, 50), stream({"basically": 0.5}, 1000, seconds=5)])
def test_too_little_input_is_one_clear_error(posts):
    with pytest.raises(UpwellError, match="to calibrate on"):
        calibrated(posts)


def test_the_output_is_a_list_that_detect_uses_as_it_is(tmp_path):
    posts, stopwords, plot = (tmp_path / name for name in ("posts.jsonl", "stopwords.txt", "plot.svg"))
    chances = {"the": 0.5, "basically": 0.3, "goal": lambda time: time**4}
    posts.write_text("\n".join(json.dumps(post, default=str) for post in stream(chances, 4000)))
    done = run("calibrate", posts, "--plot", plot)
    assert [line for line in done.stdout.splitlines() if not line.startswith("# ")] == ["basically", "the"]
    assert "Advised: --window" in done.stderr
    assert {"goal", "basically"} <= set(ElementTree.parse(plot).getroot().itertext())

    def keywords(*flags):
        lines = run("detect", posts, "--score=paper", "--top=0", "--format=jsonl", *flags).stdout.splitlines()
        return {burst["keyword"] for line in lines for burst in json.loads(line)["bursts"]}

    stopwords.write_bytes(done.stdout_bytes)
    assert "basically" in keywords()
    assert keywords("--stopwords", stopwords) & {"basically", "goal"} == {"goal"}
