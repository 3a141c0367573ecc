#!/usr/bin/env bash
# Lines that were written for Open MPI's or Sandia's OpenSHMEM build with pgas, and only with pgas.
source "$(dirname -- "$0")/common.sh"

prefix=$scratch/moved
install_and_move_to "$prefix"
oshcc=$prefix/bin/oshcc

# Another implementation, with an MPI beside it.
mkdir -p other/{bin,include,lib}
other=$scratch/other
echo '#error the header of the other OpenSHMEM' >other/include/shmem.h
echo 'int MPI_Answer(void);' >other/include/mpi.h
library() { "$CC" -shared -fPIC -xc - -o "other/lib/lib$1.so" <<<"$2"; }
library oshmem 'void shmem_init(void) {}'
library sma 'void shmem_init(void) {}'
library mpi 'int MPI_Answer(void) { return 0; }'
printf '#!/bin/sh\nexec %s "$@" -I%s -L%s -lmpi\n' "$CC" "$other/include" "$other/lib" >other/bin/run
cat >other/bin/mpicc <<END
#!/bin/sh
[ "\$1" = -show ] || exec sh "$other/bin/run" "\$@"
echo cc -I$other/include -L$other/lib -lmpi
END
chmod +x other/bin/mpicc
printf '#include <mpi.h>\nint answer(void) { return MPI_Answer(); }\n' >hybrid.c

compile "$oshcc" -I"$other/include" -c sum.c

# Those of the other implementation's libraries that ./sum needs.
others_in_sum() { readelf -d sum | grep -oE 'lib(oshmem|sma|mpi)\.so' || true; }

# Some distributions' compilers drop unused libraries anyway, and others do not.
links_only_pgas() {
  compile "$oshcc" -Wl,--no-as-needed -L"$other/lib" sum.o "$@" -o sum
  expect_equal "$*: $(others_in_sum)" "$*: "
  expect_library_from "$prefix/$LIBDIR" sum
}

for name in oshmem sma; do
  echo "-l$name" >flags
  links_only_pgas -l$name
  links_only_pgas -l $name
  links_only_pgas -Wl,-l$name
  links_only_pgas -Xlinker -l$name
  links_only_pgas @flags
  links_only_pgas -l:lib$name.so
  links_only_pgas "$other/lib/lib$name.so"
  links_only_pgas -Wl,-Bstatic -l$name -Wl,-Bdynamic
done
links_only_pgas -l mpi
links_only_pgas -Wl,-loshmem,-lmpi,-O1
links_only_pgas -loshmem -lmpi -lopen-rte -lopen-pal
expect_sum_runs "$prefix/bin/shmemrun" ./sum

needs_no_mpi_for_a_line_that_names_it() {
  cat >compiler-without-mpi <<END
case "\$*" in *-lmpi*) exit 1 ;; esac
exec $CC "\$@"
END
  SHMEM_CC='sh compiler-without-mpi' compile "$oshcc" sum.o -loshmem -lmpi -o sum
}

links_mpi() {
  rm sum
  compile "$oshcc" sum.c hybrid.c "$@" -o sum
  expect_equal "$(others_in_sum)" libmpi.so
}

works_without_the_wrapper() {
  "$CC" sum.o -L"$prefix/$LIBDIR" -Wl,-rpath,"$prefix/$LIBDIR" -lsma -shared -o libsum.so
  expect_library_from "$prefix/$LIBDIR" libsum.so
}

links_the_math_library() {
  printf '#include <math.h>\ndouble power(double x) { return pow(x, x); }\n' >power.c
  compile "$oshcc" sum.o power.c -o sum
}

needs_no_mpi_for_a_line_that_names_it
links_mpi -I"$other/include" -L"$other/lib" -loshmem -lmpi
SHMEM_CC=$other/bin/mpicc links_mpi
PATH=$other/bin:$PATH links_mpi
PATH=$other/bin:$PATH links_only_pgas
works_without_the_wrapper
links_the_math_library
