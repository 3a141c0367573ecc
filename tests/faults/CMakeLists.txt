# Situations in which users of other libraries have met hangs, leaks and crashes.

function(add_fault_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ../jobs/scenarios)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PRIVATE pgas::pgas Threads::Threads)
endfunction()

# add_fault_test(script [suffix NAME=value...])
function(add_fault_test script)
  list(POP_FRONT ARGN suffix)
  set(name faults.${script}${suffix})
  add_test(NAME ${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}" $<TARGET_FILE:oshrun>
                                $<TARGET_FILE_DIR:hardship>)
  set_tests_properties(${name} PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT} ENVIRONMENT "${ARGN}")
endfunction()

add_fault_program(hardship ../jobs/scenarios/finalize.c ../jobs/scenarios/main.c hardships.c)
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
add_ring(tsan 0 -fsanitize=thread)
add_ring(openmp 0 -fopenmp)

find_library(PGAS_STATIC_JEMALLOC NAMES libjemalloc_pic.a libjemalloc.a REQUIRED)
add_fault_program(forks_with_jemalloc forks.c)
target_link_libraries(forks_with_jemalloc PRIVATE ${PGAS_STATIC_JEMALLOC} m)
add_fault_test(one-host)

add_fault_program(ring_thread_locals ring.c thread_locals.c)
target_compile_definitions(ring_thread_locals PRIVATE PADDING=0)

add_library(no_thread_for_ucx MODULE no_thread_for_ucx.c)
target_compile_definitions(no_thread_for_ucx PRIVATE _GNU_SOURCE)
target_link_libraries(no_thread_for_ucx PRIVATE ${CMAKE_DL_LIBS})

foreach(script host-limits leaks)
  add_fault_test(${script})
  if(TARGET pgas_ofi)
    add_fault_test(${script} .ofi PGAS_TRANSPORT=ofi PGAS_PES_PER_NODE=1 FI_PROVIDER=tcp
                   FI_TCP_IFACE=lo)
  endif()
  if(TARGET pgas_ucx)
    add_fault_test(${script} .ucx PGAS_TRANSPORT=ucx PGAS_PES_PER_NODE=1 UCX_TLS=tcp
                   UCX_NET_DEVICES=lo)
  endif()
endforeach()
