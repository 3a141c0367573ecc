if(NOT TARGET PkgConfig::verbs)
  return()
endif()

pgas_add_module(verbs adapter.cpp call_schedule.cpp connection.cpp connector.cpp device.cpp
                discovery.cpp driver.cpp fabric.cpp fork.cpp queue_pair_factory.cpp)
set_source_files_properties(adapter.cpp PROPERTIES
                            COMPILE_DEFINITIONS PGAS_HAS_UCX=$<TARGET_EXISTS:pgas_ucx>)
target_link_libraries(pgas_verbs PRIVATE pgas_topology PkgConfig::verbs PkgConfig::hwloc)
