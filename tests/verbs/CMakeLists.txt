# The verbs transport, on a real device if there is one, and else on Soft-RoCE in an emulated guest.
# Booting that takes a while, so each test here is a whole suite, run by another CTest inside it.

add_library(strict_adapter MODULE strict_adapter.cpp)
target_link_libraries(strict_adapter PRIVATE pgas_core ibverbs rdmacm ${CMAKE_DL_LIBS})
# It finds the functions that it replaces in these, which nothing else has loaded yet.
target_link_options(strict_adapter PRIVATE LINKER:--no-as-needed)

add_executable(test_network network_test.cpp)
target_link_libraries(test_network PRIVATE pgas_test_support)

add_executable(mishaps mishaps.c)
target_compile_definitions(mishaps PRIVATE _GNU_SOURCE)
target_link_libraries(mishaps PRIVATE pgas::pgas)

set(time_limit 1200)

function(add_rdma_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ENVIRONMENT;COMMAND")
  add_test(NAME verbs.${name}
           COMMAND "${PROJECT_SOURCE_DIR}/scripts/with-rdma" ${time_limit}
                   env PGAS_TRANSPORT=verbs TEST_SLOW_NETWORK=1 ${arg_ENVIRONMENT} ${arg_COMMAND}
           WORKING_DIRECTORY "${PROJECT_BINARY_DIR}")
  math(EXPR ctest_timeout "${time_limit} + 400")  # The guest's first boot fetches a kernel.
  set_tests_properties(verbs.${name} PROPERTIES TIMEOUT ${ctest_timeout} RUN_SERIAL TRUE)
endfunction()

# Runs the tests in tests/DIRECTORY whose names match PATTERN.
function(add_suite name directory pattern)
  add_rdma_test(${name} ENVIRONMENT ${ARGN}
                COMMAND "${CMAKE_CTEST_COMMAND}" --test-dir tests/${directory} --output-on-failure
                        --no-tests=error -R "${pattern}")
endfunction()

set(apart PGAS_PES_PER_NODE=1)
set(mixed PGAS_PES_PER_NODE=2)
set(strict LD_PRELOAD=$<TARGET_FILE:strict_adapter> PGAS_VERBS_RECEIVES=16)

add_rdma_test(errors COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/errors.sh" $<TARGET_FILE:oshrun>
                             $<TARGET_FILE:mishaps>)

set(run_network_test $<TARGET_FILE:oshrun> -n 5 --timeout ${PGAS_TEST_TIMEOUT} $<TARGET_FILE:test_network>)
add_rdma_test(network.strict ENVIRONMENT ${mixed} ${strict} COMMAND ${run_network_test})
foreach(mode nic cpu)
  add_rdma_test(atomics.${mode} ENVIRONMENT ${mixed} PGAS_ATOMICS=${mode}
                COMMAND ${run_network_test} --gtest_filter=Atomics.*)
endforeach()

set(scenarios "many_to_one|busy_receiver|busy_receiver.tiny|full_queue|short_send|back_pressure|many_threads")
add_suite(shmem.apart.strict shmem "^shmem[.][a-z_]+[.]np2$" ${apart} ${strict})
add_suite(shmem.mixed shmem "^shmem[.][a-z_]+[.]np5$" ${mixed})
add_suite(messages.apart.strict messages "^messages[.](default|tiny[.]single)[.]np2$" ${apart} ${strict})
add_suite(messages.mixed messages "^messages[.]default[.]np5$" ${mixed})
add_suite(messages.scenarios messages "^messages[.](${scenarios})[.]np" ${apart})
