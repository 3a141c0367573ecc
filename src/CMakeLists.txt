find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.5)

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-fno-plt)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mprfchw)  # Without it, a prefetch for writing becomes one for reading.
endif()

# One library for each layer. A layer links only those below it.
add_library(pgas_core STATIC
  core/address_map.cpp
  core/allocator.cpp
  core/control_block.cpp
  core/error.cpp
  core/file.cpp
  core/limits.cpp
  core/local_bootstrap.cpp
  core/mapping.cpp
  core/module.cpp
  core/placement.cpp
  core/registry.cpp
  core/report_files.cpp
  core/router.cpp
  core/section.cpp
  core/settings.cpp
  core/strided.cpp
  core/values.cpp
  core/version.cpp
  core/waiter.cpp
  core/wake_word.cpp
  core/whereabouts.cpp)
target_include_directories(pgas_core PUBLIC .)
target_link_libraries(pgas_core PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(core/version.cpp core/module.cpp PROPERTIES
  COMPILE_DEFINITIONS PGAS_VERSION="${PROJECT_VERSION}")

# Apart, so that programs do not load hwloc: only the tools place PEs.
add_library(pgas_topology STATIC core/topology.cpp)
target_link_libraries(pgas_topology PUBLIC pgas_core PRIVATE PkgConfig::hwloc)

add_library(pgas_shm STATIC
  shm/file_exchange.cpp
  shm/huge_pages.cpp
  shm/node_memory.cpp
  shm/program_image.cpp
  shm/service.cpp
  shm/shared_globals.cpp)
target_link_libraries(pgas_shm PUBLIC pgas_core)

add_library(pgas_coll STATIC
  coll/board.cpp
  coll/leaders.cpp
  coll/levels.cpp
  coll/lock.cpp
  coll/members.cpp
  coll/movement.cpp
  coll/node_group.cpp
  coll/reduce.cpp
  coll/schedule.cpp
  coll/team.cpp
  coll/teams.cpp)
target_link_libraries(pgas_coll PUBLIC pgas_core)
# For the reduction kernels. Fusing would make their bits depend on the CPU.
target_compile_options(pgas_coll PUBLIC -fopenmp-simd -ffp-contract=off)

add_library(pgas_am STATIC
  am/channels.cpp
  am/collective.cpp
  am/collectives.cpp
  am/dispatcher.cpp
  am/doorbells.cpp
  am/engine.cpp
  am/fetcher.cpp
  am/handler_thread.cpp
  am/lender.cpp
  am/mailroom.cpp
  am/matcher.cpp
  am/neighbour_memory.cpp
  am/outbox.cpp
  am/plan.cpp
  am/record_queue.cpp
  am/sends.cpp)
target_include_directories(pgas_am PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(pgas_am PUBLIC pgas_coll)

add_library(pgas_debug STATIC
  debug/check/bounds.cpp
  debug/check/collectives.cpp
  debug/check/deadlock.cpp
  debug/check/messages.cpp
  debug/check/sources.cpp
  debug/check/thread_level.cpp
  debug/check/threads.cpp
  debug/modes.cpp
  debug/profile/charts.cpp
  debug/profile/findings.cpp
  debug/profile/page.cpp
  debug/profile/profiler.cpp
  debug/profile/recorders.cpp
  debug/profile/tracer.cpp
  debug/program.cpp
  debug/shuffle/hold.cpp
  debug/shuffle/shuffler.cpp)
target_link_libraries(pgas_debug PUBLIC pgas_am)

add_library(pgas_runtime STATIC
  runtime/backend.cpp
  runtime/ending.cpp
  runtime/globals.cpp
  runtime/heap.cpp
  runtime/herald.cpp
  runtime/inline_map.cpp
  runtime/job.cpp
  runtime/launcher.cpp
  runtime/local_heap.cpp
  runtime/messaging.cpp
  runtime/plain_collectives.cpp
  runtime/process.cpp
  runtime/registration.cpp
  runtime/requests.cpp
  runtime/roster.cpp
  runtime/tasks.cpp)
target_link_libraries(pgas_runtime PUBLIC pgas_debug pgas_shm)

add_library(pgas SHARED
  api/addresses.cpp
  api/arguments.cpp
  api/atomics.cpp
  api/collectives.cpp
  api/contexts.cpp
  api/embedding.cpp
  api/entry.cpp
  api/lifecycle.cpp
  api/local_memory.cpp
  api/memory.cpp
  api/messages.cpp
  api/plain_collectives.cpp
  api/reductions.cpp
  api/requested_transfers.cpp
  api/rma.cpp
  api/synchronization.cpp
  api/teams.cpp
  api/transfers.cpp
  api/waits.cpp)
add_library(pgas::pgas ALIAS pgas)
target_include_directories(pgas PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(pgas PRIVATE pgas_runtime)

# A put of one element is a dozen instructions, so each jump shows. Align them, and keep GCC from
# having the path to globals jump back into the path to the heap.
set_source_files_properties(api/atomics.cpp api/rma.cpp PROPERTIES
  COMPILE_OPTIONS "-falign-functions=64;$<$<CXX_COMPILER_ID:GNU>:-ftracer;-fno-crossjumping>")

# nodelete: our threads and fork handlers must outlive a dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
target_link_options(pgas PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(pgas PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# A part that is loaded only by the jobs that need it, so that others load none of its libraries.
function(pgas_add_module name)
  add_library(pgas_${name} MODULE ${ARGN})
  target_link_libraries(pgas_${name} PRIVATE pgas_core)
  target_link_options(pgas_${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(pgas_${name} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${name}-${PROJECT_VERSION}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pgas
    INSTALL_RPATH_USE_LINK_PATH ON)  # Clusters keep these libraries in prefixes of their own.
  add_dependencies(pgas pgas_${name})
endfunction()

pkg_check_modules(libdw IMPORTED_TARGET libdw)
if(libdw_FOUND)
  pgas_add_module(symbols debug/symbols_module.cpp)
  target_link_libraries(pgas_symbols PRIVATE PkgConfig::libdw)
else()
  message(STATUS "pgas: reports will name no files and lines, as libdw is missing")
endif()

add_subdirectory(net/ucx)
add_subdirectory(net/verbs)
add_subdirectory(pmix)
