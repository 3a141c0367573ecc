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
