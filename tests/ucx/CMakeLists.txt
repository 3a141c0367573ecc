# The UCX transport, over TCP on loopback.
set(backend ucx)
set(wrapper env UCX_TLS=tcp UCX_NET_DEVICES=lo)
set(time_limit 600)
include(../network/suites.cmake)

add_errors_test()
add_faults_test(15 100 15)
add_network_test(network ENVIRONMENT ${mixed} COMMAND ${run_network_test})

add_executable(test_ucx_quiet quiet_test.cpp)
target_link_libraries(test_ucx_quiet PRIVATE pgas_test_support)
add_network_test(quiet ENVIRONMENT ${apart}
                 COMMAND $<TARGET_FILE:oshrun> -n 2 --timeout ${PGAS_TEST_TIMEOUT}
                         $<TARGET_FILE:test_ucx_quiet>)

add_suite(shmem.apart shmem "^shmem[.][a-z_]+[.]np[23]$" ${apart})
add_suite(shmem.mixed shmem "^shmem[.][a-z_]+[.](np5|unmapped[.]np3)$" ${mixed})
add_suite(messages.apart messages "^messages[.](default|tiny)([.]single)?[.]np[23]$" ${apart})
add_suite(messages.mixed messages "^messages[.](default|tiny)([.]single)?[.]np5$" ${mixed})
add_suite(messages.scenarios messages "^messages[.](${scenarios}|huge_payload)[.]np" ${apart})
add_suite(extensions.apart extensions "^extensions[.][a-z.]+[.]np3$" ${apart})
add_suite(extensions.mixed extensions "^extensions[.]default[.]np5$" ${mixed})
add_suite(torture torture "^torture[.]" ${mixed})
add_suite(cxx.apart cxx "^cxx[.][a-z.]+[.]np3$" ${apart})
add_suite(cxx.mixed cxx "^cxx[.](default[.]np5|endings)$" ${mixed})
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  add_suite(python python "^python[.]" ${apart})
endif()
