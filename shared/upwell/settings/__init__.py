"""Every setting, defined once. A field `text_field` is the flag `--text-field` and the variable `UPWELL_TEXT_FIELD`.

Settings come in groups, each a frozen dataclass. Their modules import nothing heavy.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Description:
    """What the command line needs to know of a setting."""

    help: str
    parse: Callable[[str], Any]
    choices: Sequence[str]
    metavar: str | None
    shown_default: str | None
    secret: bool


def setting(
    default: Any,
    help: str,
    parse: Callable[[str], Any] = str,
    *,
    choices: Sequence[str] = (),
    metavar: str | None = None,
    shown_default: str | None = None,
    secret: bool = False,
) -> Any:
    """Declare a setting. `parse` raises ValueError with a reason; a secret can also come from `--NAME-file`."""
    description = Description(help, parse, choices, metavar, shown_default, secret)
    return field(default=default, repr=not secret, metadata={"description": description})


def number(kind: Callable[[str], Any], least: float, most: float = float("inf")) -> Callable[[str], Any]:
    """A parser of `int` or `float` values within bounds."""

    def parse(text: str) -> Any:
        bounds = f"from {least:g} to {most:g}" if most < float("inf") else f"of {least:g} or more"
        problem = ValueError(f"{text!r} is not a {'whole ' * (kind is int)}number {bounds}")
        try:
            value = kind(text)
        except ValueError:
            raise problem from None
        if not least <= value <= most:
            raise problem
        return value

    return parse


def names(text: str) -> tuple[str, ...]:
    """Split a comma-separated list.

    >>> names("en, es,")
    ('en', 'es')
    """
    return tuple(name.strip() for name in text.split(",") if name.strip())
