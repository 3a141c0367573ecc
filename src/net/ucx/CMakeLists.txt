if(NOT TARGET PkgConfig::ucx)
  return()
endif()

pgas_add_module(ucx
  accept_filter.cpp adapter.cpp address_set.cpp context.cpp driver.cpp reach.cpp sockets.cpp)
target_link_libraries(pgas_ucx PRIVATE PkgConfig::ucx)
