# Nothing installed names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS pgas oshrun EXPORT pgas INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS oshinfo)
# Clusters keep hwloc and {fmt} in prefixes of their own.
set_target_properties(pgas oshrun oshinfo PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

set(static_flags "")
if(TARGET pgas_static)
  install(TARGETS pgas_static EXPORT pgas INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  get_target_property(static_flags pgas_static PGAS_FLAGS)
endif()

foreach(module pgas_ofi pgas_pmix pgas_symbols pgas_ucx pgas_verbs)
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

foreach(directory bindir includedir libdir mandir)
  string(TOUPPER ${directory} name)
  file(RELATIVE_PATH ${directory} "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_${name}}")
endforeach()

# Writes a pkg-config file that finds the prefix from its own directory.
function(pgas_write_pkg_config file prefix_from_file)
  string(REGEX REPLACE "/$" "" prefix_from_file "${prefix_from_file}")
  configure_file("${PROJECT_SOURCE_DIR}/cmake/pgas.pc.in" "${file}" @ONLY)
endfunction()

file(RELATIVE_PATH prefix_from_pkg_config
     "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
pgas_write_pkg_config("${PROJECT_BINARY_DIR}/installed/pgas.pc" "${prefix_from_pkg_config}")
install(FILES "${PROJECT_BINARY_DIR}/installed/pgas.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(module_dir modulefiles/pgas)
file(RELATIVE_PATH prefix_from_module
     "${CMAKE_INSTALL_FULL_DATADIR}/${module_dir}" "${CMAKE_INSTALL_PREFIX}")
configure_file(packaging/modulefile.in installed/modulefile @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/installed/modulefile"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/${module_dir}" RENAME ${PROJECT_VERSION})
