# What the tests of both network backends use.
add_executable(test_network network_test.cpp)
target_link_libraries(test_network PRIVATE pgas_test_support)
target_precompile_headers(test_network REUSE_FROM gtest_header)

add_executable(mishaps mishaps.c)
target_compile_definitions(mishaps PRIVATE _GNU_SOURCE)
target_link_libraries(mishaps PRIVATE pgas::pgas)
