# The calls of pgas/am.h, through the public interface only, so that any transport can run them.

add_library(pgas_test_messaging OBJECT messaging.cpp pages.cpp waiting_calls.cpp)
target_link_libraries(pgas_test_messaging PUBLIC pgas_test_support)
# Optimizing the many assertions would double the time to compile.
target_compile_options(pgas_test_messaging PUBLIC -O0)

# ---- What must hold at every job size and with any settings ----

add_executable(test_messages active_test.cpp channel_test.cpp misuse_test.cpp payload_test.cpp
               progress_test.cpp tagged_test.cpp thread_test.cpp)
target_link_libraries(test_messages PRIVATE pgas_test_messaging)
target_precompile_headers(test_messages REUSE_FROM gtest_header_unoptimized)

# Below SHMEM_THREAD_MULTIPLE, sends take a path of their own.
function(add_jobs_at_both_levels name program suite)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "EXCEPT" "PES;ENVIRONMENT")
  set(filter "--gtest_filter=${suite}.*-${arg_EXCEPT}.*")
  pgas_add_job_test(NAME messages.${name} PES ${arg_PES} COMMAND ${program} ${filter}
                    ENVIRONMENT ${arg_ENVIRONMENT})
  pgas_add_job_test(NAME messages.${name}.single PES ${arg_PES}
                    COMMAND ${program} ${filter}:Threads.*
                    ENVIRONMENT TEST_SINGLE_THREADED=1 ${arg_ENVIRONMENT})
endfunction()

function(add_jobs_of_each_size name)
  add_jobs_at_both_levels(${name} test_messages * EXCEPT BetweenPes PES 1 ENVIRONMENT ${ARGN})
  add_jobs_at_both_levels(${name} test_messages * PES 2 3 5 8 ENVIRONMENT ${ARGN})
endfunction()

add_jobs_of_each_size(default)
add_jobs_of_each_size(tiny PGAS_AM_MAILBOX_SIZE=4k PGAS_AM_EAGER_LIMIT=56 PGAS_AM_DOORBELLS=1
                      PGAS_AM_FRAGMENT_SIZE=4001 PGAS_AM_BACKLOG=2k)
add_jobs_at_both_levels(unmapped test_messages * PES 3 ENVIRONMENT PGAS_MAP_GLOBALS=no)
add_jobs_at_both_levels(unreadable test_messages * PES 3 ENVIRONMENT TEST_FORBID_PROCESS_VM_READV=1)

# ---- Scenarios that each need a fresh job of a certain size, with certain settings ----

add_executable(test_messages_scenarios flow_control_test.cpp limits_test.cpp)
target_link_libraries(test_messages_scenarios PRIVATE pgas_test_messaging)
target_precompile_headers(test_messages_scenarios REUSE_FROM gtest_header_unoptimized)

function(add_scenario name suite)
  add_jobs_at_both_levels(${name} test_messages_scenarios ${suite} ${ARGN})
endfunction()

add_scenario(many_to_one ManyToOne PES 37 ENVIRONMENT PGAS_AM_DOORBELLS=1 PGAS_AM_MAILBOX_SIZE=4k)
add_scenario(busy_receiver BusyReceiver PES 3)
add_scenario(busy_receiver.tiny BusyReceiver PES 3 ENVIRONMENT PGAS_AM_MAILBOX_SIZE=4k)
add_scenario(full_queue FullQueue PES 2 ENVIRONMENT PGAS_AM_MAILBOX_SIZE=4k)
add_scenario(short_send ShortSend PES 2 ENVIRONMENT PGAS_AM_EAGER_LIMIT=56 PGAS_AM_FRAGMENT_SIZE=4k)
add_scenario(back_pressure BackPressure PES 3
             ENVIRONMENT PGAS_AM_BACKLOG=8k PGAS_AM_MAILBOX_SIZE=4k)
add_scenario(limits Limits PES 2)
add_scenario(forbidden_reads ForbiddenReads PES 2)
pgas_add_job_test(NAME messages.many_threads PES 15
                  COMMAND test_messages_scenarios --gtest_filter=ManyThreads.*
                  ENVIRONMENT PGAS_AM_MAILBOX_SIZE=4k)
pgas_add_job_test(NAME messages.huge_payload PES 2
                  COMMAND test_messages_scenarios --gtest_filter=HugePayload.*)

pgas_add_job_test(NAME messages.barrier_in_handler PES 1 2
                  COMMAND test_messages_scenarios --gtest_filter=Fatal.BarrierInAHandler*)
set_tests_properties(messages.barrier_in_handler.np1 messages.barrier_in_handler.np2 PROPERTIES
                     PASS_REGULAR_EXPRESSION "shmem_barrier_all[^\n]*handler may not wait"
                     FAIL_REGULAR_EXPRESSION "FAILED|PASSED")
