# shellcheck shell=bash
# Sourced by each test, which then runs in a scratch directory. CMakeLists.txt sets the environment.
set -Eeuo pipefail
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
unset LD_LIBRARY_PATH {SHMEM,OSHMEM,SMA}_{CC,CXX} OSHMEM_{CPPFLAGS,CFLAGS,CXXFLAGS,LDFLAGS,LIBS}

consumer=$SOURCE_DIR/tests/packaging/consumer
scratch=$(realpath -- "$(mktemp -d)")
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch" || exit
cp "$consumer/sum.c" .

fail() {
  echo "${FUNCNAME[*]:1}: $*" >&2
  exit 1
}

expect_equal() {
  [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# expect_match TEXT GLOB
expect_match() {
  # shellcheck disable=SC2053  # It is meant as a glob.
  [[ $1 == $2 ]] || fail "got '$1', expected '$2'"
}

# expect_failure STATUS GLOB COMMAND...: the glob is for all that the command prints.
expect_failure() {
  local output status=0
  output=$(timeout 60 "${@:3}" 2>&1) || status=$?
  expect_match "$status: $output" "$1: $2"
}

# Installs somewhere else first, so that anything that remembers its prefix breaks.
install_and_move_to() {
  cmake --install "$BUILD_DIR" --prefix "$scratch/first-place" >/dev/null
  mv "$scratch/first-place" "$1"
}

# compile COMPILER ARGUMENT...
compile() {
  local flags
  read -ra flags <<<"$CFLAGS"
  "$1" "${flags[@]}" "${@:2}"
}

# expect_sum_runs OSHRUN PROGRAM
expect_sum_runs() {
  local output
  output=$("$1" -n 3 --timeout 30 "$2")
  expect_equal "$output" "pgas: 6"
}

# expect_library_from DIRECTORY PROGRAM: a copy in the build tree or the system must not stand in.
expect_library_from() {
  local library
  library=$(ldd "$2" | sed -En 's/^\s*libpgas\.so\.[0-9.]+ => (.*) \(0x.*/\1/p')
  [[ -f $library ]] || fail "$2 finds no versioned libpgas"
  expect_equal "$(dirname -- "$(realpath -- "$library")")" "$1"
}

# build_and_test_consumer CMAKE_OPTION...
build_and_test_consumer() {
  cmake -S "$consumer" -B consumer "$@"
  cmake --build consumer --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
  ctest --test-dir consumer --output-on-failure --no-tests=error
}

# compile_with_pkg_config DIRECTORY [--static]: builds ./sum from the pgas.pc in that directory.
compile_with_pkg_config() {
  local flags
  read -ra flags <<<"$(PKG_CONFIG_LIBDIR=$1 PKG_CONFIG_PATH='' pkg-config --cflags --libs "${@:2}" pgas)"
  compile "$CC" "${@:2}" sum.c -o sum "${flags[@]}"
}
