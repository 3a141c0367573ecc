add_executable(oshrun
  oshrun/daemon_watch.cpp
  oshrun/descendants.cpp
  oshrun/exit_notice.cpp
  oshrun/handover.cpp
  oshrun/hosts.cpp
  oshrun/inquiry.cpp
  oshrun/keeper.cpp
  oshrun/launch.cpp
  oshrun/layout.cpp
  oshrun/lifeline.cpp
  oshrun/linked_libraries.cpp
  oshrun/main.cpp
  oshrun/options.cpp
  oshrun/placement.cpp
  oshrun/relay.cpp
  oshrun/remote_job.cpp
  oshrun/reports.cpp
  oshrun/signals.cpp
  oshrun/slurm.cpp
  oshrun/spawn.cpp
  oshrun/supervisor.cpp)
add_executable(oshinfo oshinfo/main.cpp)
pgas_precompile(oshrun)
target_link_libraries(oshrun PRIVATE pgas_topology)
target_link_libraries(oshinfo PRIVATE pgas_topology)
target_compile_definitions(oshinfo PRIVATE PGAS_HAS_VERBS=$<TARGET_EXISTS:pgas_verbs>
  PGAS_HAS_UCX=$<TARGET_EXISTS:pgas_ucx> PGAS_HAS_PMIX=$<TARGET_EXISTS:pgas_pmix>)
set_target_properties(oshrun oshinfo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(wrappers)
