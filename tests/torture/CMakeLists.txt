# A quick slice of what scripts/soak runs for long.

add_executable(torture collectives.cpp main.cpp transfers.cpp world.cpp)
target_link_libraries(torture PRIVATE pgas::pgas Threads::Threads)

set(tiny PGAS_AM_MAILBOX_SIZE=4k PGAS_AM_EAGER_LIMIT=56 PGAS_AM_DOORBELLS=1
    PGAS_AM_FRAGMENT_SIZE=4001 PGAS_AM_BACKLOG=2k)
pgas_add_job_test(NAME torture.default PES 1 2 5 COMMAND torture 0 200)
pgas_add_job_test(NAME torture.tiny PES 3 COMMAND torture 1000 100 single
                  ENVIRONMENT ${tiny} PGAS_MAP_GLOBALS=no)
pgas_add_job_test(NAME torture.shuffled PES 4 COMMAND torture 2000 30
                  ENVIRONMENT PGAS_SHUFFLE=1 PGAS_CHECK=yes)
pgas_add_job_test(NAME torture.interrupted PES 3 COMMAND torture 3000 30 interrupted)

pgas_add_test(NAME torture.kill COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/kill-one" $<TARGET_FILE:oshrun>
                                        $<TARGET_FILE:torture> 5)
