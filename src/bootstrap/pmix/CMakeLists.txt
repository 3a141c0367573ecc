# A module, so that a job under oshrun does not load PMIx.
if(NOT TARGET PkgConfig::pmix)
  return()
endif()

pgas_add_module(pmix client.cpp pmix_bootstrap.cpp)
target_link_libraries(pgas_pmix PRIVATE PkgConfig::pmix)
