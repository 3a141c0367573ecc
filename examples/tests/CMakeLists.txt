set_directory_properties(PROPERTIES LABELS examples)
set(pes 1 2 3 8)

# These examples check their own answers.
pgas_add_job_test(NAME examples.hello PES ${pes} COMMAND hello)
pgas_add_job_test(NAME examples.heat PES ${pes} COMMAND heat 101 301)
pgas_add_job_test(NAME examples.heat_with_one_row_each PES 8 COMMAND heat 8 20)
pgas_add_job_test(NAME examples.gups PES ${pes} COMMAND gups 14)
pgas_add_job_test(NAME examples.sort PES ${pes} COMMAND sort "${CMAKE_CURRENT_SOURCE_DIR}/../numbers.txt")
pgas_add_job_test(NAME examples.wordcount PES ${pes} COMMAND wordcount "${PROJECT_SOURCE_DIR}/LICENSE")
pgas_add_job_test(NAME examples.primes PES ${pes} COMMAND primes 1000003)

# No PE of these holds the whole input, so a script works out the answers.
pgas_find_python(python "networkx, scipy")
foreach(example bfs kmers pagerank wordfreq)
  pgas_add_job_test(NAME examples.${example} PES ${pes} 5 COMMAND ${example}
                    DRIVER ${python} "${CMAKE_CURRENT_SOURCE_DIR}/against_serial.py" ${example})
endforeach()

foreach(count IN LISTS pes)
  add_test(NAME examples.input.np${count}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/input.sh"
                   $<TARGET_FILE:oshrun> ${count} $<TARGET_FILE_DIR:sort>)
  set_tests_properties(examples.input.np${count} PROPERTIES TIMEOUT 120
                       PROCESSORS ${pgas_busy_slots})
endforeach()

# The programs and transcripts of the README and the tutorial, taken from the pages themselves.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

# add_walkthrough(NAME PAGE [NEED need] [WRAPPER word...] [PROPERTIES name value...])
function(add_walkthrough name page)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "NEED" "WRAPPER;PROPERTIES")
  # A sanitized library requires this build's flags.
  pgas_add_test(NAME examples.${name}
                COMMAND ${arg_WRAPPER} "${CMAKE_CURRENT_SOURCE_DIR}/walkthrough.sh"
                        $<TARGET_FILE_DIR:oshrun> "${PROJECT_SOURCE_DIR}/${page}" ${arg_NEED}
                ENVIRONMENT "SHMEM_CC=${CMAKE_C_COMPILER} ${CMAKE_C_FLAGS} -Wall -Wextra -Werror"
                            "SHMEM_CXX=${CMAKE_CXX_COMPILER} ${CMAKE_CXX_FLAGS} -Wall -Wextra -Werror"
                PROPERTIES PROCESSORS ${pgas_busy_slots} ${arg_PROPERTIES})
endfunction()

add_walkthrough(readme README.md)
add_walkthrough(tutorial docs/tutorial.md)
if(TARGET pgas_symbols)
  add_walkthrough(tutorial.deadlock docs/tutorial.md NEED libdw)
endif()
if(TARGET pgas_ucx)
  add_walkthrough(tutorial.two_nodes docs/tutorial.md NEED ucx
                  WRAPPER env PGAS_TRANSPORT=ucx UCX_TLS=tcp UCX_NET_DEVICES=lo)
endif()
# libpmix leaks a few bytes, for which AddressSanitizer would fail each PE.
if(TARGET test_cluster AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize=address")
  if(NOT PGAS_REQUIRE_CLUSTER)
    set(may_skip SKIP_RETURN_CODE 77)
  endif()
  add_walkthrough(tutorial.two_hosts docs/tutorial.md NEED hosts
                  WRAPPER "${PROJECT_SOURCE_DIR}/scripts/with-cluster"
                  PROPERTIES LABELS cluster ${may_skip})
endif()
