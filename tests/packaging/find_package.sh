#!/usr/bin/env bash
# find_package(pgas) works from a prefix that was moved after installing.
source "$(dirname -- "$0")/common.sh"

prefix="$scratch/moved prefix"
install_and_move_to "$prefix"

build_and_test_consumer -DCMAKE_PREFIX_PATH="$prefix" -DPGAS_VERSION="$VERSION"
expect_library_from "$prefix/$LIBDIR" consumer/sum
"$prefix/bin/oshinfo" >/dev/null
"$prefix/bin/oshrun" -n 2 --timeout 60 "$prefix/bin/oshcheck" --seconds=0.01 >/dev/null

if grep -rIlF -e "$SOURCE_DIR/" -e "$BUILD_DIR/" -e "$scratch/first-place" "$prefix"; then
  fail "the files above name a directory that users will not have"
fi
