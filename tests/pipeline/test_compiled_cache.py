import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import upwell

CALLEE = "from upwell.compiled import kernel\n@kernel\ndef base():\n    return {}\n"
CALLER = """
from upwell.compiled import kernel
from upwell.callee import base
@kernel
def total():
    return 3 * base()
"""
REPORT = """
import numba
from upwell.caller import total
print(total(), len(total.stats.cache_hits), repr(numba.config.CACHE_DIR))
"""


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "upwell"
    shutil.copytree(Path(upwell.__file__).parent / "compiled", package / "compiled", ignore=lambda *_: ["__pycache__"])
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)
    return package


def run(package, base=1, **variables):
    """The result, the number of kernels that came from disk, and Numba's setting afterwards."""
    (package / "callee.py").write_text(CALLEE.format(base))
    environment = os.environ | {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": ""} | variables
    return subprocess.check_output([sys.executable, "-B", "-c", REPORT], env=environment, text=True).split()


def test_code_is_reused_until_a_function_that_it_calls_changes(package):
    assert [run(package, base)[:2] for base in (1, 1, 2)] == [["3", "0"], ["3", "1"], ["6", "0"]]


def test_an_install_with_nowhere_to_write_uses_a_private_temporary_folder(package, tmp_path):
    # A file in a folder's place stops even root.
    for folder in (package, package / "compiled"):
        (folder / "__pycache__").touch()
    homeless = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "TMPDIR": str(tmp_path)}
    assert [run(package, **homeless) for _ in range(2)] == [["3", "0", "''"], ["3", "1", "''"]]

    [folder] = tmp_path.glob("upwell-compiled-*")
    folder.chmod(0o777)
    assert run(package, **homeless)[:2] == ["3", "0"]
