"""Reads the user's stopwords and block list."""

import logging
from pathlib import Path

from upwell.model.errors import UpwellError
from upwell.model.rules import Rules
from upwell.settings.detection import WordLists

LARGEST_FILE = 1_000_000
log = logging.getLogger(__name__)


class RuleFiles:
    """Reads the files again whenever they change."""

    def __init__(self, word_lists: WordLists) -> None:
        self._paths = (word_lists.stopwords, word_lists.blocklist)
        self._versions = self._current_versions()
        self._rules = self._read()

    def current(self) -> Rules:
        """A running service keeps its last good lists while a file is missing or unreadable."""
        versions = self._current_versions()
        if versions != self._versions:
            self._versions = versions
            try:
                self._rules = self._read()
                log.info("The word lists changed; they apply from the next window.")
            except UpwellError as error:
                log.warning("Keeping the earlier word lists: %s", error)
        return self._rules

    def _current_versions(self) -> list[tuple[int, ...] | None]:
        return [_version(path) if path else None for path in self._paths]

    def _read(self) -> Rules:
        stopwords, blocked = (_entries(path) if path else [] for path in self._paths)
        return Rules(
            tuple(stopwords),
            tuple(entry for entry in blocked if not entry.startswith("@")),
            tuple(entry[1:].lower() for entry in blocked if entry.startswith("@")),
        )


def _version(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if path.is_file() else ()


def _entries(path: Path) -> list[str]:
    """One entry a line. "# " starts a comment, and "#word" is a tag."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise UpwellError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UpwellError(f"{path} is not UTF-8; save it as UTF-8") from None
    if len(text) > LARGEST_FILE:
        raise UpwellError(f"{path} is longer than the limit of {LARGEST_FILE:,} characters")
    lines = {line.strip() for line in text.splitlines()}
    return sorted(line for line in lines if line and line.split()[0] != "#")
