# The manual: its links, its manual pages, the examples in the reference, and how it is built.

function(add_manual_test name)
  pgas_add_test(NAME manual.${name} COMMAND ${ARGN}
                ENVIRONMENT "SOURCE_DIR=${PROJECT_SOURCE_DIR}" "BUILD_DIR=${PROJECT_BINARY_DIR}"
                            "DOCDIR=${CMAKE_INSTALL_DOCDIR}" "MANDIR=${CMAKE_INSTALL_MANDIR}"
                            "CC=${CMAKE_C_COMPILER}" "CFLAGS=${CMAKE_C_FLAGS}"
                            "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${CMAKE_CXX_FLAGS}"
                            "CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endfunction()

set(here "${CMAKE_CURRENT_SOURCE_DIR}")
add_manual_test(links python3 "${here}/links.py" "${PROJECT_SOURCE_DIR}")
add_manual_test(examples "${here}/examples.sh")
set_tests_properties(manual.examples PROPERTIES PROCESSORS ${pgas_busy_slots})

if(TARGET pgas_docs)
  add_manual_test(names python3 "${here}/names.py" "${PROJECT_BINARY_DIR}/share/man"
                  "${PROJECT_SOURCE_DIR}/tests/interface/functions.inc")
  add_manual_test(rendering "${here}/rendering.sh")
  add_manual_test(family_list "${here}/family_list.sh")
  add_manual_test(building "${here}/building.sh")
  if(PGAS_INSTALL)
    add_manual_test(installed "${here}/installed.sh")
  endif()
endif()
