"""The second look at a window: spellings, phrases, stories and examples."""
