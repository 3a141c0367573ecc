# shellcheck shell=bash
# Sourced by the scripts that check how a job of three PEs ends. They set `oshrun` and `program`, and
# exit with `failures`.
# shellcheck disable=SC2034,SC2154

failures=0

# expect_ending STATUS PATTERN ARGUMENT...
expect_ending() {
  local status=0 output
  output=$("$oshrun" -n 3 --timeout 60 "$program" "${@:3}" 2>&1) || status=$?
  # shellcheck disable=SC2053  # It is a pattern.
  if ((status != $1)) || [[ $output != *$2* ]]; then
    printf '%s: wanted status %s and\n%s\ngot %s and\n%s\n\n' "${*:3}" "$1" "$2" "$status" "$output"
    failures=1
  fi
}
