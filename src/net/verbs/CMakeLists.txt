if(NOT TARGET PkgConfig::verbs)
  return()
endif()

pgas_add_module(verbs adapter.cpp connection.cpp connector.cpp device.cpp discovery.cpp driver.cpp)
target_link_libraries(pgas_verbs PRIVATE pgas_topology PkgConfig::verbs PkgConfig::hwloc)
