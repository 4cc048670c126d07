"""Decides from a record's names which of them hold a post: by platform, by the usual names, or by flags."""

from collections.abc import Hashable
from functools import lru_cache

from upwell.reading.advice import Unfound
from upwell.reading.layouts import Format, Layout, Record, bind, flattened, locate, plain
from upwell.reading.names import alike, best, is_sure_text, meanings, words
from upwell.reading.platforms import platform_of, recipes_of
from upwell.reading.recipes import Choice, Recipe, any_of, columns_of
from upwell.settings.reading import Reading

Names = tuple[str, ...]
_BODIES = ("selftext", "body", "content", "posttext", "post")  # What goes on from a `title`.
_OFFSET = r"^\s*([A-Z]{0,5}(?:[+-]\d\d?:?(?:\d\d)?)?)\s*$"


def post_layout(record: Record, reading: Reading) -> Layout:
    """Raises NoLayout, with advice that is drawn from the record's values."""
    names = tuple(record)
    found = _by_platform(names, reading) or _by_names(names, tuple(filter(meanings, flattened(record))), reading)
    if isinstance(found, Layout):
        return found
    raise Unfound(found, record, reading)


def _flags(reading: Reading) -> dict[str, str]:
    flags = {"text": reading.text_field, "time": reading.time_field, "author": reading.author_field}
    return {field: name for field, name in flags.items() if name}


def _misnamed(names: Names, reading: Reading) -> dict[str, list[str]]:
    return {field: [] for field, name in _flags(reading).items() if field != "author" and not locate(name, names)}


@lru_cache(4096)
def _by_platform(names: Names, reading: Reading) -> Layout | None:
    has_text = any("." not in name for name in best("text", names))
    platform = platform_of(names, has_text)
    if platform is None:
        return None
    format = _platform_format(platform, reading, ())
    if len(format.recipes["text"]) == 1:  # Deletions and the like have no text, and no use for the flags.
        return bind(format, names)
    if not any(locate(column, names) for column, _ in columns_of(format.recipes["author"])):
        # A tool that made a table of a platform's records may have renamed the author.
        authors = tuple(name for name in alike("author", names, ()) if plain(name) != "name")
        format = _platform_format(platform, reading, authors)
    return None if _misnamed(names, reading) else bind(format, names)


@lru_cache(64)
def _platform_format(platform: str, reading: Reading, authors: Names) -> Format:
    recipes, common = recipes_of(platform), recipes_of("every")
    if recipes["text"]:
        recipes["author"] += any_of(*authors, through="person")
        recipes |= {field: any_of(name) for field, name in _flags(reading).items()}
    recipes["text"] += (Choice(template=""),)  # A post with no words is no fault.
    return Format({field: recipe + common[field] for field, recipe in recipes.items()}, platform, (platform, authors))


@lru_cache(4096)
def _by_names(top: Names, names: Names, reading: Reading) -> Layout | dict[str, list[str]]:
    """The layout, or else each field that is in doubt with the names that would do for it."""
    flags, doubts = _flags(reading), _misnamed(top, reading)
    present = set(map(plain, top))
    # In a table of comments, `post_id` is what they answer, and `title` may be too.
    is_reply = not present.isdisjoint(("comment", "commenttext", "parentid"))
    texts, text = ([flags["text"]], any_of(flags["text"])) if "text" in flags else _text(names, present, is_reply)
    times, time = ([flags["time"]], any_of(flags["time"])) if "time" in flags else _time(names, _home(texts, "text"))
    if not text:
        doubts["text"] = texts
    if not time:
        doubts["time"] = times
    if doubts:
        return doubts

    homes = tuple(dict.fromkeys([(), _home(times, "time"), _home(texts, "text")]))
    found = {field: alike(field, names, homes) for field in ("id", "author", "lang", "url", "zone", "chat")}
    # A bare `name` may be that of anything, so it serves only where nothing better does.
    authors = [name for name in found["author"] if plain(name) != "name"] or found["author"]
    ids = any_of(*(name for name in found["id"] if not (is_reply and plain(name) == "postid")), through="whole_id")
    # The ids of a TAGS sheet seldom survive the spreadsheet.
    ids = any_of(*(name for name in top if plain(name) == "statusurl"), match=r"/status(?:es)?/(\d+)") + ids
    if found["zone"]:  # `--timezone` stands in for a zone that is given by its place.
        zone = any_of(*found["zone"], match=_OFFSET if reading.timezone else r"^\s*(.*\S)")
        time = (Choice((time, zone), through="with_zone"),)
    given = {
        "id": ids,
        "time": time,
        "found": text,
        "author": any_of(*authors, through="undeleted" if "subreddit" in present else "person"),
        "lang": any_of(*found["lang"]),
        "url": any_of(*found["url"]),
        "key": (Choice((any_of(*found["chat"]), ids), "{}/{}"),),
    }
    if "author" in flags:
        given["author"] = any_of(flags["author"])
    # All that depends on a name's presence rather than on its value.
    basis = text, time, is_reply, "subreddit" in present, "name" in present, list(map(plain, authors)) == ["name"]
    return bind(_other_format(tuple(given.items()), homes, basis, "text" in flags or is_sure_text(texts[0])), top)


@lru_cache(1024)
def _other_format(
    given: tuple[tuple[str, Recipe], ...], homes: tuple[Names, ...], basis: Hashable, sure: bool
) -> Format:
    recipes = recipes_of("other", given=dict(given))
    for home in homes:
        common = recipes_of("every", within="".join(f"{key}." for key in home))
        recipes = {field: common[field] + recipe for field, recipe in recipes.items()}
    return Format(recipes, None, basis, sure)


def _home(found: list[str], field: str) -> Names:
    """The keys of the object that holds a field."""
    return meanings(found[0]).get(field, (0, tuple(found[0].split(".")[:-1])))[1] if found else ()


def _text(names: Names, present: set[str], is_reply: bool) -> tuple[list[str], Recipe]:
    """The names that could be the text, and its recipe if they leave no doubt."""
    found = best("text", names)
    beside = {
        name: plain(name.rpartition(".")[2])
        for name in names
        if found and _home([name], "text") == _home(found, "text")
    }
    titles = [name for name, leaf in beside.items() if leaf == "title"]
    has_body = any(beside.get(name) in _BODIES for name in found)
    found = [name for name in found if not (has_body and name in titles)]
    if len(found) != 1:
        return found, ()
    from_reddit = not present.isdisjoint(("subreddit", "selftext", "numcomments"))
    if titles and (from_reddit or has_body):
        parts = list(dict.fromkeys([*titles, *(name for name, leaf in beside.items() if leaf == "selftext"), *found]))
        if not is_reply:
            return found, (Choice(tuple(parts), through="undeleted"),)
        if len(parts) > 1 and not plain(found[0]).startswith("comment"):
            return parts, ()
    short = [name for name, leaf in beside.items() if leaf == "text" and beside.get(found[0]) == "fulltext"]
    return found, any_of(*found, *short, through="undeleted" if from_reddit else None)


def _time(names: Names, near: Names) -> tuple[list[str], Recipe]:
    """The same for the time, which may be a day and a time of day in two columns."""
    found = best("time", names, near)
    for day in found:
        clock_words = ["time" if word == "date" else word for word in words(day)]
        clocks = [name for name in names if name != day and words(name) == clock_words]
        if clocks and set(found) <= {day, clocks[0]}:
            return [day], (Choice((day, clocks[0]), through="day_and_clock"),)
    if len(found) != 1:
        return found, ()
    clocks = [name for name in names if plain(name) == "time" and plain(found[0]) == "createdat"]
    only_day = (found[0], r"^\d+\D\d+\D\d+$")
    joined = (Choice((found[0], clock), "{} {}", when=(only_day, (clock, r"^\d\d?:"))) for clock in clocks)
    return found, (*joined, *any_of(*found))
