"""Finds the outside programs that some tests need."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def missing(reason):
    """CI installs everything, so there a skip would hide a fault."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{reason}; run .ci/install-tools")


def program(*names):
    path = os.pathsep.join([str(ROOT / ".cache/tools/bin"), os.environ["PATH"]])
    found = (shutil.which(name, path=path) for name in names)
    return next(filter(None, found), None) or missing(f"{names[0]} is not installed")
