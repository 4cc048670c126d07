"""Functions of a whole table of posts. Each returns a Polars frame."""

from datetime import date, datetime
from typing import Any

import polars as pl

from upwell.api.arguments import Posts, batches_of, naming_arguments, settings_from, whole
from upwell.live.demo_stream import demo_batches
from upwell.model.errors import UpwellError
from upwell.output.spreadsheet import burst_rows
from upwell.settings.detection import Filtering, Period, Ranking, StorySettings, WordLists
from upwell.settings.reading import Reading
from upwell.settings.relating import Relating
from upwell.stages.pipeline import Pipeline, detect
from upwell.stages.streaming import sequenced, up_to
from upwell.stories.summary import Summary
from upwell.text.rule_files import RuleFiles

_EXAMPLE = pl.Struct(dict.fromkeys(["id", "created_at", "author", "url", "text", "lang"], pl.String))
_STORY = {"headline": pl.String, "title": pl.String, "keywords": pl.List(pl.String)}
_MESSAGES = {
    **dict.fromkeys(["id", "story", "state", "at", "began"], pl.String),
    **_STORY,
    **{
        "score": pl.Float64,
        "authors": pl.Int64,
        "examples": pl.List(_EXAMPLE),
        "lang": pl.String,
        "revision": pl.Int64,
    },
}
_SUMMARY = {
    **{"rank": pl.Int64, **dict.fromkeys(["story", "began", "at", "ended"], pl.String)},
    **_STORY,
    **{"authors": pl.Int64, "updates": pl.Int64, "examples": pl.List(_EXAMPLE)},
}
_BURSTS = {
    **{"window_start": pl.String, "window_end": pl.String, "posts": pl.Int64, "language": pl.String, "rank": pl.Int64},
    **{"keyword": pl.String, "score": pl.Float64, "count": pl.Int64, "expected": pl.Float64, "dispersion": pl.Float64},
}
_TIMES = ("at", "began", "ended", "window_start", "window_end")


def read_posts(*sources: Posts, **settings: Any) -> pl.DataFrame:
    """Read files, or one table, as the commands do: one row a post, in time order, without repeats.

    The settings say how to read a layout that is not recognised: `text_field`, `time_field`, `author_field`,
    `timezone`, `encoding` and `date_order`. A warning says if records were skipped.

    >>> import polars as pl, upwell
    >>> table = pl.DataFrame({"when": ["2030-05-04 09:20"], "user": ["ana"], "message": ["Fog on the coast"]})
    >>> upwell.read_posts(table, time_field="when").select("author", "text").row(0)
    ('ana', 'Fog on the coast')
    """
    [reading] = settings_from(settings, Reading)
    if not sources:
        raise TypeError("read_posts() needs the path of a file, or a table")
    with naming_arguments():
        return whole(batches_of(sources[0] if len(sources) == 1 else sources, reading))


def demo_posts(minutes: int = 120) -> pl.DataFrame:
    """The synthetic stream of `--source demo`, to try things on.

    >>> import upwell
    >>> upwell.demo_posts(minutes=1).columns[:4]
    ['id', 'created_at', 'text', 'author']
    """
    return whole(demo_batches(minutes=minutes))


def find_stories(posts: Posts, *, summary: bool = False, **settings: Any) -> pl.DataFrame:
    """What `upwell stories` prints: one row a message or, with `summary`, one row a story, the biggest first.

    `posts` is a Polars, pandas or Arrow table, a list of dictionaries or the path of a file, in any order. The settings
    are the command's flags, such as `since="2030-05-04"`, `sensitivity=2` or `languages=["en"]`.

    >>> import upwell
    >>> upwell.find_stories(upwell.demo_posts(minutes=30)).select("state", "headline").row(0)  # doctest: +ELLIPSIS
    ('new', '...')
    """
    groups = settings_from(settings, StorySettings, Period, Filtering, WordLists, Reading)
    story_settings, period, filtering, word_lists, reading = groups
    pipeline, summed = Pipeline(Ranking(**vars(story_settings)), filtering, windows=False), Summary(period.first)
    with naming_arguments():
        pieces = sequenced(batches_of(posts, reading), pipeline.sequencer, RuleFiles(word_lists))
        messages = [message for results in pipeline.run(up_to(pieces, period.until)) for message in results.stories]
    if not summary:
        return _frame([message for message in messages if message["at"] >= period.first], _MESSAGES)
    for message in messages:
        summed.add(message)
    return _frame(summed.rows(pipeline.merge.engine.voices_so_far()), _SUMMARY)


def find_bursts(posts: Posts, **settings: Any) -> pl.DataFrame:
    """The keywords that `upwell detect` lists: one row for each keyword of each window.

    `posts` is as for `find_stories`. The settings are the command's flags, such as `window="1m"` or `top=0`.
    `language` is null except in the lists that `per_language=True` adds.

    >>> import upwell
    >>> upwell.find_bursts(upwell.demo_posts(minutes=30), window="1m", top=1)["rank"].unique().to_list()
    [1]
    """
    ranking, filtering, word_lists, reading = settings_from(settings, Ranking, Filtering, WordLists, Reading)
    with naming_arguments():
        windows = detect(batches_of(posts, reading), ranking, filtering, word_lists)
        return _frame([row for window in windows for row in burst_rows(window)], _BURSTS)


def find_related(
    posts: Posts, *, term: str | None = None, until: date | str | None = None, decisions: Any = None, **settings: Any
) -> pl.DataFrame:
    """The terms that rise and fall together over days, as `upwell relate` lists them: one row a pair.

    `posts` is as for `find_stories`. `term` keeps the pairs of one term, `until` is the last day to use, and
    `decisions` is the path of an edited CSV file. The settings are the command's other flags, such as `days=14`.

    >>> import upwell
    >>> def text(day, person):  # A strike comes up on three days, and the ferries on the day after each.
    ...     topic = "strike" if day in (4, 11, 23) else "ferries" if day in (5, 12, 24) else "lunch"
    ...     return f"{topic if person < 30 else 'coffee'} {day}x{person}"
    >>> posts = [
    ...     {"time": f"2030-05-{day:02} 12:00", "author": f"user{person}", "text": text(day, person), "lang": "en"}
    ...     for day in range(1, 31) for person in range(100)
    ... ]
    >>> upwell.find_related(posts, term="strike").select("a", "b", "lag_days").row(0)
    ('strike', 'ferries', 1)
    """
    from upwell.relations.frames import related_frame

    relating, filtering, word_lists, reading = settings_from(settings, Relating, Filtering, WordLists, Reading)
    try:
        last_day = None if until is None else datetime.fromisoformat(str(until)).date()
    except ValueError:
        raise UpwellError(f"until: {until!r} is not a date such as 2030-05-04") from None
    with naming_arguments():
        return related_frame(batches_of(posts, reading), relating, filtering, word_lists, last_day, term, decisions)


def _frame(rows: list[Any], schema: dict[str, Any]) -> pl.DataFrame:
    times = [name for name in _TIMES if name in schema]
    return pl.DataFrame(rows, schema).with_columns(pl.col(times).str.to_datetime("%FT%TZ", time_zone="UTC"))
