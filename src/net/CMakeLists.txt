# Each backend is a module, so a job on one node loads none of their libraries.
pkg_check_modules(verbs IMPORTED_TARGET libibverbs>=1.13 librdmacm)
if(NOT verbs_FOUND)
  message(STATUS "pgas: building without the verbs transport, as libibverbs or librdmacm is missing")
  return()
endif()

add_library(pgas_verbs MODULE
  verbs/connector.cpp
  verbs/device.cpp
  verbs/discovery.cpp
  verbs/link.cpp
  verbs/link_atomics.cpp
  verbs/link_transfers.cpp
  verbs/module.cpp
  verbs/network.cpp
  verbs/queues.cpp
  verbs/send_queue.cpp
  verbs/service.cpp
  verbs/windows.cpp)
target_link_libraries(pgas_verbs PRIVATE pgas_topology PkgConfig::verbs PkgConfig::hwloc)
target_link_options(pgas_verbs PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(pgas_verbs PROPERTIES
  PREFIX ""
  OUTPUT_NAME verbs-${PROJECT_VERSION}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pgas)
add_dependencies(pgas pgas_verbs)
