# Registers the tests of a network backend. Whoever includes this sets `backend`, the `wrapper`
# command that each test runs under, and the tests' `properties`.

set(apart PGAS_PES_PER_NODE=1)
set(mixed PGAS_PES_PER_NODE=2)
set(run_network_test
    $<TARGET_FILE:oshrun> -n 5 --timeout ${PGAS_TEST_TIMEOUT} $<TARGET_FILE:test_network>)

function(add_network_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ENVIRONMENT;COMMAND")
  pgas_add_test(NAME ${backend}.${name}
                COMMAND ${wrapper} env PGAS_TRANSPORT=${backend} ${arg_ENVIRONMENT} ${arg_COMMAND}
                PROPERTIES ${properties})
endfunction()

# Repeats the tests whose names match PATTERN over the backend, with the settings that follow.
function(add_variant name pattern)
  pgas_add_variant(NAME ${backend}.${name} OF "${pattern}" WRAPPER ${wrapper}
                   ENVIRONMENT PGAS_TRANSPORT=${backend} ${ARGN} PROPERTIES ${properties})
endfunction()

# The arguments are those of any-transport, after the programs.
function(add_faults_test)
  add_network_test(faults ENVIRONMENT ${mixed}
                   COMMAND "${PROJECT_SOURCE_DIR}/tests/faults/any-transport" $<TARGET_FILE:oshrun>
                           $<TARGET_FILE_DIR:hardship> ${ARGN})
endfunction()

function(add_errors_test)
  add_network_test(errors COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/errors.sh" $<TARGET_FILE:oshrun>
                                  $<TARGET_FILE:mishaps> ${ARGN})
endfunction()

function(add_race_variant)
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
    add_variant(apart "^race[.]random[.]few$" ${apart} ${ARGN})
  endif()
endfunction()

string(JOIN | scenarios many_to_one busy_receiver busy_receiver.tiny full_queue short_send
       back_pressure many_threads limits)
