# The coarray runtime. It is C++ on the public calls of pgas, so building it needs no Fortran.

function(pgas_add_caf_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC pgas fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
  if(name STREQUAL pgas_caf_core)
    pgas_precompile(${name})
  else()
    target_precompile_headers(${name} REUSE_FROM pgas_caf_core)
  endif()
endfunction()

# What no compiler has shaped.
pgas_add_caf_objects(pgas_caf_core
  agreement.cpp
  atomics.cpp
  coarray.cpp
  collectives.cpp
  components.cpp
  convert.cpp
  events.cpp
  heaps.cpp
  image.cpp
  image_states.cpp
  linger.cpp
  locks.cpp
  messages.cpp
  ordering.cpp
  pair_syncs.cpp
  pending_puts.cpp
  section.cpp
  seeds.cpp
  team.cpp
  transfers.cpp
  ../core/fmt_for_clang.cpp)

# What all versions of gfortran call alike.
pgas_add_caf_objects(pgas_caf_gfortran
  gfortran/allocation.cpp
  gfortran/collectives.cpp
  gfortran/component_memory.cpp
  gfortran/descriptor.cpp
  gfortran/dialect.cpp
  gfortran/entry.cpp
  gfortran/lifecycle.cpp
  gfortran/synchronization.cpp
  gfortran/teams.cpp
  gfortran/token.cpp)

pgas_add_caf_objects(pgas_caf_teams_12_to_15 gfortran/teams_12_to_15.cpp)
pgas_add_caf_objects(pgas_caf_accessors
  gfortran/access_by_accessor.cpp
  gfortran/accessor_service.cpp
  gfortran/accessors.cpp
  gfortran/remote_accessors.cpp)

pgas_add_caf_objects(pgas_caf_dialect_12
  gfortran/access_by_descriptor.cpp
  gfortran/access_by_reference.cpp
  gfortran/dialect_12.cpp
  gfortran/reference_chain.cpp)
pgas_add_caf_objects(pgas_caf_dialect_15 gfortran/dialect_15.cpp)
pgas_add_caf_objects(pgas_caf_dialect_16 gfortran/dialect_16.cpp gfortran/teams_16.cpp)

# One library for each dialect, which is named after its first version of gfortran.
function(pgas_add_caf_library dialect)
  set(name pgas_caf${dialect})
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE pgas_caf_core pgas_caf_gfortran pgas_caf_dialect_${dialect}
                                        ${ARGN})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    EXPORT_NAME caf${dialect}
    LINK_DEPENDS ${exports}
    INSTALL_RPATH $ORIGIN
    INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endfunction()

pgas_add_caf_library(12 pgas_caf_teams_12_to_15)
pgas_add_caf_library(15 pgas_caf_teams_12_to_15 pgas_caf_accessors)
pgas_add_caf_library(16 pgas_caf_accessors)

# - gfortran's code may call free() and realloc() on a component that the runtime has allocated.
# - Binding the last call lazily would overwrite variables that other images may still read.
# - A compiler with a system root of its own, such as conda's, does not find what our libraries need.
set(PGAS_CAF_LINK_FLAG -Wl,--wrap=free,--wrap=realloc,-z,now,--allow-shlib-undefined CACHE INTERNAL "")

# What a Fortran program links. It chooses the library by the version of the program's compiler.
add_library(pgas_fortran INTERFACE)
add_library(pgas::fortran ALIAS pgas_fortran)
set_target_properties(pgas_fortran PROPERTIES EXPORT_NAME fortran)
set(version $<Fortran_COMPILER_VERSION>)
target_compile_options(pgas_fortran INTERFACE $<$<COMPILE_LANGUAGE:Fortran>:-fcoarray=lib>)
target_link_options(pgas_fortran INTERFACE ${PGAS_CAF_LINK_FLAG})
target_link_libraries(pgas_fortran INTERFACE
  $<$<VERSION_LESS:${version},15>:$<TARGET_NAME:pgas_caf12>>
  $<$<AND:$<VERSION_GREATER_EQUAL:${version},15>,$<VERSION_LESS:${version},16>>:$<TARGET_NAME:pgas_caf15>>
  $<$<VERSION_GREATER_EQUAL:${version},16>:$<TARGET_NAME:pgas_caf16>>
  pgas)
