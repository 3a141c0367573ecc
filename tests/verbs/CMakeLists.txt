# The verbs transport, on a real device if there is one, and else on Soft-RoCE in an emulated guest.

add_library(strict_adapter MODULE
            strict/connections.cpp strict/devices.cpp strict/queues.cpp strict/shim.cpp)
target_link_libraries(strict_adapter PRIVATE pgas_core ibverbs rdmacm ${CMAKE_DL_LIBS})
# It finds the functions that it replaces in these, which nothing else has loaded yet.
target_link_options(strict_adapter PRIVATE LINKER:--no-as-needed)

add_library(firewall MODULE firewall.c)

add_library(one_last_wqe MODULE one_last_wqe.c)
target_compile_definitions(one_last_wqe PRIVATE _GNU_SOURCE)
target_link_libraries(one_last_wqe PRIVATE ibverbs ${CMAKE_DL_LIBS})

add_executable(stranger stranger.c)
target_link_libraries(stranger PRIVATE ibverbs rdmacm)

add_executable(test_adapter adapter_test.cpp)
target_link_libraries(test_adapter PRIVATE pgas_test_support ${CMAKE_DL_LIBS})
target_precompile_headers(test_adapter REUSE_FROM gtest_header)

# The driver's logic that needs no device.
add_executable(verbs_unit_tests call_schedule_test.cpp fabric_test.cpp
               ${PROJECT_SOURCE_DIR}/src/net/verbs/call_schedule.cpp
               ${PROJECT_SOURCE_DIR}/src/net/verbs/fabric.cpp)
target_link_libraries(verbs_unit_tests PRIVATE pgas_core GTest::gmock_main)
pgas_add_test(NAME verbs.unit COMMAND verbs_unit_tests)

set(backend verbs)
include(../network/backend.cmake)

set(strict LD_PRELOAD=$<TARGET_FILE:strict_adapter> PGAS_VERBS_RECEIVES=16)
set(reordering ${strict} TEST_ADAPTER=reorder)

# The emulator translates code once for each address that it has, so a job takes a third less time
# with no address randomization.
set(fixed_addresses setarch -R)

# These change the devices, and so each boots a guest of its own.
set(wrapper "${PROJECT_SOURCE_DIR}/scripts/with-rdma" 1200 env TEST_SLOW_NETWORK=1 ${fixed_addresses})
set(properties TIMEOUT 1600 DEPENDS verbs.start_guest)
add_errors_test($<TARGET_FILE:stranger> $<TARGET_FILE:firewall> $<TARGET_EXISTS:pgas_ucx>
                $<TARGET_FILE:one_last_wqe>)
add_network_test(setups COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/setups.sh" $<TARGET_FILE:oshrun>
                 $<TARGET_FILE:mishaps> $<TARGET_FILE:strict_adapter> $<TARGET_EXISTS:pgas_ucx>
                 $<TARGET_FILE:test_adapter>)

# The guest's tests take longest, so their cost has CTest prefer them once enough slots are free.
# The first boot on a machine fetches a kernel.
set(guest "${CMAKE_CURRENT_SOURCE_DIR}/guest")
set(requests "${CMAKE_CURRENT_BINARY_DIR}/requests")
pgas_add_test(NAME verbs.start_guest COMMAND "${guest}" start "${requests}"
              PROPERTIES FIXTURES_SETUP guest TIMEOUT 600 COST 2000)
pgas_add_test(NAME verbs.stop_guest COMMAND "${guest}" stop "${requests}"
              PROPERTIES FIXTURES_CLEANUP guest)
set(wrapper "${guest}" run "${requests}")
set(properties FIXTURES_REQUIRED guest TIMEOUT 660 COST 1000)

# For longer than a silent host is waited for.
add_network_test(stopped ENVIRONMENT ${mixed}
                 COMMAND $<TARGET_FILE:oshrun> -n 3 --timeout ${PGAS_TEST_TIMEOUT}
                         $<TARGET_FILE:hardship> first_call_to_stopped_pe 30)

# The others keep the guest's two CPUs busy, and take four times as long if they must share them. So
# on two cores they leave no room for a busy job.
math(EXPR slots "${pgas_busy_slots} + 1")
list(APPEND properties RESOURCE_LOCK guest PROCESSORS ${slots})

# These have unequal addresses on their PEs, as real jobs do.
add_network_test(network.strict ENVIRONMENT ${mixed} ${strict} COMMAND ${run_network_test})
add_variant(apart.strict "^shmem[.][a-z_]+[.]np2$" ${apart} ${strict})
add_variant(apart.strict "^messages[.]default[.]np2$" ${apart} ${strict})
add_variant(mixed.strict "^extensions[.]default[.]np3$" ${mixed} ${strict})
add_variant(mixed "^cxx[.](default|containers[.]threads)[.]np3$" ${mixed})
add_race_variant(${strict})

list(APPEND wrapper ${fixed_addresses})
add_faults_test(4 5 1)

function(add_adapter_test name pes filter)
  add_network_test(adapter.${name} ENVIRONMENT ${strict} ${ARGN}
                   COMMAND $<TARGET_FILE:oshrun> -n ${pes} --timeout ${PGAS_TEST_TIMEOUT}
                           $<TARGET_FILE:test_adapter> --gtest_filter=${filter})
endfunction()
add_adapter_test(ordered 2 Order.*:Pinning.*:HugePages.*:Registrations.* ${apart}
                 PGAS_VERBS_ORDERED_WRITES=yes PGAS_AM_EAGER_LIMIT=1904)
add_adapter_test(reordering 2 Order.* ${apart} TEST_ADAPTER=reorder TEST_UNORDERED=1)
add_adapter_test(relaxed 2 Order.* ${apart} PGAS_VERBS_RELAXED_ORDERING=yes TEST_UNORDERED=1)
add_adapter_test(old_kernel 2 Fork.* ${apart} TEST_ADAPTER=old_kernel)
add_adapter_test(dense 9 Knocks.*:DenseJob.*:Paths.* PGAS_PES_PER_NODE=3
                 PGAS_VERBS_CONNECT_TIMEOUT=6 TEST_ADAPTER=max_qp=48,infiniband)

add_network_test(network.reordering ENVIRONMENT ${mixed} ${reordering} COMMAND ${run_network_test})
add_variant(apart.reordering "^(shmem[.](ordering|signal)|messages[.]default)[.]np2$" ${apart}
            ${reordering})
add_variant(mixed.reordering "^torture[.]tiny" ${mixed} ${reordering})
add_variant(no_inline "^(shmem[.]signal|messages[.]tiny[.]single)[.]np2$" ${apart} ${strict}
            TEST_ADAPTER=inline=0)
add_network_test(fetch.strict ENVIRONMENT ${mixed} ${strict} PGAS_ATOMICS=nic
                 TEST_ONLY_FETCHES_ZEROS=1 COMMAND ${run_network_test} --gtest_filter=Fetch.*)
set(nic ${mixed} ${strict} PGAS_ATOMICS=nic)
add_network_test(nic.strict ENVIRONMENT ${nic}
                 COMMAND ${run_network_test} --gtest_filter=Atomics.*:Transfers.AreNotOvertaken*)
add_variant(nic.strict "^((shmem[.](atomic|signal)[a-z_]*|cxx[.]containers)[.]np3|torture[.]tiny)" ${nic})
add_variant(apart.strict "^messages[.]tiny[.]single[.]np2$" ${apart} ${strict})
add_variant(apart "^messages[.](${scenarios})[.]np" ${apart})
add_variant(mixed.strict "^torture[.](tiny|interrupted)" ${mixed} ${strict})
add_variant(mixed "^shmem[.][a-z_]+[.]np5$" ${mixed})
add_variant(workers "^shmem[.]context[.]np3$" ${mixed} PGAS_WORKERS=2)
add_variant(mixed "^messages[.]default[.]np5$" ${mixed})
if(has_fortran)
  add_variant(mixed.strict "^fortran[.][0-9]+[.]features[.]np3$" ${mixed} ${strict})
  add_variant(apart.reordering "^fortran[.]1[2-4][.]features[.]np2$" ${apart} ${reordering})
  add_variant(mixed "^fortran[.]1[2-4][.]endings$" ${mixed})
endif()

# UCX's own RDMA. Without UCX_UD_VERBS_ETH_DGID_CHECK=n it drops Soft-RoCE's datagrams.
if(TARGET pgas_ucx)
  set(ucx_with_rdma PGAS_TRANSPORT=ucx UCX_TLS=rc_verbs,ud_verbs UCX_UD_VERBS_ETH_DGID_CHECK=n
                    LD_PRELOAD=$<TARGET_FILE:one_last_wqe>)
  add_network_test(under_ucx ENVIRONMENT ${mixed} ${ucx_with_rdma} COMMAND ${run_network_test})
  add_variant(under_ucx "^shmem[.][a-z_]+[.]np2$" ${apart} ${ucx_with_rdma})
endif()
