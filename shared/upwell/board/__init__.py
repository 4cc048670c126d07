"""The board: one read-only page of stories and related terms, served live or written as a file."""
