"""What an operator can tell a running pipeline, and what the listener keeps of it."""

from dataclasses import dataclass, field, replace
from typing import Final, Literal

from upwell.model.posts import WITHDRAW_AUTHOR
from upwell.model.rules import Adjustments, Rules

RESTORE_AUTHOR: Final = "restore author"
ADJUST: Final = "adjust"
CHANGES_KEPT = 50

Action = Literal["withdraw post", "withdraw author", "withdraw story", "approve story", "restore author", "adjust"]


@dataclass(frozen=True)
class Command:
    """One record of the commands topic."""

    action: Action
    names: tuple[str, ...] = ()  # The ids of posts or stories, or the names of authors.
    adjustments: Adjustments = field(default_factory=Adjustments)
    start: int | None = None  # The Unix second from which the adjustments are wanted.
    schema: Literal[1] = 1


@dataclass(frozen=True)
class Change:
    """Adjustments that apply from the window numbered `window`, or from the first window if that is None."""

    command: int
    window: int | None
    adjustments: Adjustments

    def applies_in(self, window: int | None) -> bool:
        return self.window is None or (window is not None and self.window <= window)


@dataclass(frozen=True)
class Decisions:
    """The commands that have a lasting effect on what the listener sends."""

    authors: tuple[str, ...] = ()  # Their posts are dropped. In lower case, without the @.
    changes: tuple[Change, ...] = ()  # In the order in which they apply.

    def with_authors(self, command: Command) -> "Decisions":
        named, held = {name.removeprefix("@").lower() for name in command.names}, set(self.authors)
        return replace(self, authors=tuple(sorted(held | named if command.action == WITHDRAW_AUTHOR else held - named)))

    def with_change(self, change: Change, open_window: int | None) -> "Decisions":
        changes = sorted([*self.changes, change], key=lambda each: (each.window is not None, each.window))
        if len(changes) > CHANGES_KEPT and changes[1].applies_in(open_window):
            first, second = changes[:2]
            changes[:2] = [replace(second, adjustments=second.adjustments.applied_to(first.adjustments))]
        return replace(self, changes=tuple(changes))

    def applied_to(self, rules: Rules, window: int | None) -> Rules:
        """The rules, with the adjustments that are in force in a window."""
        for change in self.changes:
            if change.applies_in(window):
                rules = replace(rules, adjustments=change.adjustments.applied_to(rules.adjustments))
        return rules

    def next_change(self, window: int, limit: int) -> int:
        """The first window after this one in which a change applies, or `limit` if that comes sooner."""
        return min([limit, *(each.window for each in self.changes if each.window is not None and each.window > window)])
