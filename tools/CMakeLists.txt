add_executable(oshrun
  oshrun/descendants.cpp
  oshrun/launch.cpp
  oshrun/main.cpp
  oshrun/options.cpp
  oshrun/relay.cpp
  oshrun/signals.cpp
  oshrun/supervisor.cpp)
add_executable(oshinfo oshinfo/main.cpp)
target_link_libraries(oshrun PRIVATE pgas_topology)
target_link_libraries(oshinfo PRIVATE pgas_topology)
target_compile_definitions(oshinfo PRIVATE PGAS_HAS_VERBS=$<TARGET_EXISTS:pgas_verbs>)
set_target_properties(oshrun oshinfo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(wrappers)
