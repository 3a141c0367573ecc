# The libfabric transport, over the tcp provider on loopback.

# It is preloaded into oshrun too, and so must not load libfabric.
add_library(strict_fabric MODULE strict/domain.cpp strict/endpoint.cpp strict/profile.cpp)
target_include_directories(strict_fabric PRIVATE ${ofi_INCLUDE_DIRS})
target_link_libraries(strict_fabric PRIVATE pgas_core)

set(backend ofi)
set(wrapper env FI_PROVIDER=tcp FI_TCP_IFACE=lo)
set(properties TIMEOUT 600)
include(../network/backend.cmake)

add_errors_test($<TARGET_FILE:strict_fabric> $<TARGET_EXISTS:pgas_ucx>)
add_faults_test(8 30 15)
if(TARGET pgas_pmix)
  add_network_test(hosts COMMAND "${PROJECT_SOURCE_DIR}/scripts/with-cluster"
                                 "${CMAKE_CURRENT_SOURCE_DIR}/hosts.sh" $<TARGET_FILE:oshrun>
                                 $<TARGET_FILE:mishaps>)
  set_tests_properties(ofi.hosts PROPERTIES SKIP_RETURN_CODE 77)
endif()
add_network_test(network ENVIRONMENT ${mixed} COMMAND ${run_network_test})

add_race_variant()
add_variant(apart "^shmem[.][a-z_]+[.]np2$" ${apart})
add_variant(mixed "^shmem[.][a-z_]+[.]np5$" ${mixed})
add_variant(workers "^(shmem[.](context|thread)[.]np3|torture[.]default[.]np5)$" ${apart} PGAS_WORKERS=3)
add_variant(apart "^messages[.](default|tiny[.]single)[.]np2$" ${apart})
add_variant(mixed "^messages[.]tiny[.]np5$" ${mixed})
add_variant(apart "^messages[.](${scenarios}|huge_payload)[.]np" ${apart})
add_variant(apart "^extensions[.][a-z.]+[.]np3$" ${apart})
add_variant(mixed "^torture[.]" ${mixed})
add_variant(mixed "^cxx[.](default[.]np5|containers[.]np5|containers[.]threads[.]np3)$" ${mixed})
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  add_variant(apart "^python[.]" ${apart})
endif()

set(strict LD_PRELOAD=$<TARGET_FILE:strict_fabric>)
foreach(profile cxi efa)
  set(as ${strict} STRICT_FABRIC=${profile})
  add_network_test(${profile}.network ENVIRONMENT ${mixed} ${as} COMMAND ${run_network_test})
  add_variant(${profile} "^(shmem[.][a-z_]+|extensions[.]default|cxx[.](default|containers))[.]np3$" ${mixed} ${as})
  add_variant(${profile} "^messages[.](default[.]np3|(${scenarios})[.]np)" ${apart} ${as})
  add_variant(${profile} "^torture[.](tiny|interrupted)" ${mixed} ${as})
  add_variant(${profile}.workers "^shmem[.]context[.]np3$" ${apart} ${as} PGAS_WORKERS=2)
endforeach()

set(nic ${mixed} ${strict} STRICT_FABRIC=cxi PGAS_ATOMICS=nic)
add_network_test(cxi.nic ENVIRONMENT ${nic}
                 COMMAND ${run_network_test} --gtest_filter=Atomics.*:Transfers.AreNotOvertaken*)
add_variant(cxi.nic "^((shmem[.](atomic|signal)[a-z_]*|cxx[.]containers)[.]np3|torture[.]tiny)" ${nic})

foreach(quirk silent_descriptor no_delivery_complete stranger)
  add_network_test(cxi.${quirk} ENVIRONMENT ${mixed} ${strict} STRICT_FABRIC=cxi STRICT_FABRIC_QUIRK=${quirk}
                   COMMAND ${run_network_test} --gtest_filter=Atomics.From*:Rendezvous.*:Flood.*)
endforeach()

set(as ${strict} STRICT_FABRIC=opx)
add_network_test(opx.network ENVIRONMENT ${mixed} ${as} COMMAND ${run_network_test})
add_variant(opx "^torture[.]tiny" ${mixed} ${as})
