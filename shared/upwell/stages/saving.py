"""A pipeline's state in a file."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from upwell.live.input import InputState
from upwell.model import wire
from upwell.model.errors import UpwellError
from upwell.settings.detection import Filtering, Ranking
from upwell.stages.pipeline import PipelineState


@wire.tagged("SavedPipeline")
@dataclass(frozen=True)
class Saved:
    ranking: Ranking
    filtering: Filtering
    other_settings: dict[str, str]  # Those of the word lists and of reading, as they were given.
    pipeline: PipelineState
    inputs: InputState = field(default_factory=InputState)


def save(path: str | Path, saved: Saved) -> None:
    """The file is replaced whole or not at all. Only its owner can read it, since it holds posts."""
    if not Path(path).parent.is_dir():
        raise UpwellError(f"cannot save {path}: there is no folder {Path(path).parent}")
    with tempfile.NamedTemporaryFile(dir=Path(path).parent, prefix=f".{Path(path).name}.", delete=False) as file:
        try:
            file.write(wire.encode(saved))
            file.flush()
            os.fsync(file.fileno())
            file.close()
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)


def load(path: str | Path) -> Saved:
    try:
        return wire.decode(Saved, Path(path).read_bytes())
    except ValueError:
        raise UpwellError(f"{path} is not a state that this release of Upwell saved") from None
