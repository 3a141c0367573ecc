#!/usr/bin/env bash
# Each way to build a Fortran program chooses the library of its compiler's dialect, from a prefix
# that was moved after installing. With another library the program stops.
#
#   dialects.sh GFORTRAN DIALECT
source "$(dirname -- "$0")/../packaging/common.sh"
gfortran=$1
dialect=$2
prefix=$scratch/moved
install_and_move_to "$prefix"
cp "$consumer/sum.f90" .

# expect_dialect PROGRAM
expect_dialect() {
  expect_match "$(ldd "$1" | grep pgas_caf)" "*libpgas_caf$dialect.so.* => $prefix/*"
  expect_sum_runs "$prefix/bin/oshrun" "$1"
}

SHMEM_FC=$gfortran "$prefix/bin/oshfort" -c sum.f90
SHMEM_FC=$gfortran "$prefix/bin/oshfort" sum.o -o wrapped
expect_dialect ./wrapped

read -ra flags <<<"$(PKG_CONFIG_PATH=$prefix/$LIBDIR/pkgconfig pkg-config --cflags --libs pgas-fortran)"
"$gfortran" sum.f90 -o configured "${flags[@]}"
expect_dialect ./configured

cmake -S "$consumer/fortran" -B consumer -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_Fortran_COMPILER="$gfortran"
cmake --build consumer
expect_dialect consumer/sum

read -ra flags <<<"$(SHMEM_FC=$gfortran "$prefix/bin/oshfort" --showme:link)"
for other in 12 15 16; do
  [[ $other != "$dialect" ]] || continue
  "$gfortran" sum.o -o wrong "${flags[@]/pgas_caf$dialect/pgas_caf$other}"
  expect_failure 1 "pgas: *but is linked with the coarray library for gfortran $other*" ./wrong
done

printf '#!/bin/sh\necho 11.4.0\n' >old
chmod +x old
SHMEM_FC=./old expect_failure 1 '*has version 11.4.0, but pgas needs gfortran 12 to 16*' \
  "$prefix/bin/oshfort" sum.f90
