"""The story engine. It takes every post in order, and decides on whole seconds, with no regard to windows.

For each post, `voices` asks whether it is a copy, `words` picks its words, and `scan` enters them in the `memory`,
notices which of them rise (`trails`, `rises`), and lets the post join the open story (`seats`) whose centre it fits
(`centres`).
At the end of a second, `appraisal` weighs each rise against the `bars`: it is part of a story (`likeness`), an update,
a new story, or nothing yet.
The `engine` drives those loops through the `tracker`. Its `writer` makes each message from the `recent_posts`
(`wording`, `naming`, `headlines`), and keeps it in the `archive`, in case its text must be withdrawn.
`tag_twins` keeps it from telling one story as a tag and again in words.
`by_window` and `summary` show the same stories as of a window's or a period's end.
"""
