"""The steps of the pipeline, as pure functions of batches. `detect` and the services call the same ones.

`sequence` cuts the stream into spans (windows that close together), which travel as pieces (some posts of a span).
`filter` gives each post its language and its voice (its author, as a hash). `pack` counts a tokenised span into
a bag, `shard` scores a range of the bag's keywords, `merge` writes the messages, and `daily` the days.
"""
