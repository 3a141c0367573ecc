if(NOT TARGET PkgConfig::ucx)
  return()
endif()

pgas_add_module(ucx adapter.cpp context.cpp driver.cpp reach.cpp)
target_link_libraries(pgas_ucx PRIVATE pgas_tcp PkgConfig::ucx)
