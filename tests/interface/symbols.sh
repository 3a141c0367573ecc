#!/usr/bin/env bash
# Checks that the library exports what functions.inc and frozen.c declare, and nothing else. A
# profiling twin is made from the same declaration as its function, and __register_atfork is the
# C library's.
#
#   symbols.sh NM LIBRARY
set -euo pipefail
export LC_ALL=C
cd "$(dirname -- "$0")"

diff --label frozen --label exported --unified=0 \
  <(sed -nE 's/^extern [^(]*[ *]([a-z_0-9]+)( ?\(.*)?;$/\1/p' functions.inc frozen.c | sort) \
  <("$1" --dynamic --defined-only --format=posix "$2" | sed 's/[@ ].*//' |
    grep -vE '^(p(sh|start_|_)|__register_atfork$)' | sort)
