# Run by CPack on the staged files. Adds the few that lie outside the package's prefix.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")
file(COPY "${CPACK_PGAS_PKG_CONFIG_DIR}" DESTINATION "${usr}/lib")

# Debian tells rival MPIs apart in the same way: mpirun.openmpi, mpirun.mpich.
file(MAKE_DIRECTORY "${usr}/bin")
foreach(tool oshcc oshc++ oshCC oshcxx oshfort oshrun oshinfo oshcheck)
  file(CREATE_LINK "../..${CPACK_PACKAGING_INSTALL_PREFIX}/${CPACK_PGAS_BINDIR}/${tool}"
       "${usr}/bin/${tool}.pgas" SYMBOLIC)
endforeach()

# The packager's umask must not lock users out.
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}"
                COMMAND_ERROR_IS_FATAL ANY)
