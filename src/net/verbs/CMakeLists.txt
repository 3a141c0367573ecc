pkg_check_modules(verbs IMPORTED_TARGET libibverbs>=1.13 librdmacm)
if(NOT verbs_FOUND)
  message(STATUS "pgas: building without the verbs transport, as libibverbs or librdmacm is missing")
  return()
endif()

pgas_add_module(verbs adapter.cpp connection.cpp connector.cpp device.cpp discovery.cpp driver.cpp)
target_link_libraries(pgas_verbs PRIVATE pgas_topology PkgConfig::verbs PkgConfig::hwloc)
