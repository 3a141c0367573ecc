# Situations in which users of other libraries have met hangs, leaks and crashes.

function(add_fault_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ../jobs/scenarios)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PRIVATE pgas::pgas)
endfunction()

function(add_fault_test script)
  add_test(NAME faults.${script} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}"
                                         $<TARGET_FILE:oshrun> $<TARGET_FILE_DIR:hardship>)
  set_tests_properties(faults.${script} PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT})
endfunction()

add_fault_program(hardship ../jobs/scenarios/main.c hardships.c)
add_fault_test(any-transport)

# These bring tools of their own, which cannot run beside a sanitizer.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=" OR CMAKE_CROSSCOMPILING)
  return()
endif()

function(add_ring name padding)
  add_fault_program(ring_${name} ring.c)
  target_compile_definitions(ring_${name} PRIVATE PADDING=${padding})
  target_compile_options(ring_${name} PRIVATE ${ARGN})
  target_link_options(ring_${name} PRIVATE ${ARGN})
endfunction()

add_ring(plain 0)
add_ring(padded 16)
add_ring(asan 0 -fsanitize=address)
add_ring(openmp 0 -fopenmp)
add_fault_test(one-host)
