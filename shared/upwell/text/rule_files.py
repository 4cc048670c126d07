"""Reads the user's stopwords and block list."""

import logging
import re
from dataclasses import replace
from pathlib import Path

from upwell.model.errors import UpwellError
from upwell.model.rules import Rules
from upwell.settings.detection import WordLists
from upwell.text.blocking import host_and_path
from upwell.text.words import word_keys

LARGEST_FILE = 1_000_000
_HOST = r"(?:[\w-]+\.)+[^\W\d_][\w-]+"
_SITE = re.compile(rf"(?:[a-z]+://|@?\*@|@?\*\.)?{_HOST}\.?(?::\d+)?(?:[/?]\S*)?", re.IGNORECASE)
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
        stopwords, blocklist = self._paths
        blocked = _block_list(blocklist) if blocklist else Rules()
        return replace(blocked, stopwords=tuple(sorted(_entries(stopwords))) if stopwords else ())


def _block_list(path: Path) -> Rules:
    """An entry that can match nothing is reported and left out, so that it does not cost the user the others."""
    entries = _entries(path)
    terms, authors, sites = set(), set(), set()
    for (entry, line), words in zip(entries.items(), word_keys(list(entries)), strict=True):
        is_site = _SITE.fullmatch(entry)
        if is_site:
            sites.add("".join(host_and_path(entry.lstrip("@*."))))
        if is_site and not re.fullmatch(_HOST, entry):
            continue
        is_author = entry.startswith("@")
        if is_author and entry[1:].strip() and "*" not in entry:
            authors.add(entry[1:].strip().lower())
        elif words and not is_author:
            terms.add(entry)  # "Node.js" has the shape of a site too.
            if entry != entry.strip("*"):
                log.warning("%s, line %d: * is no wildcard, so %r matches only whole words.", path, line, entry)
        elif not is_site:
            log.warning("%s, line %d: %r can match nothing. Name a word, an @author or a site.", path, line, entry)
    return Rules(
        blocked_terms=tuple(sorted(terms)), blocked_authors=tuple(sorted(authors)), blocked_sites=tuple(sorted(sites))
    )


def _version(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_ino, status.st_size, status.st_mtime_ns) if path.is_file() else ()


def _entries(path: Path) -> dict[str, int]:
    """Each entry with the number of its line. "# " starts a comment, and "#word" is a tag."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise UpwellError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UpwellError(f"{path} is not UTF-8; save it as UTF-8") from None
    if len(text) > LARGEST_FILE:
        raise UpwellError(f"{path} is longer than the limit of {LARGEST_FILE:,} characters")
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return {line: number for number, line in lines if line and line.split()[0] != "#"}
