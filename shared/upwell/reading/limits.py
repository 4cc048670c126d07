"""Bounds on input, all well above real posts."""

RECORD_BYTES = 32 << 20  # A full page of the X API, with its expansions, is a few megabytes.
TEXT_CHARACTERS = 100_000  # Reddit allows 40,000.
FIELD_CHARACTERS = 2_000  # An id, author, language or link.
KEPT_CHARACTERS = 65_536  # How much of a rejected record is kept with its report.

TOO_LARGE = f"the record is over {RECORD_BYTES >> 20} MB"
NOT_UTF8 = "not UTF-8; name the file's encoding with --encoding"
TOO_DEEP = "the record is nested too deeply"
