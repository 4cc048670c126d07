"""Reads posts from the files, tables and JSON records that platforms and their tools write.

`formats` picks a reader by a file's first bytes. The reader gives `rows` of strings, by the `recipes` that `choosing`
finds for a record's names: those of a platform in platforms.toml, or else those that `names` suggests. `checking` makes
posts of the rows, and `ordering` sorts those. Files go through a block at a time: Python code runs in the caller's
thread, and `jobs` gives the work of Polars and Arrow to others.
"""

from upwell.reading.files import read_files, read_json_records, read_keyed
from upwell.reading.frames import read_table
from upwell.reading.ordering import read_in_order
from upwell.reading.tables import read_columns
from upwell.reading.writing import as_json_lines

__all__ = [
    "as_json_lines",
    "read_columns",
    "read_files",
    "read_in_order",
    "read_json_records",
    "read_keyed",
    "read_table",
]
