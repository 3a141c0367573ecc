# OpenSHMEM 1.6 conformance: one program for each family of functions.

# Runs a program at each job size, and again with other PEs' globals served instead of mapped.
function(add_conformance_jobs family)
  pgas_add_job_test(NAME shmem.${family} PES 1 2 3 5 8 COMMAND test_shmem_${family})
  pgas_add_job_test(NAME shmem.${family}.unmapped PES 2 3 COMMAND test_shmem_${family}
                    ENVIRONMENT PGAS_MAP_GLOBALS=no)
endfunction()

foreach(family atomic context generic inline lifecycle lock memory movement ordering profiling reduce
               rma signal team thread wait)
  add_executable(test_shmem_${family} ${family}_test.cpp)
  target_link_libraries(test_shmem_${family} PRIVATE pgas_test_support)
  if(NOT family STREQUAL generic)
    target_precompile_headers(test_shmem_${family} REUSE_FROM gtest_header)
  endif()
  add_conformance_jobs(${family})
endforeach()

# A generic that selects the wrong type is only a warning in C. The calls are thousands, in a few
# functions, which is slow to optimize.
target_sources(test_shmem_generic PRIVATE generic_c11.c)
target_compile_options(test_shmem_generic PRIVATE -O0
  $<$<COMPILE_LANGUAGE:C>:-Werror=incompatible-pointer-types -Werror=pointer-sign>)

add_executable(test_shmem_start_pes start_pes.c)
target_link_libraries(test_shmem_start_pes PRIVATE pgas::pgas)
add_conformance_jobs(start_pes)

add_test(NAME shmem.exports
         COMMAND "${CMAKE_COMMAND}" "-DLIBRARY=$<TARGET_FILE:pgas::pgas>" "-DNM=${CMAKE_NM}"
                 "-DREADELF=${CMAKE_READELF}"
                 "-DSYMBOLS=${CMAKE_CURRENT_SOURCE_DIR}/openshmem-1.6-symbols.txt"
                 "-DINCLUDE_DIRECTORY=${PROJECT_SOURCE_DIR}/include"
                 -P "${CMAKE_CURRENT_SOURCE_DIR}/check_exports.cmake")
set_tests_properties(shmem.exports PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT})

function(add_header_test compiler language standard)
  add_test(NAME shmem.headers.${language}${standard}
           COMMAND "${compiler}" -x ${language} -std=${language}${standard} -fsyntax-only -DPGAS_INLINE
                   -Wall -Wextra -Wundef -pedantic -Werror "-I${PROJECT_SOURCE_DIR}/include"
                   "${CMAKE_CURRENT_SOURCE_DIR}/headers.c")
  set_tests_properties(shmem.headers.${language}${standard} PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT})
endfunction()
add_header_test("${CMAKE_C_COMPILER}" c 99)
add_header_test("${CMAKE_C_COMPILER}" c 11)
add_header_test("${CMAKE_CXX_COMPILER}" c++ 11)
add_header_test("${CMAKE_CXX_COMPILER}" c++ 20)
