#!/usr/bin/env bash
# The .deb works when unpacked, names its dependencies, and can lie beside Debian's Open MPI.
source "$(dirname -- "$0")/common.sh"

umask 077
cpack --config "$BUILD_DIR/CPackConfig.cmake" -B "$scratch"
package=pgas_${VERSION}_$(dpkg --print-architecture).deb
root=$scratch/root
dpkg-deb --extract "$package" "$root"

depends=$(dpkg-deb --field "$package" Depends)
for needed in g++ libc6 libstdc++6 libhwloc; do
  [[ ", $depends" == *", $needed"* ]] || fail "$needed is not in: $depends"
done

shared_names=$(cd "$root" && find . ! -type d ! -path '*pgas*')
expect_equal "$shared_names" ""
expect_equal "$(find "$root" -xtype l)" ""
expect_equal "$(find "$root" -mindepth 1 ! -perm -o=r)" ""

library_dir=$root/opt/pgas/$LIBDIR
compile "$root/usr/bin/oshcc.pgas" sum.c -o sum
expect_library_from "$library_dir" sum
expect_sum_runs "$root/usr/bin/oshrun.pgas" ./sum

compile_with_pkg_config "$root/usr/lib/pkgconfig"
expect_library_from "$library_dir" sum

# Only the root is given: CMake's default search must find the prefix under it.
build_and_test_consumer -DCMAKE_FIND_ROOT_PATH="$root" -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY
expect_library_from "$library_dir" consumer/sum
