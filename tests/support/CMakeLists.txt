# main() and fixtures for GoogleTest programs that run on every PE of a job.
add_library(pgas_test_support STATIC job.cpp main.cpp scene.cpp values.cpp)
target_include_directories(pgas_test_support PUBLIC ..)
target_link_libraries(pgas_test_support PUBLIC pgas::pgas GTest::gtest)
