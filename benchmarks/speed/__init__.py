"""Times Upwell and its peers in one run: `python -m benchmarks.speed --help`."""
