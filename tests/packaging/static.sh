#!/usr/bin/env bash
# Fully static programs work on one host, from a prefix that was moved after installing.
source "$(dirname -- "$0")/common.sh"

prefix=$scratch/moved
install_and_move_to "$prefix"
oshcc=$prefix/bin/oshcc
oshrun=$prefix/bin/oshrun
job=("$oshrun" -n 2 --timeout 30)
strict=("-Wl,--fatal-warnings")

expect_static_sum() {
  expect_equal "$(readelf -ld "$1" | grep -E 'INTERP|NEEDED' || true)" ""
  expect_sum_runs "$oshrun" "$1"
  expect_equal "$(timeout 30 "$1")" "pgas: 1"
}

links_in_each_way() {
  compile "$oshcc" -static "${strict[@]}" sum.c -loshmem -lmpi -o sum
  expect_static_sum ./sum
  compile "$oshcc" -static-pie -fPIE "${strict[@]}" sum.c -o sum
  expect_static_sum ./sum
  compile_with_pkg_config "$prefix/$LIBDIR/pkgconfig" --static
  expect_static_sum ./sum
  build_and_test_consumer -DCMAKE_PREFIX_PATH="$prefix" -DPGAS_TARGET=pgas::static
  expect_static_sum consumer/sum
}

# The library has a pgas::report too, and its own copies of the standard library's templates.
keeps_its_names_to_itself() {
  cat sum.c - >sum.cpp <<END
#include <string>
namespace pgas { std::string report(int pe, std::string_view) { return std::to_string(pe); } }
END
  compile "$prefix/bin/oshc++" -std=c++17 -static "${strict[@]}" sum.cpp -o sum
  expect_static_sum ./sum
}

links_a_program_that_never_calls_it() {
  printf '#include <unistd.h>\nint main(void) { return fork() < 0; }\n' >plain.c
  compile "$oshcc" -static plain.c -o plain
  timeout 30 ./plain
}

links_in_each_way
keeps_its_names_to_itself
links_a_program_that_never_calls_it

scenarios=$SOURCE_DIR/tests/jobs/scenarios
compile "$oshcc" -static "${strict[@]}" -g -D_GNU_SOURCE -Wl,--wrap=lseek -I"$scenarios" \
  "$SOURCE_DIR/tests/packaging/static.c" "$scenarios"/{main,children}.c -o static

for scenario in interposed fork_at_every_stage fork_from_threads child_exits_through_finalize \
  fork_among_busy_threads join_between_snapshot_and_fork; do
  "${job[@]}" ./static $scenario
done
expect_equal "$(OUTSIDE_MAIN=1 "${job[@]}" ./static store_to_the_right)" 42
expect_failure 7 "*goodbye*goodbye*" "${job[@]}" ./static global_exit

line=$(grep -n 'shmem_long_put(' "$SOURCE_DIR/tests/packaging/static.c" | cut -d: -f1)
expect_failure 1 "*past the end of from_left*called at static.c:$line*" \
  "${job[@]}" --check ./static overrun
expect_failure 1 "*deadlock*shmem_long_wait_until at static.c:*" "${job[@]}" --check ./static deadlock
"${job[@]}" env PGAS_SHUFFLE=1 PGAS_PROFILE=profile.html PGAS_TRACE=trace.json ./sum
[[ -s profile.html && -s trace.json ]] || fail "the profile or the trace is missing"

# An exception is thrown and caught in the library's constructor.
expect_equal "$(PGAS_MAP_GLOBALS=no "${job[@]}" ./sum)" "pgas: 3"

for setting in PGAS_TRANSPORT={ofi,ucx,verbs} PGAS_PES_PER_NODE=1; do
  expect_failure 1 "*shmem_init: *link it without -static*" env "$setting" "${job[@]}" ./sum
done
expect_failure 1 "*shmem_init: *pmix module; link it without -static*" env PMIX_NAMESPACE=job ./sum
expect_failure 1 "*shmem_init: *PGAS_PMI_LIBRARY: *link it without -static*" \
  env PGAS_PMI_LIBRARY=libpmi2.so PMI_RANK=0 PMI_SIZE=2 ./sum

# PMI needs no module.
for flags in -l '-l -pmi-port'; do
  # shellcheck disable=SC2086
  expect_equal "$(timeout 30 mpiexec.hydra -launcher fork -n 3 $flags ./sum)" "[0] pgas: 6"
done
