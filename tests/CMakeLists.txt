find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

# Tests spend their time in the library, so optimizing them further only slows the build.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)

# Far more than any job needs on a real CPU: the same ones also run in an emulator.
set(PGAS_TEST_TIMEOUT 300 CACHE STRING "Seconds after which a test job is ended")
# QEMU lets no process adopt orphans, so a cross-build needs the launcher of a native one.
set(PGAS_TEST_LAUNCHER oshrun CACHE STRING "The oshrun that starts test jobs: a target or a path")

# pgas_add_job_test(NAME name PES count... COMMAND program [argument...]
#                   [ENVIRONMENT NAME=value...])
#
# Registers `name.npN` for each count N: a job of N PEs that passes by exiting with 0. The program
# is an executable target or a path. Every test of several PEs is registered here, so this is the
# one place that knows how jobs are launched.
function(pgas_add_job_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME" "PES;COMMAND;ENVIRONMENT")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_NAME OR NOT arg_PES OR NOT arg_COMMAND)
    message(FATAL_ERROR "pgas_add_job_test takes NAME, PES, COMMAND and optionally ENVIRONMENT")
  endif()
  list(POP_FRONT arg_COMMAND program)
  if(TARGET "${program}")
    set(program ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:${program}>")
  endif()
  # The launcher's limit comes first, because it cleans up and says what happened.
  math(EXPR ctest_timeout "${PGAS_TEST_TIMEOUT} + 10")
  foreach(pes IN LISTS arg_PES)
    set(environment TEST_JOB_PES=${pes} ${arg_ENVIRONMENT})
    add_test(NAME ${arg_NAME}.np${pes}
             COMMAND ${PGAS_TEST_LAUNCHER} -n ${pes} --timeout ${PGAS_TEST_TIMEOUT} ${program}
                     ${arg_COMMAND})
    set_tests_properties(${arg_NAME}.np${pes} PROPERTIES
                         TIMEOUT ${ctest_timeout} PROCESSORS ${pes}
                         ENVIRONMENT "${environment}")
  endforeach()
endfunction()

include(support/samples.cmake)

add_subdirectory(support)
add_subdirectory(interface)
add_subdirectory(shmem)
add_subdirectory(messages)
add_subdirectory(extensions)
add_subdirectory(cxx)
add_subdirectory(torture)
if(CMAKE_CROSSCOMPILING)
  return()  # The rest start programs from scripts, which know of no emulator.
endif()
add_subdirectory(packaging)
add_subdirectory(unit)
add_subdirectory(fuzz)
add_subdirectory(jobs)
add_subdirectory(faults)
add_subdirectory(cluster)
add_subdirectory(python)
add_subdirectory(debug)
add_subdirectory(network)
if(TARGET pgas_ucx)
  add_subdirectory(ucx)
endif()
if(TARGET pgas_verbs)
  add_subdirectory(verbs)
endif()
