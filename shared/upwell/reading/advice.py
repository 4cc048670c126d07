"""Tells the user which fields were used, or why none could be and which ones are likely."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

import polars as pl

from upwell.model.errors import UpwellError
from upwell.reading.layouts import NoLayout, Record, flattened, locate
from upwell.reading.names import may_hold_author, meanings, words
from upwell.reading.rows import Rows
from upwell.settings.reading import Reading

TIME_LIKE = re.compile(
    r"""(?xi) ^["'\s]* (?: \d{4}[-/.年]\d\d?[-/.月]\d | \d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}\b
    | 1\d{9}(?:\d{3}){0,2}(?:\.\d+)?$ | (?:19|20)\d\d[01]\d[0-3]\d(?:T?\d{4,6}Z?)?$
    | [\w ,-]{0,15}\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b[\w ,:+-]{0,22}\d{4}.{0,25}$ )"""
)
_NAME_LIKE = re.compile(r"(?!(?i:true|false)$)\S{2,64}(?: \S+){0,2}")
CHOOSE = "; choose with --"  # In every message about names that tie.
_SHOWN = 4


class Unfound(NoLayout):
    """`doubts` has each field that was not found, with the names that tie for it. The message is made on demand."""

    def __init__(self, doubts: dict[str, list[str]], record: Record, reading: Reading) -> None:
        super().__init__(ambiguous=all(doubts.values()))
        self._doubts, self._record, self._reading = doubts, record, reading

    def __str__(self) -> str:
        if _is_by_columns(self._record):
            return 'it is a table in a layout of pandas that Upwell does not read; save it with orient="records"'
        record = _subject(self._record)
        causes = [self._cause(field, tied, record) for field, tied in self._doubts.items()]
        # No flag is of use while there is a cause that none can cure.
        hopeless = [cause for cause in causes if cause and "--" not in cause]
        return "; ".join(hopeless or filter(None, causes)) or "no record has both a text and a time"

    def _cause(self, field: str, tied: list[str], record: Record) -> str:
        if tied:
            return f"the {field} could be {' or '.join(tied[:_SHOWN])}{CHOOSE}{field}-field"
        values, named = _values(record), getattr(self._reading, f"{field}_field")
        has_field = locate(named, record) if named else any(field in meanings(name) for name in values)
        if has_field and record is not self._record:
            return ""
        candidates = likely(field, record)
        if named:
            return f"--{field}-field {named} is not among {_listed([*candidates, *values])}"
        if candidates:
            return (
                f"no field is named like a {field}, so name it with --{field}-field (likely: {', '.join(candidates)})"
            )
        return f"every post needs a {field}, and none of {_listed(values)} holds one"


def likely(field: str, record: Record, used: Collection[str] = ()) -> list[str]:
    """The names whose values look most like a text, a time or an author."""
    values = {name: str(value) for name, value in _values(record).items() if value is not None and name not in used}
    times = [name for name, value in values.items() if TIME_LIKE.match(value) and "id" not in words(name)]
    if field == "time":
        return sorted(times, key=lambda name: name.count("."))[:_SHOWN]
    free = [name for name in values if name not in times and meanings(name).keys() <= {field}]
    worded = [name for name in free if re.search(r"[^\W\d]", values[name]) and not values[name].startswith("http")]
    if field == "text":
        return sorted(worded, key=lambda name: (" " not in values[name], -len(values[name])))[:_SHOWN]
    names = [name for name in worded if _NAME_LIKE.fullmatch(values[name])]
    return [name for name in names if all(map(may_hold_author, name.split(".")[:-1]))][:_SHOWN]


def _values(record: Record) -> Record:
    """The values that a flag can name, which include the first item of a list."""
    values: Record = {}
    for name, value in flattened(record).items():
        values |= flattened({"0": value[0]}, f"{name}.") if type(value) is list and value else {name: value}
    return {name: None if type(value) in (list, bool) else value for name, value in values.items()}


def _subject(record: Record) -> Record:
    """The record, or the first item of a list that makes up most of it, since flags name the fields of such items."""
    for value in flattened(record).values():
        if type(value) is list and len(value) > 1 and type(value[0]) is dict and len(str(value)) > len(str(record)) / 2:
            return value[0]
    return record


def _is_by_columns(record: Record) -> bool:
    keys = {tuple(value) if type(value) is dict else () for value in record.values()}
    return record.keys() >= {"columns", "data"} or (len(record) > 1 and len(keys) == 1 and "".join(*keys).isdecimal())


def _listed(names: Iterable[str]) -> str:
    shown = [name[:40] for name in dict.fromkeys(names) if name]
    return f"[{', '.join(shown[:12])}{', ...' * (len(shown) > 12)}]"


class FieldsUsed:
    """Gathers what a run's files were read by, for the notes at its end."""

    def __init__(self) -> None:
        self._columns: dict[str, dict[str, None]] = defaultdict(dict)  # By field, in order.
        self._unnamed: dict[str, str] = {}  # The likely fields of each source that has given no author so far.
        self._named: set[str] = set()

    def add(self, rows: Rows, posts: pl.DataFrame) -> None:
        for field, column in rows.used:
            self._columns[field][column] = None
        if posts["author"].count():
            self._named.add(rows.source)
        elif posts["action"].has_nulls() and rows.source not in self._unnamed:
            candidates = likely("author", rows.sample, [column for _, column in rows.used])
            self._unnamed[rows.source] = f" (likely: {', '.join(candidates)})" if candidates else ""

    def notes(self, reading: Reading) -> list[str]:
        """Raises UpwellError if the field that was named as the author gave none."""
        if reading.author_field and self._unnamed and not self._named:
            raise UpwellError(
                f"no post has a value for --author-field {reading.author_field}{next(iter(self._unnamed.values()))}"
            )
        used = {field: " or ".join(list(columns)[:_SHOWN]) for field, columns in self._columns.items()}
        parts = [f"{field} from {used[field]}" for field in ("text", "time", "author", "id") if field in used]
        platforms = f" ({', '.join(self._columns['platform'])})" if "platform" in used else ""
        notes = [f"Fields used{platforms}: {', '.join(parts)}."] if parts else []
        if unnamed := [source for source in self._unnamed if source not in self._named]:
            where, hint = unnamed[0] + f" and {len(unnamed) - 1:,} more" * (len(unnamed) > 1), self._unnamed[unnamed[0]]
            remedy = f" If a field holds the author, name it with --author-field{hint}." * bool(hint or not platforms)
            notes.append(f"No author in {where}, so one person's posts count as many voices.{remedy}")
        return notes
