"""Loads the descriptions of platforms from platforms.toml."""

import re
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from upwell.reading.layouts import plain
from upwell.reading.recipes import Choice, Part, Recipe

FIELDS = ("id", "time", "text", "author", "lang", "url", "key", "hidden", "bot", "action", "skip")
_ANSWERS = {True: r"(?i)^\s*(?:true|t|yes|1|1\.0)\s*$", False: r"(?i)^\s*(?:false|f|no|0|0\.0)\s*$"}
_SLOT = re.compile(r"\{([^{}]+)\}")


@cache
def _described() -> dict[str, dict[str, Any]]:
    return tomllib.loads((files("upwell.reading") / "platforms.toml").read_text("utf-8"))


def platform_of(names: Collection[str], has_text: bool) -> str | None:
    """The platform whose records have these names at their top."""
    found = set(map(plain, names))
    for name, entry in _described().items():
        ruled_out = (has_text and "textless" in entry) or ("only" in entry and not found <= _plain_set(entry["only"]))
        if not ruled_out and any(_plain_set(mark) <= found for mark in entry.get("marks", ())):
            return name
    return None


@cache
def _plain_set(names: str) -> frozenset[str]:
    return frozenset(map(plain, names.split()))


def recipes_of(entry: str, within: str = "", given: Mapping[str, Recipe] | None = None) -> dict[str, Recipe]:
    """An entry's recipe for each field. `within` goes before its names, and `given` has helpers that it lacks."""
    own = _described()[entry]
    inherited = _described().get(own.get("like", ""), {})

    def recipe(field: str) -> Recipe:
        if given and field in given:
            return given[field]
        prefix = within if field in own or "within" not in own else f"{own['within']}."
        choices = own.get(field, inherited.get(field, []))
        default = {"through": "whole_id"} if field == "id" else {}
        return tuple(choice({"take": each, **default} if isinstance(each, str) else each, prefix) for each in choices)

    def choice(written: dict[str, Any], prefix: str) -> Choice:
        def part(name: str) -> Part:
            return recipe(name[1:]) if name.startswith("=") else prefix + name

        def tests(kind: str) -> tuple[tuple[Part, str], ...]:
            return tuple((part(name), _ANSWERS.get(test, test)) for name, test in written.get(kind, {}).items())

        if "take" in written:
            names, template = [written["take"], *written.get("with", ())], None
        else:
            text = written.get("write", "yes")
            names, template = _SLOT.findall(text), _SLOT.sub("{}", text)
        parts = tuple(map(part, names))
        return Choice(parts, template, written.get("match"), written.get("through"), tests("when"), tests("unless"))

    return {field: recipe(field) for field in FIELDS}
