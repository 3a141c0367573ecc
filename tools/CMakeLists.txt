# All of oshrun but main(), so that tests can link it.
add_library(pgas_oshrun STATIC
  oshrun/cli/allocation.cpp
  oshrun/cli/flags.cpp
  oshrun/cli/host_choice.cpp
  oshrun/cli/hosts.cpp
  oshrun/cli/layout.cpp
  oshrun/cli/options.cpp
  oshrun/cli/output_policy.cpp
  oshrun/cli/placement_policy.cpp
  oshrun/local/binding.cpp
  oshrun/local/debugger.cpp
  oshrun/local/descendants.cpp
  oshrun/local/exit_notice.cpp
  oshrun/local/launch.cpp
  oshrun/local/output_forwarder.cpp
  oshrun/local/signals.cpp
  oshrun/local/spawn.cpp
  oshrun/local/state_query.cpp
  oshrun/local/supervisor.cpp
  oshrun/remote/dialects.cpp
  oshrun/remote/input.cpp
  oshrun/remote/launcher_command.cpp
  oshrun/remote/lifeline.cpp
  oshrun/remote/linked_libraries.cpp
  oshrun/remote/remote_job.cpp
  oshrun/remote/reports.cpp
  oshrun/wrapper/daemon_watch.cpp
  oshrun/wrapper/pe_wrapper.cpp)
pgas_precompile(pgas_oshrun)
target_include_directories(pgas_oshrun PUBLIC .)
target_link_libraries(pgas_oshrun PUBLIC pgas_bootstrap pgas_topology)
target_compile_definitions(pgas_oshrun PRIVATE PGAS_HAS_PMIX=$<TARGET_EXISTS:pgas_pmix>)

add_executable(oshrun oshrun/main.cpp)
add_executable(oshinfo oshinfo/main.cpp)
target_link_libraries(oshrun PRIVATE pgas_oshrun)
target_link_libraries(oshinfo PRIVATE pgas_topology)
target_compile_definitions(oshinfo PRIVATE PGAS_HAS_VERBS=$<TARGET_EXISTS:pgas_verbs>
  PGAS_HAS_OFI=$<TARGET_EXISTS:pgas_ofi>
  PGAS_HAS_UCX=$<TARGET_EXISTS:pgas_ucx> PGAS_HAS_PMIX=$<TARGET_EXISTS:pgas_pmix>)
set_target_properties(oshrun oshinfo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(oshcheck)
add_subdirectory(wrappers)
