"""The ranker service: shards that score their own keywords on Faust, and the merge that publishes."""
