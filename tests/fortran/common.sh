# shellcheck shell=bash
# Sourced by the tests that look at what a job prints. Their arguments are oshrun and a program.
set -euo pipefail
oshrun=$1
program=$2
source_file=$(dirname -- "$0")/${program##*/}.F90
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
failures=0

# run [OSHRUN_OPTION...] SCENARIO [ARGUMENT]: runs three images, and sets `output` and `status`.
run() {
  local options=()
  while [[ $1 == --* ]]; do
    options+=("$1")
    shift
  done
  scenario="${options[*]} $1" status=0
  output=$("$oshrun" -n 3 --timeout 120 "${options[@]}" "$program" "$@" 2>&1 </dev/null) || status=$?
}

complain() {
  printf 'FAILED: %s: %s. It ended with %s, and printed:\n%s\n\n' "$scenario" "$1" "$status" "$output"
  failures=$((failures + 1))
}

# expect STATUS [GLOB...]: each glob must match some part of the output.
expect() {
  local glob
  [[ $status == "$1" ]] || complain "expected status $1"
  for glob in "${@:2}"; do
    # shellcheck disable=SC2053  # It is meant as a glob.
    [[ $output == *$glob* ]] || complain "expected '$glob'"
  done
}

# at MARK: "at FILE:LINE" for the line that ends with that comment.
at() {
  echo "at ${source_file##*/}:$(grep -n "  ! $1\$" "$source_file" | cut -d: -f1)"
}
