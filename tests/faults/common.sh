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

fails() { ! "$@"; }

# succeeds_or_names LIMIT COMMAND...
succeeds_or_names() {
  local limit=$1 output
  shift
  output=$("$@" 2>&1) || [[ $output == *"$limit"* ]] || {
    printf '%s: failed without naming %s:\n%s\n' "$*" "$limit" "$output"
    exit 1
  }
}

# Goes to a copy of the tools and of these programs, and sets `unprivileged` to the words that run a
# command as a user whom limits bind. The build may be in a directory that only root can enter.
enter_unprivileged_copy() {
  local directory=$1
  shift
  cp -RP "$oshrun" "${oshrun%/*}"/../lib/{libpgas.so*,pgas} "$@" "$directory"
  chmod -R a+rX "$directory"
  cd "$directory" || exit
  unprivileged=(env LD_LIBRARY_PATH="$directory")
  ((EUID != 0)) || unprivileged+=(setpriv --reuid=65534 --regid=65534 --clear-groups)
}

# job PES COMMAND...
job() { "$oshrun" --timeout 250 -n "$@"; }
