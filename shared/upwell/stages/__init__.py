"""The steps of the pipeline, which take batches. `pipeline` joins them in one process, and the services on Kafka.

`sequence` cuts the stream into spans (windows that close together), which travel as pieces (some posts of a span).
`filter` gives each post its language and its voice (its author, as a hash). `pack` counts a tokenised span into
a bag, `shard` scores a range of the bag's keywords, `merge` tells the stories and writes the windows, and `daily`
counts the days. docs/architecture.md follows one post through them.
"""
