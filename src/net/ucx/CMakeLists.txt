pkg_check_modules(ucx IMPORTED_TARGET ucx>=1.13)
if(NOT ucx_FOUND)
  message(STATUS "pgas: building without the UCX transport, as UCX is missing")
  return()
endif()

pgas_add_module(ucx
  keepalive.cpp
  link.cpp
  link_rdma.cpp
  module.cpp
  network.cpp
  receiving.cpp
  service.cpp
  worker.cpp)
target_link_libraries(pgas_ucx PRIVATE PkgConfig::ucx)
