pkg_check_modules(verbs IMPORTED_TARGET libibverbs>=1.13 librdmacm)
if(NOT verbs_FOUND)
  message(STATUS "pgas: building without the verbs transport, as libibverbs or librdmacm is missing")
  return()
endif()

pgas_add_module(verbs
  connector.cpp
  device.cpp
  discovery.cpp
  link.cpp
  link_atomics.cpp
  link_transfers.cpp
  module.cpp
  network.cpp
  queues.cpp
  send_queue.cpp
  service.cpp
  windows.cpp)
target_link_libraries(pgas_verbs PRIVATE pgas_topology PkgConfig::verbs PkgConfig::hwloc)
