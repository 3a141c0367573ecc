set(PGAS_WRAPPER_CC "" CACHE STRING "The compiler that oshcc runs, if not the one that builds pgas")
set(PGAS_WRAPPER_CXX "" CACHE STRING "The compiler that oshc++ runs, if not the one that builds pgas")
set(PGAS_WRAPPER_FC gfortran CACHE STRING "The compiler that oshfort runs")

set(static_flags "")
if(TARGET pgas_static)
  get_target_property(static_flags pgas_static PGAS_FLAGS)
endif()

get_target_property(race_wrapped pgas_race PGAS_WRAPPED)

# Writes one wrapper. `tool` and `prefix` are the language's names in CC and CFLAGS.
function(pgas_write_wrapper file language tool prefix)
  set(flags_variable ${prefix}FLAGS)
  set(default_compiler "${CMAKE_${prefix}_COMPILER}")
  if(PGAS_WRAPPER_${tool})
    set(default_compiler "${PGAS_WRAPPER_${tool}}")
  endif()
  configure_file(oshcc.in "${file}" @ONLY)
endfunction()

function(pgas_link_names directory target)
  foreach(name IN LISTS ARGN)
    file(CREATE_LINK ${target} "${directory}/${name}" SYMBOLIC)
  endforeach()
endfunction()

# Writes the wrappers into `bin`, and the names that other implementations' commands and libraries
# have into that and `lib`. A relative `include_dir` or `library_dir` starts at wherever the scripts
# end up.
function(pgas_write_wrappers bin lib include_dir library_dir)
  pgas_write_wrapper("${bin}/oshcc" C CC C)
  pgas_write_wrapper("${bin}/oshc++" C++ CXX CXX)
  pgas_write_wrapper("${bin}/oshfort" Fortran FC FC)
  pgas_link_names("${bin}" oshcc shmemcc)
  pgas_link_names("${bin}" oshc++ oshCC oshcxx shmemc++ shmemCC shmemcxx)
  pgas_link_names("${bin}" oshrun shmemrun)

  # The wrappers search the empty archives first, and link pgas last. The links are for makefiles
  # that call the compiler themselves.
  foreach(name oshmem sma)
    file(CONFIGURE OUTPUT "${lib}/pgas/stubs/lib${name}.a" CONTENT "!<arch>\n")
    pgas_link_names("${lib}" libpgas.so lib${name}.so)
  endforeach()
endfunction()

pgas_write_wrappers("${PROJECT_BINARY_DIR}/bin" "${PROJECT_BINARY_DIR}/lib"
                    "${PROJECT_SOURCE_DIR}/include" ../lib)

if(PGAS_INSTALL)
  set(bin_dir "${CMAKE_INSTALL_FULL_BINDIR}")
  file(RELATIVE_PATH include_from_bin "${bin_dir}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  file(RELATIVE_PATH library_from_bin "${bin_dir}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set(staging "${CMAKE_CURRENT_BINARY_DIR}/installed")
  pgas_write_wrappers("${staging}/bin" "${staging}/lib" "${include_from_bin}" "${library_from_bin}")
  install(DIRECTORY "${staging}/bin/" TYPE BIN FILE_PERMISSIONS
          OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(DIRECTORY "${staging}/lib/" TYPE LIB)
endif()
