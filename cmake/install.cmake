# Nothing installed names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS pgas oshrun EXPORT pgas INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS oshinfo)
foreach(module pgas_pmix pgas_symbols pgas_ucx pgas_verbs)
  if(TARGET ${module})
    install(TARGETS ${module} DESTINATION "${CMAKE_INSTALL_LIBDIR}/pgas")
  endif()
endforeach()
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# Users link nothing but the library itself, so the exported targets are the whole package.
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/pgas")
install(EXPORT pgas FILE pgasConfig.cmake NAMESPACE pgas:: DESTINATION "${package_dir}")
write_basic_package_version_file(pgasConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/pgasConfigVersion.cmake" DESTINATION "${package_dir}")

# Writes a pkg-config file that finds the prefix from its own directory.
function(pgas_write_pkg_config file prefix_from_file)
  file(RELATIVE_PATH includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  file(RELATIVE_PATH libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  string(REGEX REPLACE "/$" "" prefix_from_file "${prefix_from_file}")
  configure_file("${PROJECT_SOURCE_DIR}/cmake/pgas.pc.in" "${file}" @ONLY)
endfunction()

file(RELATIVE_PATH prefix_from_pkg_config
     "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
pgas_write_pkg_config("${PROJECT_BINARY_DIR}/installed/pgas.pc" "${prefix_from_pkg_config}")
install(FILES "${PROJECT_BINARY_DIR}/installed/pgas.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
