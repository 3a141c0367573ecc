# How all of this project's code is compiled. Nothing here reaches a project that embeds it.
option(PGAS_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# A project that embeds this one and names no build type still wants it fast.
add_compile_options($<$<CONFIG:>:-O3>)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wundef $<$<BOOL:${PGAS_WERROR}>:-Werror>)

# Newer Clangs warn of a deprecated call within GCC 12's own std::stable_sort.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  include(CheckCXXSourceCompiles)
  check_cxx_source_compiles([[
    #pragma clang diagnostic error "-Wdeprecated-declarations"
    #include <algorithm>
    int main(int count, char** words) { std::stable_sort(words, words + count); }]]
    PGAS_STABLE_SORT_IS_QUIET)
  if(NOT PGAS_STABLE_SORT_IS_QUIET)
    add_compile_options(-Wno-deprecated-declarations)
  endif()
endif()

# With no word of the checkout's place in what is hashed, all checkouts share one cache.
option(PGAS_CCACHE "Compile through ccache, if it is installed" OFF)
find_program(PGAS_CCACHE_PROGRAM ccache)
if(PGAS_CCACHE AND PGAS_CCACHE_PROGRAM)
  # FetchContent puts our sources in the embedding project's build tree.
  set(base "${CMAKE_BINARY_DIR}")
  if(PROJECT_IS_TOP_LEVEL)
    set(base "${PROJECT_SOURCE_DIR}")
  endif()
  set(CMAKE_C_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${base}" CCACHE_NOHASHDIR=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      CCACHE_DEPEND=1 "${PGAS_CCACHE_PROGRAM}")
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()

# Parsing the standard library takes a third of a file's time. Targets that are compiled alike share
# one precompiled header: the first makes it, and the others name that target in REUSE_FROM.
function(pgas_precompile target)
  set(headers algorithm array atomic chrono condition_variable deque filesystem fstream functional
              list map memory memory_resource mutex optional set span string thread unordered_map
              vector ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()
