# How tests are registered. A test has the label of its directory, and a variant that of its first
# word too.

# Far more than any job needs on a real CPU: the same ones also run in an emulator.
set(PGAS_TEST_TIMEOUT 300 CACHE STRING "Seconds after which a test job is ended")
# QEMU lets no process adopt orphans, so a cross-build needs the launcher of a native one.
set(PGAS_TEST_LAUNCHER oshrun CACHE STRING "The oshrun that starts test jobs: a target or a path")

# scripts/test has three slots for each core. A test that mostly waits takes one. A busy job takes
# a whole core's, as with more beside it its PEs would spin for those that are not running.
set(pgas_busy_slots 3 CACHE INTERNAL "")

# pgas_add_variant(NAME name OF pattern [WRAPPER word...] [ENVIRONMENT NAME=value...]
#                  [PROPERTIES name value...])
#
# Has each later test whose name matches `pattern` registered once more, as `name.TEST`.
function(pgas_add_variant)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;OF" "WRAPPER;ENVIRONMENT;PROPERTIES")
  set(variant "${arg_NAME} of ${arg_OF}")
  set_property(GLOBAL APPEND PROPERTY pgas_variants "${variant}")
  set_property(GLOBAL APPEND PROPERTY pgas_unused_variants "${variant}")
  foreach(part NAME OF WRAPPER ENVIRONMENT PROPERTIES)
    set_property(GLOBAL PROPERTY "${variant}: ${part}" "${arg_${part}}")
  endforeach()
endfunction()

# pgas_add_test(NAME name COMMAND word... [ENVIRONMENT NAME=value...] [PROPERTIES name value...])
#
# Registers a test and its variants.
function(pgas_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME" "COMMAND;ENVIRONMENT;PROPERTIES")
  # A launcher's limit comes first, because it cleans up and says what happened.
  math(EXPR timeout "${PGAS_TEST_TIMEOUT} + 10")
  add_test(NAME ${arg_NAME} COMMAND ${arg_COMMAND})
  set_tests_properties(${arg_NAME} PROPERTIES
                       TIMEOUT ${timeout} ENVIRONMENT "${arg_ENVIRONMENT}" ${arg_PROPERTIES})

  get_property(variants GLOBAL PROPERTY pgas_variants)
  get_property(unused GLOBAL PROPERTY pgas_unused_variants)
  foreach(variant IN LISTS variants)
    foreach(part NAME OF WRAPPER ENVIRONMENT PROPERTIES)
      get_property(its_${part} GLOBAL PROPERTY "${variant}: ${part}")
    endforeach()
    if(arg_NAME MATCHES "${its_OF}")
      list(REMOVE_ITEM unused "${variant}")
      add_test(NAME ${its_NAME}.${arg_NAME}
               COMMAND ${its_WRAPPER} env ${its_ENVIRONMENT} ${arg_ENVIRONMENT} ${arg_COMMAND})
      string(REGEX MATCH "^[^.]+" label "${its_NAME}")
      set_tests_properties(${its_NAME}.${arg_NAME} PROPERTIES
                           TIMEOUT ${timeout} LABELS ${label} ${arg_PROPERTIES} ${its_PROPERTIES})
    endif()
  endforeach()
  set_property(GLOBAL PROPERTY pgas_unused_variants "${unused}")
endfunction()

# pgas_add_job_test(NAME name PES count... COMMAND program [argument...] [DRIVER word...]
#                   [ENVIRONMENT NAME=value...] [PROPERTIES name value...])
#
# Registers `name.npN` for each count N: a job of N PEs that passes by exiting with 0. The program
# is an executable target or a path. Every test of several PEs is registered here, so this is the
# one place that knows how jobs are launched. A DRIVER gets the job's command as its last arguments,
# and passes or fails in the job's place.
function(pgas_add_job_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME" "PES;COMMAND;DRIVER;ENVIRONMENT;PROPERTIES")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_NAME OR NOT arg_PES OR NOT arg_COMMAND)
    message(FATAL_ERROR "pgas_add_job_test needs NAME, PES and COMMAND")
  endif()
  list(POP_FRONT arg_COMMAND program)
  if(TARGET "${program}")
    set(program ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:${program}>")
  endif()
  set(launcher "${PGAS_TEST_LAUNCHER}")
  if(TARGET "${launcher}")
    set(launcher "$<TARGET_FILE:${launcher}>")
  endif()
  foreach(pes IN LISTS arg_PES)
    pgas_add_test(NAME ${arg_NAME}.np${pes}
                  COMMAND ${arg_DRIVER} ${launcher} -n ${pes} --timeout ${PGAS_TEST_TIMEOUT}
                          ${program} ${arg_COMMAND}
                  ENVIRONMENT TEST_JOB_PES=${pes} ${arg_ENVIRONMENT}
                  PROPERTIES PROCESSORS ${pgas_busy_slots} ${arg_PROPERTIES})
  endforeach()
endfunction()

# pgas_find_python(VARIABLE MODULES)
#
# The first python3 on PATH may be a user's own, which does not see the system's modules.
function(pgas_find_python variable modules)
  execute_process(COMMAND python3 -c "import ${modules}" RESULT_VARIABLE lacks_modules ERROR_QUIET)
  if(lacks_modules)
    set(${variable} /usr/bin/python3 PARENT_SCOPE)
  else()
    set(${variable} python3 PARENT_SCOPE)
  endif()
endfunction()

# A pattern that a renamed test has left behind would drop its variants without a word.
function(pgas_check_variants)
  get_property(unused GLOBAL PROPERTY pgas_unused_variants)
  if(unused)
    message(FATAL_ERROR "These variants match no test: ${unused}")
  endif()
endfunction()
cmake_language(DEFER DIRECTORY "${PROJECT_SOURCE_DIR}" CALL pgas_check_variants)
