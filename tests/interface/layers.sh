#!/usr/bin/env bash
# Checks that includes point downwards, and that the public headers use nothing of src.
#
#   layers.sh PROJECT_DIRECTORY
set -euo pipefail
cd "$1"

status=0
# may_include DIRECTORY LAYER...
may_include() {
  local directory=$1 IFS='|'
  shift
  if grep -rnE '^#include "(api|runtime|debug|am|coll|shm|net|pmix|core)/' "$directory" |
    grep -vE "#include \"($*)/"; then
    status=1
  fi
}

may_include src/core core
may_include src/shm core shm
may_include src/net core net
may_include src/pmix core pmix
may_include src/coll core coll
may_include src/am core coll am
may_include src/debug core coll am debug
may_include src/runtime core coll am debug shm runtime
may_include src/api core coll am debug runtime api
may_include tools core
may_include include none
exit "$status"
