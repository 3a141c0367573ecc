# An outside project that enables only Fortran.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES Fortran)

find_package(pgas REQUIRED)
add_executable(sum ../sum.f90)
target_link_libraries(sum PRIVATE pgas::fortran)
