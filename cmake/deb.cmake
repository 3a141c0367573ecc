# Debian's Open MPI owns /usr/bin/oshcc and /usr/bin/oshrun, so the package has a prefix of its own.
# find_package looks there unasked; deb_entry_points.cmake serves the shell and pkg-config.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGING_INSTALL_PREFIX /opt/pgas)
set(CPACK_PACKAGE_CONTACT "The pgas authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The library, its headers, the oshcc, oshc++ and oshfort compiler wrappers\nand the oshrun launcher.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS g++)  # For the wrappers. It brings gcc.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS gfortran)

set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/deb_entry_points.cmake"
                            "${CMAKE_CURRENT_LIST_DIR}/deb_depends.cmake")
set(CPACK_PGAS_BINDIR "${CMAKE_INSTALL_BINDIR}")
set(CPACK_PGAS_PKG_CONFIG_DIR "${PROJECT_BINARY_DIR}/deb/pkgconfig")
pgas_write_pkg_config("${CPACK_PGAS_PKG_CONFIG_DIR}" "../../..${CPACK_PACKAGING_INSTALL_PREFIX}")

include(CPack)
