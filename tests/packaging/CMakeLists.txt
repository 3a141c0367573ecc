# Each script plays an outside project that uses pgas in one way.
set(scripts wrappers other_flags find_package pkg_config fetch_content module options)
# The sanitizers need a dynamic program.
if(TARGET pgas_static AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize=")
  list(APPEND scripts static)
  # static.sh links its own program. This only has the file compiled and linted like the others.
  add_library(static_scenarios OBJECT static.c)
  target_include_directories(static_scenarios PRIVATE ../jobs/scenarios)
  target_compile_definitions(static_scenarios PRIVATE _GNU_SOURCE)
  target_link_libraries(static_scenarios PRIVATE pgas::pgas)
endif()
if(EXISTS /etc/debian_version)
  list(APPEND scripts deb)
endif()

find_program(PGAS_MODULE_COMMAND NAMES modulecmd lmod PATHS /usr/share/lmod/lmod/libexec)

# The outside projects get this build's compilers and flags, which a sanitized library requires.
set(environment
    "SOURCE_DIR=${PROJECT_SOURCE_DIR}" "BUILD_DIR=${PROJECT_BINARY_DIR}"
    "VERSION=${PROJECT_VERSION}" "LIBDIR=${CMAKE_INSTALL_LIBDIR}"
    "CC=${CMAKE_C_COMPILER}" "CFLAGS=${CMAKE_C_FLAGS}"
    "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${CMAKE_CXX_FLAGS}"
    "MODULE_COMMAND=${PGAS_MODULE_COMMAND}" "HAS_UCX=$<TARGET_EXISTS:pgas_ucx>"
    "HAS_OFI=$<TARGET_EXISTS:pgas_ofi>"
    "CMAKE_GENERATOR=${CMAKE_GENERATOR}")

foreach(script IN LISTS scripts)
  # A compiler at the same priority would slow each PE of another test that yields.
  add_test(NAME packaging.${script} COMMAND nice -n 19 "${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh")
  set_tests_properties(packaging.${script} PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT} ENVIRONMENT "${environment}")
endforeach()
# It compiles the library, and at that priority would hardly move beside the emulated guest.
set_tests_properties(packaging.fetch_content PROPERTIES TIMEOUT 1800 PROCESSORS ${pgas_busy_slots})
