"""Turns settings dataclasses into flags and `UPWELL_*` variables."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import click

from upwell.settings import Description

Command = Callable[..., Any]


class Parsed(click.ParamType):
    """A value that a setting's own parser reads."""

    name = "text"

    def __init__(self, parse: Callable[[str], Any]) -> None:
        self.parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.parse(value)
        except (ValueError, OSError) as error:
            self.fail(str(error), param, ctx)


def output_file(*suffixes: str) -> Parsed:
    """A file to write, checked before the work starts. `--report a.csv b.csv` must not overwrite a.csv."""

    def parse(text: str) -> Path:
        path = Path(text)
        if path.suffix.lower() not in suffixes or path.is_dir():
            raise ValueError(f"{text!r} is not a file whose name ends in {suffixes[0]}")
        if not path.parent.is_dir():
            raise ValueError(f"there is no folder {str(path.parent)!r}")
        return path

    return Parsed(parse)


def option(name: str, **details: Any) -> Callable[[Command], Command]:
    """A flag that is also a variable."""
    return click.option(f"--{name.replace('_', '-')}", name, envvar=f"UPWELL_{name.upper()}", **details)


def _options_of(field: Field[Any]) -> Iterator[Callable[[Command], Command]]:
    about: Description = field.metadata["description"]
    if isinstance(field.default, bool):
        yield option(field.name, is_flag=True, help=about.help)
        return
    default = about.shown_default or (None if field.default in (None, (), "") else field.default)
    kind = click.Choice(about.choices, case_sensitive=False) if about.choices else Parsed(about.parse)
    text = about.help if default is None else f"{about.help}  [default: {default}]"
    yield option(field.name, type=kind, metavar=about.metavar, help=text)
    if about.secret:
        from_file = Parsed(lambda path: about.parse(Path(path).read_text(encoding="utf-8").strip()))
        yield option(f"{field.name}_file", type=from_file, metavar="FILE", help="The same, read from a file.")


def _take(group: type, given: dict[str, Any]) -> Any:
    values = {}
    for field in fields(group):
        value = given.pop(field.name)
        if field.metadata["description"].secret:
            value = given.pop(f"{field.name}_file") or value
        if value is not None:
            values[field.name] = value
    return group(**values)


def settings(*groups: type) -> Callable[[Command], Command]:
    """Give a command each group's flags. It receives `WordLists` as the argument `word_lists`, and so on."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> Any:
            taken = {re.sub("(?<=.)(?=[A-Z])", "_", group.__name__).lower(): _take(group, given) for group in groups}
            return command(**given, **taken)

        flags = [flag for group in groups for field in fields(group) for flag in _options_of(field)]
        flagged: Command = run
        for flag in reversed(flags):
            flagged = flag(flagged)
        return flagged

    return decorate
