#!/usr/bin/env bash
# What the build does without its tools, and with mistakes in a copy of the headers.
source "$(dirname -- "$0")/common.sh"

mkdir source
ln -s "$SOURCE_DIR"/* source
rm source/include
cp -R "$SOURCE_DIR/include" source

configure() {
  cmake -S source -B build -DBUILD_TESTING=OFF -DPGAS_BUILD_EXAMPLES=OFF "$@" >log
}
build() { cmake --build build --target pgas_docs >log 2>&1; }

configure -DPGAS_DOXYGEN=OFF
grep -qx -- '-- Not building .*, for lack of: doxygen' log || fail "no word of Doxygen: $(<log)"
cmake --install build --component manual --prefix prefix >/dev/null
[[ -f prefix/share/doc/pgas/docs/reference.md && ! -e prefix/share/man ]] ||
  fail "without Doxygen, the Markdown alone should be installed"

configure -UPGAS_DOXYGEN -DPGAS_WERROR=ON
build || fail "$(<log)"
build
! grep Writing log || fail "the manual was built again, though nothing had changed"

# expect_error HEADER SED_SCRIPT MESSAGE
expect_error() {
  sed "$2" "$SOURCE_DIR/include/$1" >"source/include/$1"
  ! build || fail "the build has passed after $2"
  grep -qF -- "$3" log || fail "no '$3' after $2: $(<log)"
  cp "$SOURCE_DIR/include/$1" "source/include/$1"
}

expect_error pgas/cxx/team.hpp '/Returns the team of all PEs/d' 'class pgas::team is not documented'
expect_error pgas/shmem/rma.h 's/@see /@see @ref nowhere, /' "reference to 'nowhere'"
expect_error pgas/shmem/rma.h 's/shmem_quiet()/shmem_quite()/' 'shmem_quite() does not exist'
expect_error pgas/shmem/rma.h 's/@param bsize/@param block/' 'bsize is not described'
expect_error pgas/shmem/rma.h 's/put put_nbi}/put}/' 'shmem_long_put_nbi has no entry'
expect_error shmem.h 's/^#include <stdint.h>/&\n#define SHMEM_NEW 1/' 'SHMEM_NEW has no entry'

sed -i 's/shmem_quiet()/shmem_quite()/' source/include/pgas/shmem/rma.h
configure -DPGAS_WERROR=OFF
build || fail "a warning has stopped the build: $(<log)"
grep -qF 'warning: ' log || fail "no warning: $(<log)"
