# An outside project. It enables only C, and so must need nothing of C++.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C)
enable_testing()

if(PGAS_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(pgas GIT_REPOSITORY "${PGAS_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(pgas)
else()
  find_package(pgas ${PGAS_VERSION} REQUIRED)
endif()

set(PGAS_TARGET pgas::pgas CACHE STRING "The library to link")
add_executable(sum sum.c)
target_link_libraries(sum PRIVATE ${PGAS_TARGET})

add_test(NAME sum COMMAND pgas::oshrun -n 3 --timeout 30 $<TARGET_FILE:sum>)
set_tests_properties(sum PROPERTIES PASS_REGULAR_EXPRESSION "^pgas: 6\n$")
