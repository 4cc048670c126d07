"""The days that timelines are drawn from."""

from upwell.model.days import Day


class RecentDays:
    """The days with data among the `day_count` calendar days that end with the newest one."""

    def __init__(self, day_count: int) -> None:
        self.day_count = day_count
        self._days: dict[int, Day] = {}

    def add(self, day: Day) -> bool:
        """Keep a day, and say whether it was news. Of two deliveries of a day, the one with more posts stands."""
        number = day.ordinal
        oldest = max([number, *self._days]) - self.day_count + 1
        if number < oldest or day.posts <= (self._days[number].posts if number in self._days else 0):
            return False
        self._days = {kept: held for kept, held in self._days.items() if kept >= oldest} | {number: day}
        return True

    @property
    def days(self) -> list[Day]:
        """Oldest first."""
        return [self._days[number] for number in sorted(self._days)]
