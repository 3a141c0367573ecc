# pgas_find_optional(name LOSS text MODULES module...)
#
# Looks for pkg-config modules as the option PGAS_WITH_<NAME> says, and makes the target
# PkgConfig::<name> if they are to be used. `text` says what a build without them lacks.
function(pgas_find_optional name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LOSS" "MODULES")
  string(TOUPPER "PGAS_WITH_${name}" option)
  list(JOIN arg_MODULES " and " modules)
  set(${option} AUTO CACHE STRING "Use ${modules}: ON, OFF, or AUTO to use what is installed")
  set_property(CACHE ${option} PROPERTY STRINGS AUTO ON OFF)

  string(TOUPPER "${${option}}" choice)
  if(NOT choice MATCHES "^(AUTO|ON|YES|TRUE|1|OFF|NO|FALSE|0)$")
    message(FATAL_ERROR "${option} is \"${${option}}\", but must be AUTO, ON or OFF")
  endif()
  if(NOT choice)
    message(STATUS "pgas: building without ${arg_LOSS}, as ${option} is OFF")
    return()
  endif()

  pkg_check_modules(${name} IMPORTED_TARGET ${arg_MODULES})
  if(${name}_FOUND)
    return()
  endif()
  if(NOT choice STREQUAL "AUTO")
    message(FATAL_ERROR "${option} is ON, but pkg-config does not find ${modules}. "
                        "Install what is missing, or add its directory to PKG_CONFIG_PATH.")
  endif()
  message(STATUS "pgas: building without ${arg_LOSS}, as pkg-config does not find ${modules}")
endfunction()

find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.5)

pgas_find_optional(pmix LOSS "support for PMIx launchers" MODULES pmix>=3.2)
pgas_find_optional(ucx LOSS "the UCX transport" MODULES ucx>=1.13)
pgas_find_optional(verbs LOSS "the verbs transport" MODULES libibverbs>=1.13 librdmacm)
pgas_find_optional(ofi LOSS "the libfabric transport" MODULES libfabric>=1.15)
pgas_find_optional(libdw LOSS "the module that reads debug information" MODULES libdw)
