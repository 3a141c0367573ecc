if(NOT ucx_FOUND)
  message(STATUS "pgas: building without the UCX transport, as UCX is missing")
  return()
endif()

pgas_add_module(ucx
  accept_filter.cpp
  address_set.cpp
  context.cpp
  link.cpp
  link_rdma.cpp
  module.cpp
  network.cpp
  reach.cpp
  receiving.cpp
  service.cpp
  sockets.cpp
  worker.cpp)
target_link_libraries(pgas_ucx PRIVATE PkgConfig::ucx)
