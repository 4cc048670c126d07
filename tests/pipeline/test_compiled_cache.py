import os
import shutil
import subprocess
import sys
from pathlib import Path

import upwell

CALLEE = "from upwell.compiled import kernel\n@kernel\ndef base():\n    return {}\n"
CALLER = """
import numpy as np
from upwell.compiled import kernel
from upwell.callee import base
@kernel
def total():
    return np.full(3, base()).sum()
"""
REPORT = """
import sys
from upwell.caller import total
print(total(), len(total.stats.cache_hits), "numba.np.arrayobj" in sys.modules)
"""


def test_code_loads_without_the_compiler_until_a_function_that_it_calls_changes(tmp_path):
    package = tmp_path / "upwell"
    shutil.copytree(Path(upwell.__file__).parent / "compiled", package / "compiled")
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)

    def run(base):
        (package / "callee.py").write_text(CALLEE.format(base))
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-B", "-c", REPORT], env=environment, text=True).split()

    assert run(1) == ["3", "0", "True"]
    assert run(1) == ["3", "1", "False"]
    assert run(2) == ["6", "0", "True"]
