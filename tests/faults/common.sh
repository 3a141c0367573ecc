# shellcheck shell=bash
# Sourced by a script whose first arguments are oshrun and the directory of this one's programs.
oshrun=$1
here=$(realpath -- "$(dirname -- "${BASH_SOURCE[0]}")")
export PATH=$2:$here:$PATH

# expect STATUS PATTERN COMMAND...
expect() {
  local wanted=$1 pattern=$2 status=0 output
  shift 2
  output=$("$@" 2>&1) || status=$?
  # shellcheck disable=SC2053  # It is a pattern.
  if ((status != wanted)) || [[ $output != $pattern ]]; then
    printf '%s: wanted status %s and\n%s\ngot %s and\n%s\n' "$*" "$wanted" "$pattern" "$status" "$output"
    exit 1
  fi
}

# The command must succeed, or else name the limit on open files.
expect_ulimit_named() {
  local output
  output=$("$@" 2>&1) || [[ $output == *'ulimit -n'* ]] || {
    printf '%s: failed without naming ulimit -n:\n%s\n' "$*" "$output"
    exit 1
  }
}

# job PES COMMAND...
job() { "$oshrun" --timeout 250 -n "$@"; }
