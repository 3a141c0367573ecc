# The UCX transport, over TCP on loopback.
set(backend ucx)
set(wrapper env UCX_TLS=tcp UCX_NET_DEVICES=lo)
set(properties TIMEOUT 600)
include(../network/backend.cmake)

add_errors_test()
add_faults_test(15 100 15)
add_network_test(network ENVIRONMENT ${mixed} COMMAND ${run_network_test})

add_executable(test_ucx_quiet quiet_test.cpp)
target_link_libraries(test_ucx_quiet PRIVATE pgas_test_support)
target_precompile_headers(test_ucx_quiet REUSE_FROM gtest_header)
add_network_test(quiet ENVIRONMENT ${apart}
                 COMMAND $<TARGET_FILE:oshrun> -n 2 --timeout ${PGAS_TEST_TIMEOUT}
                         $<TARGET_FILE:test_ucx_quiet>)

# Over TCP it is UCX's software that stands in for the adapter.
set(nic ${mixed} PGAS_ATOMICS=nic)
add_network_test(nic ENVIRONMENT ${nic}
                 COMMAND ${run_network_test} --gtest_filter=Atomics.*:Transfers.AreNotOvertaken*)
add_variant(nic "^(shmem[.](atomic|signal)[a-z_]*[.]np3|(extensions[.]default|cxx[.]containers([.]threads)?)[.]np3|torture[.]tiny)" ${nic})
add_executable(test_ucx_atomics atomics_test.cpp)
target_link_libraries(test_ucx_atomics PRIVATE pgas_test_support ${CMAKE_DL_LIBS})
target_precompile_headers(test_ucx_atomics REUSE_FROM gtest_header)
target_link_options(test_ucx_atomics PRIVATE LINKER:--export-dynamic)
add_network_test(nic.executor ENVIRONMENT ${nic}
                 COMMAND $<TARGET_FILE:oshrun> -n 3 --timeout ${PGAS_TEST_TIMEOUT}
                         $<TARGET_FILE:test_ucx_atomics>)

add_race_variant()
add_variant(apart "^shmem[.][a-z_]+[.]np[23]$" ${apart})
add_variant(mixed "^shmem[.][a-z_]+[.](np5|unmapped[.]np3)$" ${mixed})
add_variant(workers "^(shmem[.](context|thread)[.]np3|torture[.]default[.]np5)$" ${apart} PGAS_WORKERS=3)
add_variant(apart "^messages[.](default|tiny)([.]single)?[.]np[23]$" ${apart})
add_variant(mixed "^messages[.](default|tiny)([.]single)?[.]np5$" ${mixed})
add_variant(apart "^messages[.](${scenarios}|huge_payload)[.]np" ${apart})
add_variant(apart "^extensions[.][a-z.]+[.]np3$" ${apart})
add_variant(mixed "^extensions[.]default[.]np5$" ${mixed})
add_variant(mixed "^torture[.]" ${mixed})
# With so few connections, a PE reaches only its gateways directly.
add_variant(relayed "^(torture[.]default|messages[.]default|cxx[.]containers|shmem[.](rma|signal|ordering))[.]np5$"
            ${mixed} PGAS_MAX_CONNECTIONS=1)
add_variant(apart "^cxx[.]([a-z.]+[.]np3|(containers|flood)[.]np2)$" ${apart})
add_variant(mixed "^cxx[.](default[.]np5|containers([.]threads)?[.]np7|endings)$" ${mixed})
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  add_variant(apart "^python[.]" ${apart})
endif()
if(has_fortran)
  add_variant(apart "^fortran[.][0-9]+[.](features[.]np[23]|endings|reports|openshmem)" ${apart})
  add_variant(mixed "^fortran[.][0-9]+[.](features[.]np5|halo[.]np6|farm[.]np7)" ${mixed})
endif()
