#!/bin/sh
# Runs upwell with the loops that were compiled at build time.
set -eu
prefix=$(dirname "$(dirname "$0")")

# Numba reads a cache only where it can also write, and it does write on another model of processor.
export NUMBA_CACHE_DIR="${TMPDIR:-/tmp}/compiled"
mkdir -p "$NUMBA_CACHE_DIR"
cp -R "$prefix/compiled/." "$NUMBA_CACHE_DIR"
exec "$prefix/bin/upwell" "$@"
