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
  for name in oshc++ oshCC oshcxx; do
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
link="<-L$prefix/$LIBDIR><-Wl,-rpath,$prefix/$LIBDIR><-lpgas>"

passes_arguments_untouched() {
  expect_equal "$(passed '-DTEXT="a  b"' '' '*' a.c)" "$include<-DTEXT=\"a  b\"><><*><a.c>$link"
}

adds_link_flags_only_to_link() {
  local flag
  for flag in -c -E -S -M -MM -fsyntax-only; do
    expect_equal "$(passed $flag a.c)" "$include<$flag><a.c>"
  done
  expect_equal "$(passed --version)" "$include<--version>"
  expect_equal "$(passed -v)" "$include<-v>"
  expect_equal "$(passed -MD a.c)" "$include<-MD><a.c>$link"
  expect_equal "$(passed -xc -)" "$include<-xc><->$link"
  expect_equal "$(passed -Xlinker -E a.o)" "$include<-Xlinker><-E><a.o>$link"
}

each_language_has_its_own_setting() {
  expect_equal "$(SHMEM_CC=false SHMEM_CXX='printf <%s>' "$prefix/bin/oshc++" -v)" "$include<-v>"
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
showme_prints_a_command_without_running_it
returns_the_compilers_status
