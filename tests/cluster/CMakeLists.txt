# Jobs across the three hosts of scripts/with-cluster, under real launchers.

option(PGAS_REQUIRE_CLUSTER "Fail the tests across hosts where they cannot run, not skip them" OFF)

find_package(MPI QUIET COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(mpich QUIET IMPORTED_TARGET mpich)
if(NOT MPI_C_FOUND OR NOT mpich_FOUND OR NOT TARGET pgas_pmix OR NOT TARGET pgas_ucx)
  set(reason "The tests across hosts need PMIx, UCX, Open MPI and MPICH, with their headers")
  if(PGAS_REQUIRE_CLUSTER)
    message(FATAL_ERROR "${reason}")
  endif()
  message(STATUS "${reason}")
  add_test(NAME cluster COMMAND "${CMAKE_COMMAND}" -E echo "${reason}")
  set_tests_properties(cluster PROPERTIES SKIP_REGULAR_EXPRESSION need)
  return()
endif()

set(jobs ${PROJECT_SOURCE_DIR}/tests/jobs)
# This is the bound within which a failure must end a job.
set(time_limit 60)

add_executable(test_cluster cluster.cpp debugging_test.cpp ending_test.cpp exposure_test.cpp
               lookups_test.cpp oshrun_test.cpp pmi_test.cpp slurm_test.cpp traffic_test.cpp
               ${jobs}/command.cpp)
target_include_directories(test_cluster PRIVATE ${jobs})
target_link_libraries(test_cluster PRIVATE GTest::gtest_main)
target_precompile_headers(test_cluster REUSE_FROM gtest_header_unoptimized)
target_compile_options(test_cluster PRIVATE -O0)
target_compile_definitions(test_cluster PRIVATE
  CLUSTERS_PAGE="${PROJECT_SOURCE_DIR}/docs/clusters.md"
  PROGRAM_PATH="$<TARGET_FILE_DIR:oshrun>:$<TARGET_FILE_DIR:jobs_scenario>:$<TARGET_FILE_DIR:cluster_traffic>"
  TIME_LIMIT_SECONDS=${time_limit})
add_dependencies(test_cluster oshcheck oshrun jobs_scenario pgas_pmix pgas_ucx)

add_executable(cluster_debugged ../debug/deadlocks.c ../debug/workloads.c ${jobs}/scenarios/main.c)
target_include_directories(cluster_debugged PRIVATE ${jobs}/scenarios)
target_compile_definitions(cluster_debugged PRIVATE _GNU_SOURCE)
target_compile_options(cluster_debugged PRIVATE -g)
target_link_libraries(cluster_debugged PRIVATE pgas::pgas Threads::Threads)
set_target_properties(cluster_debugged PROPERTIES OUTPUT_NAME debugged)
add_dependencies(test_cluster cluster_debugged)

foreach(name lookups tracer traffic with_mpi with_mpich)
  string(REPLACE mpich mpi source ${name})
  add_executable(cluster_${name} scenarios/${source}.c ${jobs}/scenarios/main.c)
  target_include_directories(cluster_${name} PRIVATE ${jobs}/scenarios)
  target_compile_definitions(cluster_${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(cluster_${name} PRIVATE pgas::pgas)
  set_target_properties(cluster_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(test_cluster cluster_${name})
endforeach()
target_sources(cluster_lookups PRIVATE ${jobs}/scenarios/hurry.c)
target_link_libraries(cluster_lookups PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
target_include_directories(cluster_lookups SYSTEM PRIVATE ${pmix_INCLUDE_DIRS})
set_target_properties(cluster_lookups PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(cluster_with_mpi PRIVATE MPI::MPI_C)
target_link_libraries(cluster_with_mpich PRIVATE PkgConfig::mpich)

add_executable(large_job large_job.c)
target_include_directories(large_job PRIVATE ${jobs}/scenarios)
target_compile_definitions(large_job PRIVATE _GNU_SOURCE)
target_link_libraries(large_job PRIVATE pgas::pgas)
add_dependencies(large_job oshrun)

add_library(cluster_site_pmi SHARED site_pmi.c)
target_compile_definitions(cluster_site_pmi PRIVATE _GNU_SOURCE)
set_target_properties(cluster_site_pmi PROPERTIES OUTPUT_NAME pmi2 SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY site)
target_compile_definitions(test_cluster PRIVATE SITE_LIBRARIES="$<TARGET_FILE_DIR:cluster_site_pmi>")
add_dependencies(test_cluster cluster_site_pmi)

math(EXPR ctest_timeout "${time_limit} * 5")
function(add_cluster_tests prefix environment)
  foreach(suite IN LISTS ARGN)
    string(TOLOWER ${prefix}.${suite} name)
    add_test(NAME ${name} COMMAND "${PROJECT_SOURCE_DIR}/scripts/with-cluster"
                                  $<TARGET_FILE:test_cluster> --gtest_filter=${suite}.*)
    set_tests_properties(${name} PROPERTIES TIMEOUT ${ctest_timeout} ENVIRONMENT "${environment}"
                         FAIL_REGULAR_EXPRESSION "Running 0 tests")
    if(NOT PGAS_REQUIRE_CLUSTER)
      set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
  endforeach()
endfunction()
add_test(NAME cluster.large_job
         COMMAND "${PROJECT_SOURCE_DIR}/scripts/scale-test" -p "${PROJECT_BINARY_DIR}" 17 2)
set_tests_properties(cluster.large_job PROPERTIES TIMEOUT ${ctest_timeout})
if(NOT PGAS_REQUIRE_CLUSTER)
  set_tests_properties(cluster.large_job PROPERTIES SKIP_RETURN_CODE 77)
endif()
add_cluster_tests(cluster "" CutLink Debugging Ending Exposure Lookups Mpi Oshrun Pmix Traffic)
add_cluster_tests(cluster.hydra TEST_WITH_PMI=1
                  CutLink Debugging Ending Hydra Lookups Mpi Oshrun Pmi Traffic)
