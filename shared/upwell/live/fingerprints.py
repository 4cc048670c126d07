"""Recognises an input that has been read before."""

import hashlib
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import orjson

from upwell.model.errors import UpwellError
from upwell.settings.reading import Reading


def fingerprint(paths: Sequence[str], reading: Reading) -> str:
    """The same for the same contents read in the same way, whatever the files' names and order."""
    digests = sorted(digest for path in paths for digest in _digests(path))
    given = {name: value for name, value in vars(reading).items() if value != getattr(Reading, name)}
    return hashlib.sha256(orjson.dumps([digests, given])).hexdigest()[:32]


def _digests(path: str) -> list[str]:
    if path == "-":
        return [_digest_of_standard_input()]
    if Path(path).is_dir():
        return [_digest(file) for file in Path(path).rglob("*") if file.is_file()]
    # A pipe is always new input. The reader reports a missing file.
    return [_digest(Path(path)) if Path(path).is_file() else secrets.token_hex()]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest_of_standard_input() -> str:
    """Standard input is read twice, so it is swapped for a copy."""
    try:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
            copy.seek(0)
            digest = hashlib.file_digest(copy, "sha256")
            os.dup2(copy.fileno(), 0)
    except OSError as error:
        raise UpwellError(
            f"cannot keep a copy of standard input in {tempfile.tempdir or 'a temporary folder'}: {error.strerror}; "
            "set TMPDIR to a folder with room, or give the posts as a file"
        ) from None
    os.lseek(0, 0, os.SEEK_SET)
    return digest.hexdigest()
