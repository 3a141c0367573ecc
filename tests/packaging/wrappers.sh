#!/usr/bin/env bash
# oshcc and oshc++ stand in for the compiler, from the build tree and from a moved prefix.
source "$(dirname -- "$0")/common.sh"

prefix="$scratch/moved prefix"
install_and_move_to "$prefix"
oshcc=$prefix/bin/oshcc
oshrun=$prefix/bin/oshrun

works_from_the_build_tree() {
  compile "$BUILD_DIR/bin/oshcc" sum.c -o sum
  expect_library_from "$(realpath "$BUILD_DIR/lib")" sum
  expect_sum_runs "$BUILD_DIR/bin/oshrun" ./sum
}

compiles_then_links_through_a_symlink() {
  ln -s "$oshcc" cc-link
  compile ./cc-link -std=c99 -Wall -Wextra -Wundef -pedantic -Werror -c sum.c -o "an object.o"
  compile ./cc-link "an object.o" -o "a program"
  expect_library_from "$prefix/$LIBDIR" "a program"
  expect_sum_runs "$oshrun" "./a program"
}

every_cxx_name_links_the_cxx_runtime() {
  local name
  {
    cat sum.c
    echo 'int* needs_operator_new = new int;'
  } >sum.cpp
  for name in {osh,shmem}{c++,CC,cxx}; do
    compile "$prefix/bin/$name" sum.cpp -o "sum-$name"
    expect_sum_runs "$oshrun" "./sum-$name"
  done
}

links_a_shared_library() {
  compile "$oshcc" -shared -fPIC sum.c -o libsum.so
  expect_library_from "$prefix/$LIBDIR" libsum.so
}

# Prints what the compiler would be given, one <argument> at a time.
passed() { SHMEM_CC='printf <%s>' "$oshcc" "$@"; }
include="<-I$prefix/include>"
first="$include<-L$prefix/$LIBDIR/pgas/stubs>"
link="<-L$prefix/$LIBDIR><-Wl,-rpath,$prefix/$LIBDIR><-lpgas><-lm>"

passes_arguments_untouched() {
  expect_equal "$(passed '-DTEXT="a  b"' '' '*' a.c)" "$first<-DTEXT=\"a  b\"><><*><a.c>$link"
}

adds_link_flags_only_to_link() {
  local flag
  for flag in -c -E -S -M -MM -fsyntax-only; do
    expect_equal "$(passed $flag a.c)" "$include<$flag><a.c>"
  done
  expect_equal "$(passed --version)" "$include<--version>"
  expect_equal "$(passed -v)" "$include<-v>"
  expect_equal "$(passed -MD a.c)" "$first<-MD><a.c>$link"
  expect_equal "$(passed -xc -)" "$first<-xc><->$link"
  expect_equal "$(passed a.o -o ./libsma.so -Wl,-h,libsma.so)" \
    "$first<a.o><-o><./libsma.so><-Wl,-h,libsma.so>$link"
  expect_equal "$(passed -Xlinker -E a.o)" "$first<-Xlinker><-E><a.o>$link"
}

each_language_has_its_own_setting() {
  expect_equal "$(SHMEM_CC=false SHMEM_CXX='printf <%s>' "$prefix/bin/oshc++" -v)" "$include<-v>"
}

takes_the_variables_of_other_wrappers() {
  expect_equal "$(SHMEM_CC=a OSHMEM_CC=b SMA_CC=c "$oshcc" --showme:command)" a
  expect_equal "$(OSHMEM_CC=b SMA_CC=c "$prefix/bin/shmemcc" --showme:command)" b
  expect_equal "$(SMA_CXX='c d' "$prefix/bin/oshc++" --showme:command)" "c d"
  expect_equal "$(OSHMEM_CPPFLAGS=-Dp OSHMEM_CFLAGS=-Dc OSHMEM_CXXFLAGS=-Dx passed -c a.c)" \
    "$include<-Dp><-Dc><-c><a.c>"
  expect_equal "$(OSHMEM_LDFLAGS=-s OSHMEM_LIBS=-lz passed a.o)" "$first<a.o>$link<-s><-lz>"
}

shows_each_part() {
  local quoted flag
  printf -v quoted %q "$prefix"
  expect_equal "$("$oshcc" --showme:command)" "$CC"
  expect_equal "$("$oshcc" --showme:incdirs)" "$quoted/include"
  expect_equal "$("$oshcc" -showme:libdirs)" "$quoted/$LIBDIR"
  expect_equal "$("$oshcc" --showme:libs)" "pgas m"
  expect_equal "$("$prefix/bin/shmemCC" --showme:version)" "shmemCC: pgas $VERSION (Language: C++)"
  expect_match "$("$oshcc" --showme:help)" "Usage: oshcc *"
  expect_failure 1 "oshcc: --showme:lnik is not an option*" "$oshcc" --showme:lnik

  for flag in -show --show -link-info -link_info; do
    expect_equal "$("$oshcc" $flag)" "$("$oshcc" --showme)"
  done
  expect_equal "$("$oshcc" -compile_info)" "$CC -I$quoted/include"
  expect_equal "$("$oshcc" -show-compile-info)" "-I$quoted/include"
  expect_equal "$("$oshcc" -show-link-info)" "$("$oshcc" --showme:link)"
}

showme_prints_a_command_without_running_it() {
  local command
  command=$(compile "$oshcc" --showme sum.c -o "shown program")
  [[ ! -e "shown program" ]] || fail "--showme ran the compiler"
  bash -c "$command"
  expect_sum_runs "$oshrun" "./shown program"

  expect_equal "$("$oshcc" -showme)" \
    "$CC $("$oshcc" --showme:compile) $("$oshcc" -showme:link)"
}

returns_the_compilers_status() {
  local status=0
  echo 'exit 42' >failing-compiler
  SHMEM_CC='sh failing-compiler' "$oshcc" sum.c || status=$?
  expect_equal "$status" 42
}

works_from_the_build_tree
compiles_then_links_through_a_symlink
every_cxx_name_links_the_cxx_runtime
links_a_shared_library
passes_arguments_untouched
adds_link_flags_only_to_link
each_language_has_its_own_setting
takes_the_variables_of_other_wrappers
shows_each_part
showme_prints_a_command_without_running_it
returns_the_compilers_status
