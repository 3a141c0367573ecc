# The calls of shmemx.h, through the public interface only, so that any transport can run them.

add_executable(test_extensions collectives_test.cpp indexed_test.cpp memory_test.cpp
               network_test.cpp requests_test.cpp strided_test.cpp tasks_test.cpp)
target_link_libraries(test_extensions PRIVATE pgas_test_messaging)
target_precompile_headers(test_extensions REUSE_FROM gtest_header_unoptimized)

pgas_add_job_test(NAME extensions.default PES 1 2 3 5 8 COMMAND test_extensions)
pgas_add_job_test(NAME extensions.tiny.single PES 3 COMMAND test_extensions --gtest_filter=-Threads.*
                  ENVIRONMENT TEST_SINGLE_THREADED=1 PGAS_MAP_GLOBALS=no PGAS_AM_MAILBOX_SIZE=4k
                              PGAS_AM_EAGER_LIMIT=56 PGAS_AM_BACKLOG=2k)

pgas_extract_samples(runtimes.md c "${CMAKE_CURRENT_BINARY_DIR}/samples.inc")
add_executable(runtimes_page page.c)
target_link_libraries(runtimes_page PRIVATE pgas::pgas)
target_include_directories(runtimes_page PRIVATE "${CMAKE_CURRENT_BINARY_DIR}" ../jobs/scenarios)
pgas_add_job_test(NAME extensions.page PES 3 COMMAND runtimes_page)
