if(NOT TARGET PkgConfig::ofi)
  return()
endif()

pgas_add_module(ofi
  adapter.cpp connection.cpp discovery.cpp driver.cpp endpoint.cpp nic.cpp sentinels.cpp)
target_link_libraries(pgas_ofi PRIVATE pgas_tcp PkgConfig::ofi)
