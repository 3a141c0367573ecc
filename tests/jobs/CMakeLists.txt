# The launcher and the ways a job can end, tested from outside by running shell commands.

function(add_program name)
  add_executable(jobs_${name} ${ARGN})
  target_compile_definitions(jobs_${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(jobs_${name} PRIVATE Threads::Threads)
  set_target_properties(jobs_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(test_jobs jobs_${name})
endfunction()

function(add_globals_program name compile_option link_option)
  add_program(${name} scenarios/globals.c)
  target_link_libraries(jobs_${name} PRIVATE pgas::pgas)
  set_target_properties(jobs_${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(jobs_${name} PRIVATE ${compile_option})
  target_link_options(jobs_${name} PRIVATE ${link_option})
endfunction()

function(add_twins suffix build_id)
  foreach(twin a b)
    add_program(twin_${twin}${suffix} scenarios/twin.c)
    target_compile_definitions(jobs_twin_${twin}${suffix} PRIVATE TWIN="${twin}")
    target_link_libraries(jobs_twin_${twin}${suffix} PRIVATE pgas::pgas)
    target_link_options(jobs_twin_${twin}${suffix} PRIVATE LINKER:--build-id=${build_id})
  endforeach()
endfunction()

add_executable(test_jobs bad_input_test.cpp command.cpp container_test.cpp ending_test.cpp
               extensions_test.cpp finalize_test.cpp flags_test.cpp handover_test.cpp hosts_test.cpp
               launch_test.cpp memory_test.cpp oshcheck_test.cpp other_launchers_test.cpp
               pages_test.cpp programs_test.cpp settings_test.cpp signals_test.cpp streams_test.cpp
               teardown_test.cpp wrappers_test.cpp)
target_precompile_headers(test_jobs REUSE_FROM gtest_header_unoptimized)
target_link_libraries(test_jobs PRIVATE GTest::gtest_main)
target_compile_options(test_jobs PRIVATE -O0)
target_compile_definitions(test_jobs PRIVATE
  FAKE_CONTAINER="${CMAKE_CURRENT_SOURCE_DIR}/fake-container"
  FAKE_LAUNCHER="${CMAKE_CURRENT_SOURCE_DIR}/fake-launcher"
  HAS_UCX=$<TARGET_EXISTS:pgas_ucx>
  NAMESPACES_ARE_REQUIRED=$<BOOL:${PGAS_REQUIRE_CLUSTER}>
  OSHRUN_PAGE="${PROJECT_SOURCE_DIR}/docs/oshrun.md"
  PROGRAM_PATH="$<TARGET_FILE_DIR:oshrun>:$<TARGET_FILE_DIR:jobs_scenario>"
  PROJECT_VERSION="${PROJECT_VERSION}"
  SETTINGS_PAGE="${PROJECT_SOURCE_DIR}/docs/settings.md"
  TIME_LIMIT_SECONDS=${PGAS_TEST_TIMEOUT})
add_dependencies(test_jobs oshrun oshinfo)
if(TARGET pgas_ucx)
  add_dependencies(test_jobs pgas_ucx)
endif()

add_program(scenario scenarios/children.c scenarios/endings.c scenarios/extensions.c
            scenarios/finalize.c scenarios/heap.c scenarios/main.c scenarios/misuse.c
            scenarios/pages.c scenarios/streams.c scenarios/threads.c)
target_link_libraries(jobs_scenario PRIVATE pgas::pgas ${CMAKE_DL_LIBS})
add_library(jobs_plugin MODULE scenarios/plugin.c)
target_link_libraries(jobs_plugin PRIVATE pgas::pgas)
add_dependencies(jobs_scenario jobs_plugin)
set_source_files_properties(scenarios/threads.c PROPERTIES
                            COMPILE_DEFINITIONS PLUGIN="$<TARGET_FILE_NAME:jobs_plugin>")
set_target_properties(jobs_scenario PROPERTIES BUILD_RPATH "${CMAKE_CURRENT_BINARY_DIR}")

add_globals_program(globals_pie -fPIE -pie)
add_globals_program(globals_no_pie -fno-pie -no-pie)

add_program(static_owner scenarios/static_owner.cpp)
target_link_libraries(jobs_static_owner PRIVATE pgas::pgas)

add_program(teardown scenarios/teardown.cpp)
target_link_libraries(jobs_teardown PRIVATE pgas::pgas)

add_twins("" sha1)
add_twins(_with_no_id none)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_program(medium_model scenarios/medium_model.c)
  target_compile_options(jobs_medium_model PRIVATE -mcmodel=medium)
  target_link_libraries(jobs_medium_model PRIVATE pgas::pgas)
endif()

add_program(late_load scenarios/late_load.c)
target_compile_definitions(jobs_late_load PRIVATE LIBRARY="$<TARGET_FILE:pgas>")
target_link_libraries(jobs_late_load PRIVATE ${CMAKE_DL_LIBS})

add_library(jobs_hurry SHARED scenarios/hurry.c)
add_library(jobs_planted_faults MODULE scenarios/planted_faults.c)
target_compile_definitions(jobs_hurry PRIVATE _GNU_SOURCE)
target_compile_definitions(jobs_planted_faults PRIVATE _GNU_SOURCE)
target_link_libraries(jobs_hurry PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
target_link_libraries(jobs_planted_faults PRIVATE jobs_hurry pgas::pgas ${CMAKE_DL_LIBS})
set_source_files_properties(oshcheck_test.cpp PROPERTIES COMPILE_DEFINITIONS
  PLANTED_FAULTS="$<TARGET_FILE:jobs_planted_faults>:$<TARGET_FILE:jobs_hurry>")
add_dependencies(test_jobs jobs_planted_faults oshcheck)

# A command that overruns is reported by the driver, so CTest's own limit comes later.
math(EXPR ctest_timeout "${PGAS_TEST_TIMEOUT} * 3")
set(suites AddressLimit BadInput Children Container Ending Extensions Finalize GlobalExit Kill Launch
           Memory Oshcheck Oshinfo OtherLaunchers Pages Settings Signals Streams Teardown Wrappers)
if(TARGET pgas_ucx)
  list(APPEND suites OshcheckAcrossNodes)
endif()
# These hand their jobs to a stand-in for Open MPI's mpirun, which oshrun takes only with PMIx.
if(TARGET pgas_pmix)
  list(APPEND suites Flags Handover Hostfile Placement Programs Schedulers)
endif()
foreach(suite IN LISTS suites)
  string(TOLOWER ${suite} name)
  add_test(NAME jobs.${name} COMMAND test_jobs --gtest_filter=${suite}.*)
  set_tests_properties(jobs.${name} PROPERTIES
                       TIMEOUT ${ctest_timeout} FAIL_REGULAR_EXPRESSION "Running 0 tests")
endforeach()

add_executable(test_binding binding_test.cpp)
target_link_libraries(test_binding PRIVATE pgas_oshrun GTest::gtest_main)
add_test(NAME jobs.binding COMMAND test_binding)
set_tests_properties(jobs.binding PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT})

add_executable(test_oshcheck_report oshcheck_report_test.cpp)
target_link_libraries(test_oshcheck_report PRIVATE pgas_oshcheck_report GTest::gtest_main)
add_test(NAME jobs.oshcheck_report COMMAND test_oshcheck_report)
set_tests_properties(jobs.oshcheck_report PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT})
