#!/usr/bin/env bash
# Follows a page of the manual as its reader would, and fails where the output differs from the page.
#
#   walkthrough.sh BIN_DIR PAGE [NEED]
#
# A code block with a comment that holds only a file name, such as "// hello.c", is saved under that
# name. In a console block, each line that starts with "$ " is run, and must print the lines below
# it. The command must fail if one of those lines is from oshrun, and must succeed otherwise.
#
# A console block after "<!-- needs: NEED -->" runs only if NEED is given, and the unmarked blocks
# only if none is. The compilers always run, as later blocks use the programs that they build.
set -euo pipefail
PATH=$(realpath -e -- "$1"):$PATH
page=$(realpath -e -- "$2")
wanted=${3:-}

readonly seconds_for_a_command=120
readonly file_name_comment=$'(^|\n)(//|#|!) ([a-z_]+[.][a-z0-9]+)\n'
readonly need_comment='^<!-- needs: ([a-z]+) -->$'

scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "$page: $*" >&2
  exit 1
}

# check_command COMMAND EXPECTED_OUTPUT
check_command() {
  local status=0
  echo "\$ $1"
  timeout --kill-after=10 "$seconds_for_a_command" bash -o pipefail -c "$1" </dev/null &>.output ||
    status=$?
  diff --unified --label page --label output <(printf %s "$2") .output ||
    fail "the output differs, with status $status: $1"
  if [[ $'\n'$2 == *$'\noshrun: '* ]]; then
    ((status != 0)) || fail "this should have failed: $1"
  else
    ((status == 0)) || fail "status $status: $1"
  fi
}

# check_transcript TEXT NEED
check_transcript() {
  local line commands=() outputs=() i
  while IFS= read -r line; do
    if [[ $line == '$ '* ]]; then
      commands+=("${line:2}") outputs+=("")
    else
      outputs[-1]+=$line$'\n'
    fi
  done < <(printf %s "$1")

  for i in "${!commands[@]}"; do
    if [[ $2 == "$wanted" || ${commands[i]} =~ ^(oshcc|oshfort)\  ]]; then
      check_command "${commands[i]}" "${outputs[i]}"
    fi
  done
  if [[ $2 == "$wanted" ]]; then checked=$((checked + ${#commands[@]})); fi
}

checked=0 fence='' block='' need=''
while IFS= read -r line; do
  if [[ -z $fence ]]; then
    if [[ $line =~ $need_comment ]]; then need=${BASH_REMATCH[1]}; fi
    if [[ $line == '```'* ]]; then fence=$line; fi
  elif [[ $line != '```' ]]; then
    block+=$line$'\n'
  else
    if [[ $fence == '```console' ]]; then
      check_transcript "$block" "$need"
    elif [[ $block =~ $file_name_comment ]]; then
      printf %s "$block" >"${BASH_REMATCH[3]}"
    elif [[ $fence == '```c' ]]; then
      fail "a C block names no file, so nothing would compile it: ${block%%$'\n'*}"
    fi
    fence='' block='' need=''
  fi
done <"$page"

((checked > 0)) || fail "no transcript was run"
