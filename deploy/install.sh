#!/bin/sh
# Installs Upwell's wheel and its locked dependencies into the folder $1. Run it from the repository's root.
set -eu
prefix=$1

uv venv --quiet --no-project --python python3 "$prefix"
uv build --quiet --wheel --python "$prefix/bin/python" --out-dir "$prefix/wheel"
uv pip install --quiet --python "$prefix/bin/python" --no-deps --compile-bytecode \
    --requirements requirements/runtime.txt "$prefix"/wheel/*.whl
rm -r "$prefix/wheel"
cp deploy/entrypoint.sh "$prefix/bin/"

mkdir "$prefix/compiled"
NUMBA_CACHE_DIR=$prefix/compiled "$prefix/bin/python" deploy/warm_up.py
