target_sources(pgas_debug PRIVATE
  access.cpp
  clock.cpp
  collectives.cpp
  detector.cpp
  history.cpp
  instrumentation.cpp
  interception.cpp
  messages.cpp
  mode.cpp
  objects.cpp
  openmp.cpp
  peers.cpp
  posix_threads.cpp
  reporter.cpp
  signals.cpp
  sites.cpp
  streams.cpp
  thread_state.cpp
  threads.cpp
  timelines.cpp
  transfers.cpp
  turn.cpp
  wording.cpp)

# What `oshcc --race` links into a program. Whatever pgas is built with, it must suit any compiler.
add_library(pgas_race STATIC
  program/accesses.c
  program/annotations.c
  program/atomics.c
  program/strings.c
  program/wide_atomics.c)
target_include_directories(pgas_race PRIVATE ../..)
target_compile_definitions(pgas_race PRIVATE _GNU_SOURCE)
target_compile_options(pgas_race PRIVATE -O2 -fno-sanitize=all -fno-lto -fno-builtin -falign-functions=64
  $<$<C_COMPILER_ID:Clang>:-Wno-atomic-alignment>)
set_target_properties(pgas_race PROPERTIES
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pgas)
configure_file(program/race.specs ${PROJECT_BINARY_DIR}/lib/pgas/race.specs COPYONLY)

set(wrapped "memcpy memmove mempcpy memset memcmp bcmp strcpy strncpy strcmp strncmp strlen strnlen")
set_target_properties(pgas_race PROPERTIES PGAS_WRAPPED "${wrapped}")  # For the wrappers.
