"""Turns rows into posts, and sets aside those that cannot be one."""

from collections import Counter
from contextlib import suppress

import polars as pl

from upwell.model.errors import UpwellError
from upwell.model.posts import ACTIONS, SCHEMA, WITHDRAW_AUTHOR, Batch
from upwell.reading.conversions import trimmed
from upwell.reading.limits import FIELD_CHARACTERS, NOT_UTF8, TEXT_CHARACTERS
from upwell.reading.rows import Rows
from upwell.reading.times import Times
from upwell.text.rewriting import one_by_one, where

# `key` is set where it is not `id` that tells a repeat.
KEYED = pl.Schema({**SCHEMA, "key": pl.String()})

_LOOK_AHEAD_BYTES = 200 << 20  # Held back while waiting for a date that shows whether days or months come first.
_NO_TEXT = "no text"
_OPTIONAL, _MARKS = ("id", "author", "lang", "url", "key"), ("hidden", "bot")
_TEXT, _ACTION = pl.col("text"), pl.col("action")
_TOO_LONG = pl.any_horizontal(
    _TEXT.str.len_bytes() > TEXT_CHARACTERS, pl.col(_OPTIONAL).str.len_bytes() > FIELD_CHARACTERS
)
_DOUBTFUL = (_TOO_LONG | pl.col("created_at").is_null() | _TEXT.is_null()).fill_null(False)
_SUBJECT = trimmed(pl.when(_ACTION == WITHDRAW_AUTHOR).then("author").otherwise("id"))
_DOUBTFUL_ACTION = _ACTION.is_not_null() & (_SUBJECT.is_null() | ~_ACTION.is_in(ACTIONS))
_HAS_WORDS = _TEXT.str.contains(r"\S")
# An action keeps only what names its subject.
_OF_ACTIONS = [
    pl.when(_ACTION.is_null()).then(_TEXT).otherwise(pl.lit("")),
    pl.when(_ACTION.is_null()).then(pl.col("lang", "url", "key", *_MARKS)).name.keep(),
]
_TIDIED = {name: trimmed(pl.col(name)) for name in _OPTIONAL}
_TIDIED |= {name: pl.when(pl.col(name) != "").then(True).alias(name) for name in _MARKS}


class Dating:
    """Gives each stretch of a file with its times, once the file has shown its order of day and month."""

    def __init__(self, times: Times, column: str) -> None:
        self._times, self._column = times, column
        self._held: list[Rows] = []
        self._doubt = ""

    def take(self, rows: Rows) -> list[tuple[Rows, pl.Series]]:
        times, column = self._times, self._column
        parsed = times_of(rows, times, column)
        if times.undecided and not self._held:
            unread = rows.frame.filter(parsed.is_null(), pl.col(column).str.contains(r"^\W*\d\d?[/.\- ]+\d"))
            unread = unread if len(unread) else rows.frame
            self._doubt = f"{rows.source}, line {unread['line'][0]}: {times.explain(unread[column][0])}"
        if times.order is None and self._doubt:
            self._held.append(rows)
            if sum(rows.frame.estimated_size() + 200 * len(rows.frame) for rows in self._held) > _LOOK_AHEAD_BYTES:
                self.finish()
            return []
        held, self._held = self._held, []
        return [*((rows, times_of(rows, times, column)) for rows in held), (rows, parsed)]

    def finish(self) -> None:
        # The dates that settle the order may be in rows that could not be decoded.
        for fault in (fault for rows in self._held for fault in rows.rejected if fault.detail == NOT_UTF8):
            raise UpwellError(f"{fault.source}, line {fault.line}: {fault.detail}")
        if self._held:
            raise UpwellError(self._doubt)


def times_of(rows: Rows, times: Times, column: str) -> pl.Series:
    return times.parse(rows.frame.get_column(column, default=pl.Series(dtype=pl.String)))


def check(rows: Rows, created_at: pl.Series, times: Times) -> Batch:
    """The sound posts and actions among `rows`, in `KEYED` and with their `line`. An action may lack its time."""
    if rows.frame.is_empty():
        return Batch(pl.DataFrame(schema={**KEYED, "line": pl.Int64}), rows.rejected, rows.dropped)
    texts = where(rows.frame["text"], """^b(?:'.*'|".*")$""", one_by_one(_from_python_bytes))
    frame = rows.frame.with_columns(created_at=created_at, text=texts)
    if frame["action"].count():
        frame = frame.with_columns(_OF_ACTIONS)
        checks = {"doubtful": _DOUBTFUL | _DOUBTFUL_ACTION, "has_words": _HAS_WORDS | _ACTION.is_not_null()}
    else:
        checks = {"doubtful": _DOUBTFUL, "has_words": _HAS_WORDS}
    doubtful, has_words = frame.select(**checks)
    if doubtful.any() or not has_words.all():
        rows.dropped += Counter({_NO_TEXT: int((~doubtful & ~has_words).sum())})
        frame = frame.filter(has_words.scatter(_faulty(rows, frame, doubtful, times), False))
    columns = (_TIDIED[name] if name in _MARKS or (name in _TIDIED and frame[name].count()) else name for name in KEYED)
    return Batch(
        frame.select(*columns, "line"), sorted(rows.rejected, key=lambda rejected: rejected.line or 0), rows.dropped
    )


def _from_python_bytes(text: str) -> str:
    """Many scripts that collect tweets write each text to CSV as Python prints its bytes."""
    with suppress(ValueError):
        return text[2:-1].encode("ascii").decode("unicode_escape").encode("latin-1").decode()
    return text


def without_skipped(rows: Rows) -> Rows:
    """Counts and drops what its format rules out. It comes first, so that no private text gets into a report."""
    if "skip" in rows.frame and rows.frame["skip"].count():
        rows.dropped += Counter(dict(rows.frame["skip"].drop_nulls().value_counts(sort=True).iter_rows()))
        rows.frame = rows.frame.filter(pl.col("skip").is_null())
    return rows


def _faulty(rows: Rows, frame: pl.DataFrame, doubtful: pl.Series, times: Times) -> list[int]:
    """Reports or counts the doubtful rows that are no posts, and gives their places."""
    faulty = []
    for at, row in zip(doubtful.arg_true(), frame.filter(doubtful).iter_rows(named=True), strict=True):
        line, text, action = row["line"], row["text"], row["action"]
        subject = "author" if action == WITHDRAW_AUTHOR else "id"
        if action is not None and action not in ACTIONS:
            rows.reject(line, f"the action {action[:60]!r} is not one of: {', '.join(ACTIONS)}", rows.original(line))
        elif action and not (row[subject] or "").strip():
            rows.reject(line, f"the action {action!r} needs an {subject}", rows.original(line))
        elif text is None:
            rows.reject(line, "the text is missing or is not a string", rows.original(line))
        elif row["created_at"] is None and (row["time"] or not action):
            rows.reject(line, times.explain(row["time"]), rows.original(line) or text)
        elif len(text) > TEXT_CHARACTERS:
            rows.reject(
                line, f"the text is over {TEXT_CHARACTERS:,} characters", rows.original(line) or text, "too large"
            )
        elif names := [name for name in _OPTIONAL if len(row[name] or "") > FIELD_CHARACTERS]:
            detail = f"the {names[0]} is over {FIELD_CHARACTERS:,} characters"
            rows.reject(line, detail, rows.original(line) or text, "too large")
        elif not text.strip() and not action:
            rows.dropped[_NO_TEXT] += 1
        else:
            continue
        faulty.append(at)
    return faulty
