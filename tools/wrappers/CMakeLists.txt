# Writes oshcc, oshc++ and the latter's other names into `directory`. A relative `include_dir` or
# `library_dir` starts at wherever the scripts end up.
function(pgas_write_wrappers directory include_dir library_dir)
  set(compiler_variable SHMEM_CC)
  set(default_compiler "${CMAKE_C_COMPILER}")
  configure_file(oshcc.in "${directory}/oshcc" @ONLY)

  set(compiler_variable SHMEM_CXX)
  set(default_compiler "${CMAKE_CXX_COMPILER}")
  configure_file(oshcc.in "${directory}/oshc++" @ONLY)
  file(CREATE_LINK oshc++ "${directory}/oshCC" SYMBOLIC)
  file(CREATE_LINK oshc++ "${directory}/oshcxx" SYMBOLIC)
endfunction()

pgas_write_wrappers("${PROJECT_BINARY_DIR}/bin" "${PROJECT_SOURCE_DIR}/include" ../lib)

if(PGAS_INSTALL)
  set(bin_dir "${CMAKE_INSTALL_FULL_BINDIR}")
  file(RELATIVE_PATH include_from_bin "${bin_dir}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  file(RELATIVE_PATH library_from_bin "${bin_dir}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set(staging "${CMAKE_CURRENT_BINARY_DIR}/installed")
  pgas_write_wrappers("${staging}" "${include_from_bin}" "${library_from_bin}")
  install(PROGRAMS "${staging}/oshcc" "${staging}/oshc++" "${staging}/oshCC" "${staging}/oshcxx"
          TYPE BIN)
endif()
