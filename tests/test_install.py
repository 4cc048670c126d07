"""That Upwell installs: from its repository, with what it declares, and without a compiler."""

import ast
import importlib.metadata
import itertools
import re
import subprocess
import sys
import tomllib

import pytest

from tests.support.programs import ROOT, program

PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
PLATFORMS = ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"]
# These have no wheel for some platforms, and install there from source as plain Python.
PLAIN_PYTHON = ["langdetect", "faust-streaming"]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_it_installs_from_a_git_url_and_runs_elsewhere(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*install, f"git+{ROOT.as_uri()}"], check=True)
    where = "import upwell.text.stopwords as m; print(m.__file__, 'the' in m.built_in_stopwords()['en'])"
    surroundings = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path / "site")}, "text": True}
    assert subprocess.check_output([sys.executable, "-c", where], **surroundings).split() == [
        str(tmp_path / "site/upwell/text/stopwords.py"),
        "True",
    ]
    assert "detect" in subprocess.check_output([tmp_path / "site/bin/upwell", "--help"], **surroundings)


def resolve(python, platform):
    command = [program("uv"), "pip", "compile", "pyproject.toml", "--constraint", "requirements/runtime.txt"]
    command += ["--python-version", python, "--python-platform", platform, "--no-header", "--no-annotate"]
    command += ["--only-binary=:all:", *(f"--no-binary={name}" for name in PLAIN_PYTHON)]
    # Asking the index takes seconds, and most of the resolutions need only what an earlier one fetched.
    for flags in (["--offline"], []):
        resolved = subprocess.run(command + flags, cwd=ROOT, capture_output=True, text=True)
        if resolved.returncode == 0:
            break
    assert resolved.returncode == 0, f"Python {python} on {platform}: {resolved.stderr}"
    return set(resolved.stdout.split())


def test_the_lock_is_whole_and_needs_no_compiler_on_any_platform():
    locked = set((ROOT / "requirements/runtime.txt").read_text().split())
    for python, platform in itertools.product(PYTHONS, PLATFORMS):
        assert set() < resolve(python, platform) <= locked


def test_what_is_imported_is_what_is_declared():
    def normal(name):
        return re.sub("[-_.]+", "-", re.match(r"[\w.-]+", name)[0]).lower()

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [name for extra in project["optional-dependencies"].values() for name in extra]
    modules = {
        (node.module if isinstance(node, ast.ImportFrom) else alias.name).partition(".")[0]
        for folder in ("shared", "services")
        for file in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    } - {*sys.stdlib_module_names, "upwell", "upwell_services"}
    providers = importlib.metadata.packages_distributions()
    imported = {normal(providers.get(module, [module])[0]) for module in modules}
    # Polars imports fastexcel when it reads a spreadsheet.
    assert imported | {"fastexcel"} == set(map(normal, project["dependencies"] + extras))
