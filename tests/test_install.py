import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_it_installs_from_a_git_url_and_runs_elsewhere(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*install, f"git+{ROOT.as_uri()}"], check=True)
    where = "import upwell.text.marking as m; print(m.__file__, 'the' in m.built_in_stopwords()['en'])"
    surroundings = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path / "site")}, "text": True}
    assert subprocess.check_output([sys.executable, "-c", where], **surroundings).split() == [
        str(tmp_path / "site/upwell/text/marking.py"),
        "True",
    ]
    assert "detect" in subprocess.check_output([tmp_path / "site/bin/upwell", "--help"], **surroundings)
