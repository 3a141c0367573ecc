#!/usr/bin/env bash
# pkg-config pgas works from a prefix that was moved after installing.
source "$(dirname -- "$0")/common.sh"

prefix=$scratch/moved
install_and_move_to "$prefix"

expect_equal "$(PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig pkg-config --modversion pgas)" "$VERSION"
compile_with_pkg_config "$prefix/$LIBDIR/pkgconfig"
expect_library_from "$prefix/$LIBDIR" sum
expect_sum_runs "$prefix/bin/oshrun" ./sum
