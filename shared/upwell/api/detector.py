"""A pipeline that is given posts as they come."""

from pathlib import Path
from typing import Any, Self

from upwell.api.arguments import Posts, batches_of, naming_arguments, settings_from
from upwell.settings.detection import Filtering, Ranking, WordLists
from upwell.settings.reading import Reading
from upwell.stages import saving
from upwell.stages.pipeline import Pipeline, Results, gathered
from upwell.text.rule_files import RuleFiles

# Threads pay from this many posts in one call.
_MANY_POSTS = 30_000


class Detector:
    """Finds stories and bursts in posts as they come. Its results are those of `upwell stories` and `upwell detect`.

    The settings are the commands' flags as keyword arguments, such as `window="1m"` or `languages=["en", "es"]`. One
    that is wrong raises at once. A detector is used by one thread at a time.

    >>> import upwell
    >>> posts, detector = upwell.demo_posts(minutes=30), upwell.Detector(window="10m")
    >>> told = detector.update(posts)
    >>> len(told.windows), told.stories[0]["state"]
    (2, 'new')
    >>> len(detector.finish().windows)
    1
    """

    def __init__(self, **settings: Any) -> None:
        self._ranking, self._filtering, self._word_lists, self._reading = settings_from(
            settings, Ranking, Filtering, WordLists, Reading
        )
        self._rules, self._pipeline = RuleFiles(self._word_lists), Pipeline(self._ranking, self._filtering)

    def update(self, posts: Posts) -> Results:
        """Take more posts, and return the `windows` that closed and the `stories` messages that were sent.

        The posts of one call may be in any order, and repeated ids are dropped only within it. A post that is older
        than the open window counts in that window. A second is decided, and a window closed, when a later post comes.
        If the posts cannot be read, none is taken.
        """
        with naming_arguments():
            batches = list(batches_of(posts, self._reading, _MANY_POSTS))
        pipeline = self._pipeline
        pieces = (piece for batch in batches for piece in pipeline.sequencer.add(batch.posts, self._rules.current()))
        return gathered(pipeline.run(pieces)) if len(batches) > 1 else pipeline.take(pieces)

    def finish(self) -> Results:
        """Say that the input has ended: decide its last second, and close its last window."""
        return self._pipeline.take(self._pipeline.sequencer.finish(self._rules.current()))

    def save(self, path: str | Path) -> None:
        """Write the settings and all the state to a file, which is replaced whole or not at all."""
        word_lists = {name: str(file.absolute()) for name, file in vars(self._word_lists).items() if file}
        reading = {name: value for name, value in vars(self._reading).items() if value is not None}
        saving.save(path, saving.Saved(self._ranking, self._filtering, word_lists | reading, self._pipeline.state))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """A detector that goes on exactly where the saved one was."""
        saved = saving.load(path)
        detector = cls(**saved.other_settings)
        detector._ranking, detector._filtering = saved.ranking, saved.filtering
        detector._pipeline = Pipeline(saved.ranking, saved.filtering, saved.pipeline)
        return detector
