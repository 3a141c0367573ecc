cmake_minimum_required(VERSION 3.21)
project(pgas VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "One-sided communication: OpenSHMEM 1.6 at memory speed")

# A project that embeds this one gets the library and its tools, and nothing else.
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, which need GoogleTest and RapidCheck" ON)
endif()
option(PGAS_BUILD_EXAMPLES "Build the examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PGAS_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/compiler.cmake)

# The build tree is laid out like a prefix, so it can be used without installing.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
add_subdirectory(src)
add_subdirectory(tools)
add_executable(pgas::oshrun ALIAS oshrun)
unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
unset(CMAKE_LIBRARY_OUTPUT_DIRECTORY)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(docs)
endif()

if(PGAS_INSTALL)
  include(cmake/install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/deb.cmake)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

if(PGAS_BUILD_EXAMPLES)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
