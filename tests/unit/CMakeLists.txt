# The layers below the runtime, tested inside one process.
find_package(rapidcheck REQUIRED)

add_executable(unit_tests
  allocator_test.cpp
  collectives_test.cpp
  fake_job.cpp
  fake_network.cpp
  messages_model_test.cpp
  messages_test.cpp
  messaging_job.cpp
  placement_test.cpp
  settings_test.cpp
  tally_test.cpp
  teams_test.cpp)
target_include_directories(unit_tests PRIVATE ..)
target_link_libraries(unit_tests PRIVATE pgas_am GTest::gmock_main rapidcheck)

add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES
  TIMEOUT ${PGAS_TEST_TIMEOUT}
  ENVIRONMENT "RC_PARAMS=seed=1 max_success=100 noshrink=1")
