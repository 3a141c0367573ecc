# shellcheck shell=bash
# Sourced by each test, which then runs in a scratch directory. CMakeLists.txt sets the environment.
set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
unset MANOPT MANPATH MANROFFOPT MAN_KEEP_FORMATTING
export LC_ALL=C.UTF-8

scratch=$(realpath -- "$(mktemp -d)")
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch" || exit

fail() {
  echo "$*" >&2
  exit 1
}
