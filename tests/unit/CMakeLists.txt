# The layers below the runtime, tested inside one process.
find_package(rapidcheck REQUIRED)

add_library(pgas_fake_job OBJECT fake_job.cpp net/fake_network.cpp)
target_include_directories(pgas_fake_job PUBLIC ..)
target_link_libraries(pgas_fake_job PUBLIC pgas_am)

add_executable(simulation coll/simulation.cpp)
target_link_libraries(simulation PRIVATE pgas_fake_job)
add_test(NAME simulation COMMAND simulation 2 2 7 3 100 4 12 32)
set_tests_properties(simulation PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT})

add_library(pgas_large_network OBJECT scale/large_network.cpp)
target_include_directories(pgas_large_network PUBLIC ..)
target_link_libraries(pgas_large_network PUBLIC pgas_am)

add_executable(scale_simulation scale/scale_simulation.cpp)
target_link_libraries(scale_simulation PRIVATE pgas_fake_job pgas_large_network pgas_runtime)
add_test(NAME scale_simulation.real COMMAND scale_simulation 12 8 200)
add_test(NAME scale_simulation.counting COMMAND scale_simulation 100 8 1000 2)
set_tests_properties(scale_simulation.real scale_simulation.counting
  PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT})

add_executable(pack_simulation scale/pack_simulation.cpp)
target_link_libraries(pack_simulation PRIVATE pgas_large_network)
add_test(NAME pack_simulation COMMAND pack_simulation 101 100 500000)
set_tests_properties(pack_simulation PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT})

add_executable(unit_tests
  ${PROJECT_SOURCE_DIR}/src/caf/pending_puts.cpp
  ${PROJECT_SOURCE_DIR}/src/debug/profile/findings.cpp
  ${PROJECT_SOURCE_DIR}/src/net/tcp/address_set.cpp
  ${PROJECT_SOURCE_DIR}/src/net/tcp/sockets.cpp
  ${PROJECT_SOURCE_DIR}/src/runtime/exit/abort_broadcast.cpp
  am/messages_model_test.cpp
  am/messages_test.cpp
  am/messaging_job.cpp
  bootstrap/allreduce_test.cpp
  caf/pending_puts_test.cpp
  coll/collectives_test.cpp
  coll/kernels_test.cpp
  coll/teams_test.cpp
  core/biased_mutex_test.cpp
  core/intervals_test.cpp
  core/placement_test.cpp
  core/settings_test.cpp
  debug/findings_test.cpp
  memory/address_map_test.cpp
  memory/allocator_test.cpp
  memory/pinned_pages_test.cpp
  net/address_set_test.cpp
  net/attendance_test.cpp
  net/burst_test.cpp
  net/connection_budget_test.cpp
  net/engine_model_test.cpp
  net/engine_test.cpp
  net/hardware_costs_test.cpp
  net/packing_test.cpp
  net/relay_test.cpp
  net/sockets_test.cpp)
target_link_libraries(unit_tests PRIVATE pgas_fake_job GTest::gmock_main rapidcheck)
# Clang refuses a header that was compiled without the layers' options.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_precompile_headers(unit_tests REUSE_FROM gtest_header)
endif()

add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES
  TIMEOUT ${PGAS_TEST_TIMEOUT}
  ENVIRONMENT "RC_PARAMS=seed=1 max_success=100 noshrink=1")
