# main() and fixtures for GoogleTest programs that run on every PE of a job.
add_library(pgas_test_support STATIC job.cpp main.cpp scene.cpp values.cpp)
target_include_directories(pgas_test_support PUBLIC ..)
target_link_libraries(pgas_test_support PUBLIC pgas::pgas GTest::gtest)

# Precompiled headers for executables to reuse. GCC needs one for each level of optimization.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foreach(header gtest_header gtest_header_unoptimized)
  add_library(${header} OBJECT "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
  set_target_properties(${header} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${header} PRIVATE -fPIE)
  target_link_libraries(${header} PRIVATE GTest::gtest)
  pgas_precompile(${header} gtest/gtest.h)
endforeach()
target_compile_options(gtest_header_unoptimized PRIVATE -O0)
