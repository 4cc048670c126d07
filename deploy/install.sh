#!/bin/sh
# Installs Upwell's wheel and the locked dependencies of all its extras into the folder $1.
# Run it from the repository's root.
set -eu
prefix=$1

uv venv --quiet --no-project --python python3 "$prefix"
uv build --quiet --wheel --python "$prefix/bin/python" --out-dir "$prefix/wheel"
uv pip install --quiet --python "$prefix/bin/python" --no-deps \
    --requirements requirements/image.txt "$prefix"/wheel/*.whl

# Tests, C headers and Arrow's network client are never loaded.
rm -rf "$prefix/wheel" "$prefix"/lib/python*/site-packages/numba/cuda/tests \
    "$prefix"/lib/python*/site-packages/*/tests "$prefix"/lib/python*/site-packages/numpy/*/tests \
    "$prefix"/lib/python*/site-packages/pyarrow/include "$prefix"/lib/python*/site-packages/pyarrow/*flight*
"$prefix/bin/python" -m compileall -q -j 0 "$prefix/lib"
cp deploy/entrypoint.sh "$prefix/bin/"

mkdir "$prefix/compiled"
NUMBA_CACHE_DIR=$prefix/compiled "$prefix/bin/python" deploy/warm_up.py
