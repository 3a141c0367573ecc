# A module, so that a job under oshrun does not load PMIx.
pkg_check_modules(pmix IMPORTED_TARGET pmix>=3.2)
if(NOT pmix_FOUND)
  message(STATUS "pgas: building for one host only, as libpmix is missing")
  return()
endif()

pgas_add_module(pmix client.cpp pmix_bootstrap.cpp)
target_link_libraries(pgas_pmix PRIVATE PkgConfig::pmix)
