include(${PROJECT_SOURCE_DIR}/cmake/dependencies.cmake)

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-fno-plt)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mprfchw)  # Without it, a prefetch for writing becomes one for reading.
endif()

# One library for each layer. A layer links only those below it.
add_library(pgas_core STATIC
  core/atomic.cpp
  core/config/report_files.cpp
  core/config/settings.cpp
  core/config/ucx_defaults.cpp
  core/config/values.cpp
  core/config/variable.cpp
  core/error.cpp
  core/fmt_for_clang.cpp
  core/intervals.cpp
  core/os/ancestors.cpp
  core/os/file.cpp
  core/os/foreign_threads.cpp
  core/os/imports.cpp
  core/os/ip.cpp
  core/os/limits.cpp
  core/os/loaded_objects.cpp
  core/os/mapping.cpp
  core/os/module.cpp
  core/os/mpi.cpp
  core/os/program_threads.cpp
  core/os/resolver.cpp
  core/os/signal_stack.cpp
  core/os/thread.cpp
  core/os/thread_stack.cpp
  core/os/time_limit.cpp
  core/placement.cpp
  core/progress/biased_mutex.cpp
  core/progress/waiter.cpp
  core/progress/wake_word.cpp
  core/strided.cpp
  core/version.cpp)
target_include_directories(pgas_core PUBLIC . ${PROJECT_SOURCE_DIR}/include)
# For the reduction kernels. Fusing would make their bits depend on the CPU.
# Clang would warn that there are no vectors of long double.
target_compile_options(pgas_core PUBLIC -fopenmp-simd -ffp-contract=off
  $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
target_link_libraries(pgas_core PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(core/version.cpp core/os/module.cpp PROPERTIES
  COMPILE_DEFINITIONS PGAS_VERSION="${PROJECT_VERSION}")
set_source_files_properties(core/config/ucx_defaults.cpp PROPERTIES
  COMPILE_DEFINITIONS PGAS_UCX_PREFIX="${ucx_PREFIX}")
pgas_precompile(pgas_core)

# Apart, so that programs do not load hwloc: only the tools place PEs.
add_library(pgas_topology STATIC core/os/topology.cpp)
target_link_libraries(pgas_topology PUBLIC pgas_core PRIVATE PkgConfig::hwloc)

add_library(pgas_bootstrap STATIC
  bootstrap/launcher.cpp
  bootstrap/launcher_bootstrap.cpp
  bootstrap/local/control_block.cpp
  bootstrap/local/local_bootstrap.cpp
  bootstrap/other_launchers.cpp
  bootstrap/pmi/client.cpp
  bootstrap/pmi/connection.cpp
  bootstrap/pmi/endpoint.cpp
  bootstrap/pmi/library.cpp
  bootstrap/pmi/mpi_relay.cpp
  bootstrap/pmi/wire.cpp
  bootstrap/wait_state.cpp)
target_link_libraries(pgas_bootstrap PUBLIC pgas_core)

add_library(pgas_memory STATIC
  memory/address_map.cpp
  memory/allocator.cpp
  memory/arena.cpp
  memory/local_heap.cpp
  memory/memory_budget.cpp
  memory/memory_checker.cpp
  memory/page_cache.cpp
  memory/pinned_pages.cpp
  memory/quarantine.cpp
  memory/registry.cpp)
target_link_libraries(pgas_memory PUBLIC pgas_core)

add_library(pgas_shm STATIC
  shm/file_exchange.cpp
  shm/fork.cpp
  shm/fork_handlers.cpp
  shm/globals.cpp
  shm/huge_pages.cpp
  shm/node_memory.cpp
  shm/program_image.cpp
  shm/proxy.cpp
  shm/shared_globals.cpp)
target_link_libraries(pgas_shm PUBLIC pgas_memory)

add_library(pgas_net STATIC
  net/connection_budget.cpp
  net/engine.cpp
  net/fragments.cpp
  net/keys.cpp
  net/origin.cpp
  net/pack.cpp
  net/packing.cpp
  net/peers.cpp
  net/regions.cpp
  net/service.cpp
  net/target.cpp
  net/worker.cpp)
target_link_libraries(pgas_net PUBLIC pgas_bootstrap pgas_memory)

# For the drivers whose libraries listen on TCP ports.
add_library(pgas_tcp STATIC
  net/tcp/accept_filter.cpp
  net/tcp/address_set.cpp
  net/tcp/interface.cpp
  net/tcp/sockets.cpp)
target_link_libraries(pgas_tcp PUBLIC pgas_bootstrap)

add_library(pgas_rma STATIC
  rma/finalize_watch.cpp
  rma/gather_scatter.cpp
  rma/lock.cpp
  rma/router.cpp
  rma/section.cpp)
target_link_libraries(pgas_rma PUBLIC pgas_shm pgas_net)

add_library(pgas_coll STATIC
  coll/executor.cpp
  coll/group.cpp
  coll/hierarchy.cpp
  coll/in_place.cpp
  coll/members.cpp
  coll/movement.cpp
  coll/node_tree.cpp
  coll/reduce.cpp
  coll/schedule.cpp
  coll/shm_slots.cpp
  coll/team.cpp
  coll/teams.cpp)
target_link_libraries(pgas_coll PUBLIC pgas_rma)

add_library(pgas_am STATIC
  am/channels.cpp
  am/dispatcher.cpp
  am/handler_thread.cpp
  am/layout.cpp
  am/mailbox/doorbells.cpp
  am/mailbox/flusher.cpp
  am/mailbox/peer_table.cpp
  am/mailbox/record_queue.cpp
  am/mailbox/send_ring.cpp
  am/match_queues.cpp
  am/matcher.cpp
  am/messenger.cpp
  am/rendezvous/neighbour_memory.cpp
  am/rendezvous/receiver.cpp
  am/rendezvous/sender.cpp
  am/sends.cpp)
target_link_libraries(pgas_am PUBLIC pgas_coll)

add_library(pgas_debug STATIC
  debug/check/backtrace.cpp
  debug/check/bounds.cpp
  debug/check/collectives.cpp
  debug/check/crashes.cpp
  debug/check/messages.cpp
  debug/check/sources.cpp
  debug/check/thread_level.cpp
  debug/deadlock.cpp
  debug/modes.cpp
  debug/plain_symbols.cpp
  debug/profile/charts.cpp
  debug/profile/findings.cpp
  debug/profile/funnel.cpp
  debug/profile/page.cpp
  debug/profile/profiler.cpp
  debug/profile/recorders.cpp
  debug/profile/report_writer.cpp
  debug/profile/tracer.cpp
  debug/program.cpp
  debug/shuffle/delay_queue.cpp
  debug/shuffle/shuffler.cpp
  debug/unwinder.cpp
  debug/waves.cpp)
target_link_libraries(pgas_debug PUBLIC pgas_am)
add_subdirectory(debug/race)

add_library(pgas_runtime STATIC
  runtime/backend.cpp
  runtime/exit/abort_broadcast.cpp
  runtime/exit/early_finish.cpp
  runtime/exit/exit.cpp
  runtime/exit/last_thread.cpp
  runtime/exit/teardown_guard.cpp
  runtime/inline_map.cpp
  runtime/job.cpp
  runtime/job_info.cpp
  runtime/messaging.cpp
  runtime/network_plan.cpp
  runtime/process.cpp
  runtime/registration.cpp
  runtime/requests.cpp
  runtime/symmetric_heap.cpp
  runtime/tasks.cpp)
target_link_libraries(pgas_runtime PUBLIC pgas_debug)

add_library(pgas_api OBJECT
  api/am/messages.cpp
  api/arguments.cpp
  api/entry.cpp
  api/remote_addresses.cpp
  api/shmem/atomics.cpp
  api/shmem/checked_rma.cpp
  api/shmem/collectives.cpp
  api/shmem/contexts.cpp
  api/shmem/lifecycle.cpp
  api/shmem/memory.cpp
  api/shmem/reductions.cpp
  api/shmem/rma.cpp
  api/shmem/synchronization.cpp
  api/shmem/teams.cpp
  api/shmem/waits.cpp
  api/shmemx/collectives.cpp
  api/shmemx/embedding.cpp
  api/shmemx/local_memory.cpp
  api/shmemx/races.cpp
  api/shmemx/rma.cpp)
target_link_libraries(pgas_api PRIVATE pgas_runtime)

add_library(pgas SHARED $<TARGET_OBJECTS:pgas_api>)
add_library(pgas::pgas ALIAS pgas)
target_include_directories(pgas PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(pgas PRIVATE pgas_runtime)

# A put of one element is a dozen instructions, so each jump shows. Align them, and keep GCC from
# having the path to globals jump back into the path to the heap.
set_source_files_properties(api/shmem/atomics.cpp api/shmem/rma.cpp PROPERTIES
  COMPILE_OPTIONS "-falign-functions=64;$<$<CXX_COMPILER_ID:GNU>:-ftracer;-fno-crossjumping>"
  SKIP_PRECOMPILE_HEADERS ON)  # Clang refuses a header that was compiled with another alignment.

# nodelete: our threads and fork handlers must outlive a dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
target_link_options(pgas PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(pgas PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${exports}
  DEFINE_SYMBOL ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(layers core bootstrap memory shm net rma coll am debug runtime)
foreach(part IN LISTS layers ITEMS tcp topology api)
  if(NOT part STREQUAL core)
    target_precompile_headers(pgas_${part} REUSE_FROM pgas_core)
  endif()
endforeach()

# A part that is loaded only by the jobs that need it, so that others load none of its libraries.
function(pgas_add_module name)
  add_library(pgas_${name} MODULE ${ARGN})
  target_link_libraries(pgas_${name} PRIVATE pgas_bootstrap)
  target_link_options(pgas_${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(pgas_${name} PROPERTIES
    PREFIX ""
    DEFINE_SYMBOL ""
    OUTPUT_NAME ${name}-${PROJECT_VERSION}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pgas
    INSTALL_RPATH_USE_LINK_PATH ON)  # Clusters keep these libraries in prefixes of their own.
  target_precompile_headers(pgas_${name} REUSE_FROM pgas_core)
  add_dependencies(pgas pgas_${name})
endfunction()

if(TARGET PkgConfig::libdw)
  pgas_add_module(symbols debug/symbols_module.cpp)
  target_link_libraries(pgas_symbols PRIVATE PkgConfig::libdw)
endif()

add_subdirectory(net/ofi)
add_subdirectory(net/ucx)
add_subdirectory(net/verbs)
add_subdirectory(bootstrap/pmix)
add_subdirectory(caf)

option(PGAS_STATIC "Build the static library too" ON)
if(PGAS_STATIC)
  add_subdirectory(static)
endif()
