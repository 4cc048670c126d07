"""Reads times, however they are written."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache, partial

import polars as pl

from upwell.model.posts import SCHEMA

TIME = SCHEMA["created_at"]
NOT_A_TIME = "is not a time in a form that Upwell reads"
_WRAPPING = " \t\r\n\xa0\"'="  # What is put around a time to keep a spreadsheet from changing it.

# Hours from UTC. Abbreviations that mean several zones, such as IST, need --timezone.
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONES |= {"PDT": -7, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_PARTS = r"""(?xi) ^(?P<day>[^:]*?)
    (?: (?:[\s,_T·]+|\s+(?:at|-)\s+) (?P<hour>\d\d?):(?P<minute>[0-5]\d) (?::(?P<second>[0-5]\d(?:[.,]\d+)?|60))?
        \s* (?:(?P<half>[ap])\.?m\.?)? \s*
        (?P<zone>[a-z]{1,5})? \s* (?:(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?)?
        (?:\s+(?P<year>\d{4}))? (?:\s*\([^()]*\)|\s[a-z]{3,5}|\[[\w/]+\])?
    )?$"""
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)[T_ ]?(\d\d)(\d\d)(?:(\d\d)(?:\.(\d+)|(\d{3}))?)?(?:\.0)?(\D|$)"
_CLOCK_FIRST = r"(?i)^(\d\d?:\d\d(?::\d\d)?(?:\s*[ap]m)?)[\s,·-]+(.+\d{4})$"
_COMPACT_HOUR = r"^(?:199|20[0-3])\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-3])$"
_ORDERS = {"dmy": "the day", "mdy": "the month", "ymd": "the year"}
_NUMERIC_DAY = re.compile(r"(\d\d?)[/.\- ]+(\d\d?)[/.\- ]+(\d{4}|\d\d)\.?")
_WEEKDAY_OR_ORDINAL = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b")
_DAY_FORMATS = ("%Y %m %d", "%b %d %Y", "%d %b %Y", "%B %d %Y", "%d %B %Y", "%Y %b %d", "%d %b %y")
_COLUMN = pl.first()  # The one that `_select` is given.
_TRIMMED = _COLUMN.str.strip_chars()
# An earlier year is a placeholder or has lost digits. A window in 9999 may end past what Python can print.
_EARLIEST, _LATEST = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) * 10**6 for year in (1000, 9999))
_IN_RANGE = pl.when(_COLUMN.to_physical().is_between(_EARLIEST, _LATEST, "left")).then(_COLUMN)

Form = Callable[[pl.Series], pl.Series]  # Reads one way of writing times; null for any other.


def _select(column: pl.Series, expression: pl.Expr) -> pl.Series:
    return column.to_frame().select(expression).to_series()


def _iso(written: pl.Series, spelling: str = "%+") -> pl.Series:
    return written.str.to_datetime(spelling, time_unit="us", time_zone="UTC", strict=False, cache=False)


# Four times as quick as `_iso` where they fit, and slower where they do not.
_FIXED_WIDTH = [partial(_iso, spelling=f"%Y-%m-%dT%H:%M:%S{ending}") for ending in ("Z", ".%3fZ")]


def _unix(written: pl.Series) -> pl.Series:
    """Seconds, or milli-, micro- or nanoseconds: from 1973 to 2286, the number of digits tells which.

    Twelve digits that start with 1, 2 or 3 are a date and a time run together, not milliseconds before 1983.
    """
    exact = pl.when(~_COLUMN.str.contains("[eE]")).then(_TRIMMED)  # A spreadsheet has rounded 1.71E+12.
    numbers = written.to_frame().lazy().select(written=exact)
    number = pl.col("written").cast(pl.Float64, strict=False)
    micros = pl.coalesce(
        pl.when(number.is_between(least, 1e16 / scale, "left")).then(number * scale)
        for least, scale in ((1e8, 1e6), (4e11, 1e3), (1e14, 1))
    )
    nanoseconds = pl.when(number >= 1e17).then(pl.col("written").cast(pl.Int64, strict=False) // 1000)
    times = pl.coalesce(micros.round().cast(pl.Int64), nanoseconds).cast(TIME)
    return numbers.select(times).collect(engine="in-memory").to_series()


def _twitter(written: pl.Series) -> pl.Series:
    offsets = _TRIMMED.str.replace_many({f" {name} ": f" {hours:+03}00 " for name, hours in _ZONES.items()})
    times = offsets.str.to_datetime("%a %b %d %H:%M:%S %z %Y", time_unit="us", time_zone="UTC", strict=False)
    return _select(written, times)


class Times:
    """Reads the times of one source. With `learn`, a date such as 25/01/2024 settles its order of day and month."""

    def __init__(self, zone: str | None, order: str | None, learn: bool = True) -> None:
        self.zone, self.order, self._learn = zone or "UTC", order, learn
        self.undecided = False  # Whether the last call met a date that could be read either way.
        self._likely: Form = _FIXED_WIDTH[0]
        self._in_hours: bool | None = None if learn else False  # Whether ten digits end with the hour, as 2024030112.

    def parse(self, written: pl.Series) -> pl.Series:
        """UTC times; null where a value cannot be read."""
        self.undecided = False
        if isinstance(written.dtype, pl.Datetime):
            typed = _COLUMN if written.dtype.time_zone else self._in_zone(_COLUMN)
            return _select(_select(written, typed.dt.convert_time_zone("UTC").dt.cast_time_unit("us")), _IN_RANGE)
        if self._in_hours is None and written.count():  # One Unix time in a hundred has that shape, but never all.
            self._in_hours = bool(written.drop_nulls().head(100).str.contains(_COMPACT_HOUR).all())
        if self._in_hours:
            written = written.str.replace(r"^\d{10}$", "${0}00")
        # No two quick forms disagree, so the one that reads the first time can go first.
        quick: tuple[Form, ...] = (self._likely, *_FIXED_WIDTH, _iso, _unix, _twitter, self._local_iso)
        self._likely = next((read for read in dict.fromkeys(quick) if read(written.head(1)).count()), _iso)
        times = self._likely(written)
        for read in (_iso, _unix, self._local_iso, _twitter, self._each_once):
            if times.null_count() == written.null_count():
                break
            if read != self._likely:
                unread = (times.is_null() & written.is_not_null()).arg_true()
                times = times.scatter(unread, read(written.gather(unread)))
        return _select(times, _IN_RANGE)

    def explain(self, value: object) -> str:
        """Why a value was not read."""
        if not (written := str(value or "").strip(_WRAPPING)):
            return "the time is missing"
        numeric = _NUMERIC_DAY.match(written) if self.order is None else None
        if numeric and not _day(numeric[0], None) and (orders := _readings(numeric[0])):
            firsts = " or ".join(_ORDERS[order] for order in orders)
            return f"{written[:60]!r} could have {firsts} first; choose with --date-order {' or '.join(orders)}"
        if re.fullmatch(r"[2-5]\d{4}(?:[.,]\d+)?", written):  # Counted from 1900 or 1904: the file cannot say.
            return f"{written[:60]!r} looks like a spreadsheet's serial date; format the column as dates and save again"
        zone = re.search(r":\d\d(?:\.\d+)?(?: ?[AaPp][Mm])? ?([A-Z][A-Za-z]{2,})", written)
        if zone and zone[1] not in _ZONES:
            return f"the zone of {written[:60]!r} is unclear; name it with --timezone"
        return f"{written[:60]!r} {NOT_A_TIME}"

    def _local_iso(self, written: pl.Series) -> pl.Series:
        # The parser would take 01-02-03 for a day in the year 1.
        iso = pl.when(_TRIMMED.str.slice(4, 1) == "-").then(_TRIMMED.str.replace("T", " ", literal=True))
        local = iso.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False, cache=False)
        return _select(written, self._in_zone(local).dt.convert_time_zone("UTC"))

    def _each_once(self, written: pl.Series) -> pl.Series:
        """Taking a time apart is slow, and the posts of a busy second or minute share theirs."""
        written = written.str.strip_chars(_WRAPPING)
        spellings = written.unique()
        times = _unix(spellings).fill_null(self._by_parts(spellings))
        return written.replace_strict(spellings, times, return_dtype=TIME)

    def _by_parts(self, written: pl.Series) -> pl.Series:
        def number(name: str) -> pl.Expr:
            return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_null(0)

        separated = written.str.replace(_COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}.${7}${8}0${9}").str.replace(
            ":.0", "", literal=True
        )
        separated = separated.str.head(100).str.replace(_CLOCK_FIRST, "${2} ${1}")
        parts = separated.str.extract_groups(_PARTS).struct.unnest()
        days = parts.select(pl.concat_str("day", "year", separator=" ", ignore_nulls=True)).to_series()
        half = pl.col("half").str.to_lowercase()
        hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * (half == "p"))
        seconds = pl.when(number("hour") < 24).then(hour * 3600 + number("minute") * 60 + number("second"))
        local = pl.lit(self._days(days)).cast(pl.Datetime("us")) + (seconds * 1e6).round().cast(pl.Duration("us"))

        zone = pl.col("zone").str.to_uppercase()
        stated = (number("hours") + number("minutes") / 60) * pl.col("sign").replace_strict({"+": 1, "-": -1})
        hours = pl.coalesce(stated, zone.replace_strict(_ZONES, default=None))
        at_offset = (local - (hours * 3600e6).round().cast(pl.Duration("us"))).dt.replace_time_zone("UTC")
        early, late = self._in_zone(local), self._in_zone(local, latest=True)
        in_zone = pl.when(zone.is_null()).then(early)
        if parts["zone"].count():
            in_zone = pl.coalesce(
                in_zone, *(pl.when(time.dt.to_string("%Z") == zone).then(time) for time in (early, late))
            )  # type: ignore[assignment]
        return parts.select(pl.coalesce(at_offset, in_zone.dt.convert_time_zone("UTC"))).to_series()

    def _in_zone(self, local: pl.Expr, latest: bool = False) -> pl.Expr:
        return local.dt.replace_time_zone(self.zone, ambiguous="latest" if latest else "earliest", non_existent="null")

    def _days(self, written: pl.Series) -> pl.Series:
        spellings = written.unique().to_list()
        if self.order is None:
            readings = [_readings(text) for text in spellings if _NUMERIC_DAY.fullmatch(text)]
            proven = {next(iter(days)) for days in readings if len(days) == 1}
            if self._learn and len(proven) == 1:
                self.order = proven.pop()
            else:
                self.undecided = any(len(set(days.values())) > 1 or len(days) == 1 for days in readings)
        return written.replace_strict(spellings, [_day(text, self.order) for text in spellings], return_dtype=pl.Date)


def _readings(written: str) -> dict[str, date]:
    """The day that a date in numbers means in each order that it allows."""
    return {order: day for order in _ORDERS if (day := _day(written, order))}


@lru_cache(1 << 14)
def _day(written: str, order: str | None) -> date | None:
    words = " ".join(re.split(r"[\s,./\-年月日]+", _WEEKDAY_OR_ORDINAL.sub("", written.lower()))).strip()
    formats: tuple[str, ...] = _DAY_FORMATS
    if numeric := _NUMERIC_DAY.fullmatch(written):
        if order is None:
            days = _readings(written)
            return next(iter(days.values())) if len(days) > 1 and len(set(days.values())) == 1 else None
        year = "%Y" if len(numeric[3]) == 4 else "%y"
        formats = ({"dmy": f"%d %m {year}", "mdy": f"%m %d {year}", "ymd": "%y %m %d"}[order],)
    elif re.fullmatch(r"(19|20)\d{6}", words):
        formats = ("%Y%m%d",)
    for spelling in formats:
        with suppress(ValueError):
            return datetime.strptime(words.replace("sept ", "sep "), spelling).date()
    return None
