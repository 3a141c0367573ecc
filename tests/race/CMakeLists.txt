# The race detector. Its programs are built by the wrappers, as users build theirs.

# A sanitized library would need the wrappers to link its sanitizer, which --race replaces.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  return()
endif()

set(programs "${CMAKE_CURRENT_BINARY_DIR}/programs")
file(MAKE_DIRECTORY "${programs}")

# add_program(NAME WRAPPER SOURCE... [FLAGS flag...] [COMPILER variable=path] [DEPENDS file...])
function(add_program name wrapper)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "COMPILER" "FLAGS;DEPENDS")
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" OUTPUT_VARIABLE sources)
  set(wrapper "${PROJECT_BINARY_DIR}/bin/${wrapper}")
  add_custom_command(OUTPUT "${programs}/${name}"
    COMMAND env ${arg_COMPILER} "${wrapper}" -g -Wall $<$<BOOL:${PGAS_WERROR}>:-Werror> ${arg_FLAGS}
            ${sources} -o "${programs}/${name}"
    DEPENDS ${sources} ${arg_DEPENDS} "${wrapper}" "$<TARGET_FILE:pgas_race>"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(race_${name} ALL DEPENDS "${programs}/${name}")
  add_dependencies(race_${name} pgas pgas_race)
endfunction()

set(scenarios ../jobs/scenarios/main.c calls.c correct.c memory.c threads.c)
set(c_flags -O1 -D_GNU_SOURCE -I${PROJECT_SOURCE_DIR}/tests/jobs/scenarios -fopenmp)
add_program(calls_only oshcc ${scenarios} FLAGS ${c_flags} DEPENDS scenes.h)
add_program(instrumented oshcc ${scenarios} FLAGS ${c_flags} --race -D_FORTIFY_SOURCE=2 -flto
            DEPENDS scenes.h)
add_program(cxx oshc++ cxx.cpp FLAGS -std=c++20 --race)
add_program(own_new oshc++ own_new.cpp FLAGS --race)
set(suites Calls Correct Memory Threads Reports Cxx)

find_program(PGAS_CLANG NAMES clang-14 clang)
if(PGAS_CLANG)
  add_program(by_clang oshcc ${scenarios} FLAGS ${c_flags} -O0 --race COMPILER SHMEM_CC=${PGAS_CLANG}
              DEPENDS scenes.h)
  list(APPEND suites Clang)
endif()
if(has_fortran)
  foreach(gfortran IN LISTS PGAS_GFORTRAN PGAS_MORE_GFORTRANS)
    list(LENGTH coarray_programs count)
    list(APPEND coarray_programs coarrays${count})
    add_program(coarrays${count} oshfort coarrays.f90 FLAGS --race COMPILER SHMEM_FC=${gfortran})
    add_dependencies(race_coarrays${count} pgas_caf12 pgas_caf15 pgas_caf16)
  endforeach()
  list(APPEND suites Fortran)
endif()
if(TARGET pgas_ucx)
  list(APPEND suites BetweenNodes)
endif()

# So that the linters know the flags of these sources.
add_library(race_sources OBJECT EXCLUDE_FROM_ALL calls.c correct.c memory.c threads.c cxx.cpp own_new.cpp
            random_program.cpp)
target_include_directories(race_sources PRIVATE ../jobs/scenarios)
target_compile_definitions(race_sources PRIVATE _GNU_SOURCE)
target_compile_options(race_sources PRIVATE -fopenmp)
target_link_libraries(race_sources PRIVATE pgas::pgas)

# It stands in for an MPI that has been initialized.
add_library(fake_mpi MODULE fake_mpi.c)
set_target_properties(fake_mpi PROPERTIES OUTPUT_NAME mpi SUFFIX .so.12 LIBRARY_OUTPUT_DIRECTORY "${programs}")

list(LENGTH coarray_programs gfortrans)
add_executable(test_race ../jobs/command.cpp race_test.cpp)
target_include_directories(test_race PRIVATE ../jobs ../debug)
target_link_libraries(test_race PRIVATE GTest::gtest_main)
target_precompile_headers(test_race REUSE_FROM gtest_header_unoptimized)
target_compile_options(test_race PRIVATE -O0)
target_compile_definitions(test_race PRIVATE
  PROGRAM_PATH="$<TARGET_FILE_DIR:oshrun>:${programs}" FAKE_MPI="$<TARGET_FILE:fake_mpi>"
  GFORTRANS=${gfortrans} TIME_LIMIT_SECONDS=${PGAS_TEST_TIMEOUT})
add_dependencies(test_race oshrun fake_mpi)
foreach(suite IN LISTS suites)
  string(TOLOWER ${suite} name)
  pgas_add_test(NAME race.${name} COMMAND test_race --gtest_filter=${suite}.*
                PROPERTIES FAIL_REGULAR_EXPRESSION "Running 0 tests" PROCESSORS ${pgas_busy_slots})
endforeach()

add_program(random_calls oshc++ random_program.cpp FLAGS -std=c++20 DEPENDS random_program.hpp)
add_program(random_accesses oshc++ random_program.cpp FLAGS -std=c++20 --race DEPENDS random_program.hpp)
add_executable(race_property property.cpp)
function(add_property_test name program seeds)
  pgas_add_test(NAME race.random.${name}
                COMMAND $<TARGET_FILE:race_property> $<TARGET_FILE:oshrun> ${PGAS_TEST_TIMEOUT}
                        "${programs}/random_${program}" ${program} ${seeds}
                PROPERTIES PROCESSORS ${pgas_busy_slots})
endfunction()
add_property_test(calls calls 25)
add_property_test(accesses accesses 25)
add_property_test(few accesses 3)  # The transports repeat this one.

# Correct programs must pass, and raise no alarm.
set(tests "(shmem[.][a-z_]+|messages[.]default|extensions[.]default|cxx[.][a-z]+|python[.]ring)")
if(PGAS_BUILD_EXAMPLES)
  string(APPEND tests "|examples[.](hello|heat|gups|sort|wordcount|primes|kmers|bfs|pagerank|wordfreq)")
endif()
pgas_add_variant(NAME race OF "^(${tests}|fortran[.][0-9]+[.]features)[.]np3$"
                 # The detector allocates, which that test would count.
                 ENVIRONMENT PGAS_RACE=yes GTEST_FILTER=-Rpc.AllocatesNothingOnceWarm)
# Each operation on a map is a message here, and those of several threads are slow to check.
pgas_add_variant(NAME race OF "^cxx[.]containers[.]threads[.]np3$" ENVIRONMENT PGAS_RACE=yes TEST_SLOW_NETWORK=1)
