"""The type of a flag that names a file to write."""

from pathlib import Path

from upwell_services.cli.options import Parsed


def output_file(*suffixes: str) -> Parsed:
    """Checked before the work starts. `--report a.csv b.csv` must not overwrite a.csv."""

    def parse(text: str) -> Path:
        path = Path(text)
        if path.suffix.lower() not in suffixes or path.is_dir():
            raise ValueError(f"{text!r} is not a file whose name ends in {suffixes[0]}")
        if not path.parent.is_dir():
            raise ValueError(f"there is no folder {str(path.parent)!r}")
        return path

    return Parsed(parse)
