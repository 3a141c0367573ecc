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

add_subdirectory(wrappers)
