# The debugging modes: wrong programs that they must catch, and right ones that they must leave be.

function(add_debug_program name)
  add_executable(debug_${name} ../jobs/scenarios/main.c ${ARGN})
  target_include_directories(debug_${name} PRIVATE ../jobs/scenarios)
  target_compile_definitions(debug_${name} PRIVATE _GNU_SOURCE)
  target_compile_options(debug_${name} PRIVATE -g)
  target_link_libraries(debug_${name} PRIVATE pgas::pgas Threads::Threads)
  set_target_properties(debug_${name} PROPERTIES OUTPUT_NAME ${name} ENABLE_EXPORTS ON)
endfunction()

add_debug_program(program crashes.c deadlocks.c heaps.c mistakes.c races.c workloads.c)

foreach(program containers inlined)
  add_executable(debug_${program} ${program}.cpp)
  target_compile_options(debug_${program} PRIVATE -g)
  target_link_libraries(debug_${program} PRIVATE pgas::pgas)
  set_target_properties(debug_${program} PROPERTIES OUTPUT_NAME ${program})
endforeach()

add_executable(test_debug ../jobs/command.cpp check_test.cpp containers_test.cpp crash_test.cpp
               deadlock_test.cpp gdb_test.cpp heap_test.cpp profile_test.cpp shuffle_test.cpp)
target_include_directories(test_debug PRIVATE ../jobs)
target_link_libraries(test_debug PRIVATE GTest::gtest_main)
target_precompile_headers(test_debug REUSE_FROM gtest_header_unoptimized)
target_compile_options(test_debug PRIVATE -O0)
target_compile_definitions(test_debug PRIVATE
  PROGRAM_PATH="$<TARGET_FILE_DIR:oshrun>:$<TARGET_FILE_DIR:debug_program>:${CMAKE_CURRENT_SOURCE_DIR}"
  WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}/workloads.c"
  TIME_LIMIT_SECONDS=${PGAS_TEST_TIMEOUT})
add_dependencies(test_debug oshrun debug_program debug_containers debug_inlined)

set(suites Check Containers Deadlock Profile Shuffle Timeout Trace)
if(TARGET pgas_ucx)
  list(APPEND suites BetweenNodes)
endif()
# These bring tools of their own, which cannot run beside a sanitizer.
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize=")
  add_debug_program(with_asan crashes.c heaps.c)
  target_compile_options(debug_with_asan PRIVATE -fsanitize=address)
  target_link_options(debug_with_asan PRIVATE -fsanitize=address)
  add_dependencies(test_debug debug_with_asan)
  list(APPEND suites Asan Crash Gdb Memcheck)
  if(TARGET pgas_ucx)
    list(APPEND suites AsanBetweenNodes)
  endif()
endif()
math(EXPR ctest_timeout "${PGAS_TEST_TIMEOUT} * 3")
foreach(suite IN LISTS suites)
  string(TOLOWER ${suite} name)
  add_test(NAME debug.${name} COMMAND test_debug --gtest_filter=${suite}.*)
  set_tests_properties(debug.${name} PROPERTIES
                       TIMEOUT ${ctest_timeout} FAIL_REGULAR_EXPRESSION "Running 0 tests")
endforeach()

function(add_variant pattern)
  pgas_add_variant(NAME debug OF "${pattern}" ENVIRONMENT PGAS_CHECK=yes PGAS_SHUFFLE=1)
endfunction()

add_variant("^(shmem|extensions|cxx)[.].*[.]np3$")
add_variant("^messages[.](default|tiny[.]single)[.]np3$")
if(PGAS_BUILD_EXAMPLES)
  add_variant("^examples[.](hello|heat|gups|sort|wordcount|primes|kmers|bfs|pagerank|wordfreq)[.]np3$")
endif()
