# Run by CPack on the staged files. Adds the packages of the libraries that ours link. CPack's own
# search would start a process for each of the thousands of manual pages.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
file(GLOB_RECURSE binaries "${prefix}/*.so" "${prefix}/oshrun" "${prefix}/oshinfo")

# The coarray libraries link this one, which is in no package yet.
file(GLOB_RECURSE library "${prefix}/libpgas.so")
cmake_path(GET library PARENT_PATH library_dir)

# dpkg-shlibdeps wants to run in a source package.
set(source_package "${CPACK_TOPLEVEL_DIRECTORY}/shlibdeps")
file(WRITE "${source_package}/debian/control" "")
execute_process(COMMAND dpkg-shlibdeps --ignore-missing-info "-l${library_dir}" -O ${binaries}
                WORKING_DIRECTORY "${source_package}" RESULT_VARIABLE failed ERROR_VARIABLE errors
                OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
if(failed)
  message(FATAL_ERROR "dpkg-shlibdeps: ${failed}\n${errors}")
endif()
string(REGEX REPLACE "^.*Depends=" "" found "${found}")
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${found}")
