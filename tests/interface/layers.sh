#!/usr/bin/env bash
# Checks that includes point downwards, and that the public headers use nothing of src.
#
#   layers.sh PROJECT_DIRECTORY
set -euo pipefail
cd "$1"

# From the bottom up. Each may include itself and those before it.
layers=(core bootstrap memory shm net rma coll am debug runtime api)

status=0
# may_include DIRECTORY LAYER...
may_include() {
  local directory=$1 IFS='|'
  shift
  if grep -rnE "^#include \"(${layers[*]})/" "$directory" | grep -vE "#include \"($*)/"; then
    status=1
  fi
}

for index in "${!layers[@]}"; do
  may_include "src/${layers[index]}" "${layers[@]:0:index+1}"
done
may_include tools core bootstrap
may_include include none
# The coarray runtime has only the public calls, and its core knows of no compiler.
may_include src/caf none
if grep -n '^#include "caf/gfortran/' src/caf/*.?pp; then status=1; fi
exit "$status"
