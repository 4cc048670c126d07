"""JSON Schemas of the output messages. `python -m upwell.schemas docs/schemas` writes them."""

import json
import sys
from pathlib import Path

import msgspec

from upwell.model.messages import StoryMessage, Window
from upwell.relations.messages import Relation


def schema_files() -> dict[str, str]:
    """Each file's name and text."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{topic}.schema.json": json.dumps(dialect | msgspec.json.schema(message), indent=2) + "\n"
        for topic, message in {"bursts": Window, "stories": StoryMessage, "relations": Relation}.items()
    }


if __name__ == "__main__":
    for name, text in schema_files().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
