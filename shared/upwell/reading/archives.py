"""Finds the files that may hold posts in a folder, or in a zip file as a platform hands it out."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec

from upwell.model.errors import UpwellError
from upwell.reading.sources import XLS_MARK, ZIP_MARK, Source

# Hidden files, media, and the scripts and pages of a viewer. Of an X archive's scripts, only some hold posts.
_IGNORED = re.compile(
    r"""(?xi) (?:^|/)(?:\.|__MACOSX/|_SUCCESS$|~\$)
    | \.(?:jpe?g|png|gif|web[pm]|svg|ico|heic|avif|tgs|mp[34]|m4[av]|mov|og[agv]|opus|wav|[ot]tf|woff2?|eot|css|html?)$
    | (?:^|/)(?!(?:tweets?|community-tweet|direct-messages(?:-group)?)(?:-part\d+)?\.js$)[^/]*\.js$"""
)
# Files that together give an export away, with the paths beside them that hold something other than its posts.
_SLACK = ("channels.json", "users.json")
_EXPORTS = {
    ("tweets.js",): r"\w+_media/|README",
    ("outbox.json",): r"(?:actor|likes|bookmarks)\.json$|media_attachments/",  # Mastodon.
    ("result.json",): r"(?:chats/chat_\d+|files|stickers|contacts)/",  # Telegram.
    _SLACK: r"[^/]+\.json$|__uploads/",
}
# Where the downloads of an account from Facebook, Instagram and Discord keep its private messages.
_PRIVATE = re.compile(
    r"(?:^|/)messages/(?:inbox|archived_threads|message_requests|filtered_threads|e2ee_cutover|c\d+)/"
)


class ArchivedFile(NamedTuple):
    name: str
    path: Path | zipfile.Path
    is_private: bool


def is_workbook(source: Source) -> bool:
    if not source.head.startswith(ZIP_MARK):
        return source.head.startswith(XLS_MARK)
    with _opened(source) as archive:
        return not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist())


def in_folder(path: str) -> Iterator[ArchivedFile]:
    root = Path(path)
    return _members(
        root.as_posix(), {file.relative_to(root).as_posix(): file for file in root.rglob("*") if file.is_file()}
    )


def in_zip(source: Source) -> Iterator[ArchivedFile]:
    with _opened(source) as archive:
        names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
        yield from _members(source.name, {name: zipfile.Path(archive, name) for name in names})


def _members(container: str, files: Mapping[str, Path | zipfile.Path]) -> Iterator[ArchivedFile]:
    ignored, private = [_IGNORED], [_PRIVATE]
    for (name, file), (signs, others) in product(files.items(), _EXPORTS.items()):
        folder = name.removesuffix(file.name)
        if file.name == signs[0] and all(folder + sign in files for sign in signs):
            ignored.append(re.compile(f"^{re.escape(folder)}(?:{others})"))
            if signs == _SLACK:  # A folder that is not a public channel's is a private chat.
                public = "|".join(map(re.escape, _channels(file)))
                private.append(re.compile(f"^{re.escape(folder)}(?!(?:{public})/)[^/]+/"))
    for name in sorted(files):
        if not any(pattern.search(name) for pattern in ignored):
            yield ArchivedFile(f"{container}/{name}", files[name], any(pattern.search(name) for pattern in private))


def _channels(file: Path | zipfile.Path) -> list[str]:
    with suppress(ValueError, TypeError, KeyError, OSError, RuntimeError, zipfile.BadZipFile):
        return [
            str(channel["name"]) for channel in msgspec.json.decode(file.read_bytes()) if not channel.get("is_private")
        ]
    return []


@contextmanager
def _opened(source: Source) -> Iterator[zipfile.ZipFile]:
    try:
        archive = zipfile.ZipFile(source.seekable())
    except (zipfile.BadZipFile, OSError):
        raise UpwellError(f"{source.name} is a zip file that is damaged or cut off; download it again") from None
    with archive:
        yield archive
