# shellcheck shell=bash
# Sourced by a script whose first arguments are oshrun and mishaps.
oshrun=$1 mishaps=$2
export PGAS_PES_PER_NODE=1

# expect STATUS PATTERN ARGUMENT...
expect() {
  local wanted=$1 pattern=$2 status=0 output
  shift 2
  output=$("$oshrun" -n 2 --timeout 60 "$mishaps" "$@" 2>&1) || status=$?
  # shellcheck disable=SC2053  # It is a pattern.
  if ((status != wanted)) || [[ $output != $pattern ]]; then
    printf 'mishaps %s: wanted status %s and\n%s\ngot %s and\n%s\n' \
      "$*" "$wanted" "$pattern" "$status" "$output"
    exit 1
  fi
}
