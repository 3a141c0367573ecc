# The manual: the Markdown pages as they are, and the reference and manual pages made from sources.
option(PGAS_BUILD_DOCS "Build the HTML reference and the manual pages, if their tools are found" ON)

# The build tree is laid out like a prefix, so `man` finds these pages when its bin is on the PATH.
set(man_dir "${PROJECT_BINARY_DIR}/share/man")
set(html_dir "${PROJECT_BINARY_DIR}/share/doc/pgas/html")

if(PGAS_INSTALL)
  # The same layout as in the source tree, which keeps the relative links working.
  set(doc_dir "${CMAKE_INSTALL_DOCDIR}")
  install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION "${doc_dir}" COMPONENT manual)
  install(DIRECTORY ./ DESTINATION "${doc_dir}/docs" COMPONENT manual
          PATTERN CMakeLists.txt EXCLUDE PATTERN reference EXCLUDE)
  install(DIRECTORY ../examples DESTINATION "${doc_dir}" COMPONENT manual
          PATTERN CMakeLists.txt EXCLUDE PATTERN tests EXCLUDE PATTERN __pycache__ EXCLUDE)
endif()

if(NOT PGAS_BUILD_DOCS)
  return()
endif()

find_program(PGAS_DOXYGEN doxygen)
find_program(PGAS_LOWDOWN lowdown)
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
set(missing "")
if(NOT PGAS_DOXYGEN)
  list(APPEND missing doxygen)
endif()
if(NOT PGAS_LOWDOWN)
  list(APPEND missing lowdown)
endif()
if(NOT Python3_Interpreter_FOUND)
  list(APPEND missing "Python 3.9")
endif()
if(missing)
  list(JOIN missing ", " missing)
  message(STATUS "Not building the HTML reference and the manual pages, for lack of: ${missing}")
  return()
endif()

set(scripts "${CMAKE_CURRENT_SOURCE_DIR}/reference")
set(python "${Python3_EXECUTABLE}" -B)  # Writes no bytecode into the source tree.
set(remove "${CMAKE_COMMAND}" -E rm -rf)

# ---- The reference, and sections 3 and 7 of the manual, from the headers ----

set(typed_dir "${CMAKE_CURRENT_BINARY_DIR}/typed")
set(xml_dir "${CMAKE_CURRENT_BINARY_DIR}/xml")
set(warnings_as_errors NO)
if(PGAS_WERROR)
  set(warnings_as_errors FAIL_ON_WARNINGS)
  set(werror --werror)
endif()
configure_file(reference/Doxyfile.in Doxyfile @ONLY)
configure_file(reference/hide_detail.sed hide_detail.sed COPYONLY)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS
     "${PROJECT_SOURCE_DIR}/include/*.h" "${PROJECT_SOURCE_DIR}/include/*.hpp")
set(inputs call_pages.py doxygen_xml.py hide_detail.sed overview.dox roff.py style.css
           typed_calls.py)
list(TRANSFORM inputs PREPEND "${scripts}/")
add_custom_command(
  OUTPUT reference.stamp
  COMMAND ${remove} reference.stamp "${typed_dir}" "${xml_dir}" "${html_dir}" "${man_dir}/man3"
          "${man_dir}/man7"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${html_dir}"
  COMMAND ${python} "${scripts}/typed_calls.py" "${CMAKE_C_COMPILER}"
          "${PROJECT_SOURCE_DIR}/include" "${typed_dir}"
  COMMAND "${PGAS_DOXYGEN}" Doxyfile
  COMMAND ${python} "${scripts}/call_pages.py" "${xml_dir}" "${typed_dir}/names.json"
          ${PROJECT_VERSION} "${man_dir}" ${werror}
  COMMAND "${CMAKE_COMMAND}" -E touch reference.stamp
  DEPENDS ${headers} ${inputs} "${CMAKE_CURRENT_BINARY_DIR}/Doxyfile"
  COMMENT "Writing the reference and the manual pages of the calls" VERBATIM)

# ---- Section 1, from the pages of the commands ----

set(other_names_of_oshcc oshc++ oshCC oshcxx shmemcc shmemc++ shmemCC shmemcxx)
set(other_names_of_oshrun shmemrun)
file(GLOB tool_pages CONFIGURE_DEPENDS oshcc.md oshcheck.md oshfort.md oshinfo.md oshrun.md)
set(commands "")
foreach(page IN LISTS tool_pages)
  cmake_path(GET page STEM tool)
  list(APPEND commands COMMAND ${python} "${scripts}/tool_page.py" "${PGAS_LOWDOWN}" "${page}"
                               ${PROJECT_VERSION} "${man_dir}" ${other_names_of_${tool}})
endforeach()
add_custom_command(
  OUTPUT tools.stamp
  COMMAND ${remove} tools.stamp "${man_dir}/man1"
  ${commands}
  COMMAND "${CMAKE_COMMAND}" -E touch tools.stamp
  DEPENDS ${tool_pages} "${scripts}/roff.py" "${scripts}/tool_page.py"
  COMMENT "Writing the manual pages of the commands" VERBATIM)

add_custom_target(pgas_docs ALL DEPENDS reference.stamp tools.stamp)

add_custom_target(pgas_update_reference_page
                  COMMAND ${python} "${scripts}/family_list.py" "${xml_dir}"
                          "${CMAKE_CURRENT_SOURCE_DIR}/reference.md" > reference.md
                  COMMAND "${CMAKE_COMMAND}" -E copy reference.md "${CMAKE_CURRENT_SOURCE_DIR}"
                  VERBATIM)
add_dependencies(pgas_update_reference_page pgas_docs)

if(PGAS_INSTALL)
  # Thousands of names lead to their pages, so the files are not listed one by one.
  install(DIRECTORY "${man_dir}/" TYPE MAN COMPONENT manual MESSAGE_NEVER)
  # Doxygen writes a page for each source directory, though nothing links to it.
  install(DIRECTORY "${html_dir}" DESTINATION "${doc_dir}" COMPONENT manual MESSAGE_NEVER
          PATTERN "dir_*.html" EXCLUDE)
endif()
