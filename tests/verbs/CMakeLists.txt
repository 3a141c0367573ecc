# The verbs transport, on a real device if there is one, and else on Soft-RoCE in an emulated guest.
# Booting that takes a while, so each test here is a whole suite.

add_library(strict_adapter MODULE strict_adapter.cpp)
target_link_libraries(strict_adapter PRIVATE pgas_core ibverbs rdmacm ${CMAKE_DL_LIBS})
# It finds the functions that it replaces in these, which nothing else has loaded yet.
target_link_options(strict_adapter PRIVATE LINKER:--no-as-needed)

add_library(firewall MODULE firewall.c)

add_executable(stranger stranger.c)
target_link_libraries(stranger PRIVATE ibverbs rdmacm)

set(backend verbs)
set(wrapper "${PROJECT_SOURCE_DIR}/scripts/with-rdma" 1200 env TEST_SLOW_NETWORK=1)
set(time_limit 1600)  # The guest's first boot fetches a kernel.
include(../network/suites.cmake)

set(strict LD_PRELOAD=$<TARGET_FILE:strict_adapter> PGAS_VERBS_RECEIVES=16)

add_errors_test($<TARGET_FILE:stranger> $<TARGET_FILE:firewall> $<TARGET_EXISTS:pgas_ucx>)
add_faults_test(4 5 1)
# For longer than a silent host is waited for.
add_network_test(stopped ENVIRONMENT ${mixed}
                 COMMAND $<TARGET_FILE:oshrun> -n 3 --timeout ${PGAS_TEST_TIMEOUT}
                         $<TARGET_FILE:hardship> first_call_to_stopped_pe 30)

add_network_test(network.strict ENVIRONMENT ${mixed} ${strict} COMMAND ${run_network_test})
add_network_test(fetch.strict ENVIRONMENT ${mixed} ${strict} TEST_ONLY_FETCHES_ZEROS=1
                 COMMAND ${run_network_test} --gtest_filter=Fetch.*)
foreach(mode nic cpu)
  add_network_test(atomics.${mode} ENVIRONMENT ${mixed} PGAS_ATOMICS=${mode}
                   COMMAND ${run_network_test} --gtest_filter=Atomics.*)
endforeach()

add_suite(shmem.apart.strict shmem "^shmem[.][a-z_]+[.]np2$" ${apart} ${strict})
add_suite(shmem.mixed shmem "^shmem[.][a-z_]+[.]np5$" ${mixed})
add_suite(messages.apart.strict messages "^messages[.](default|tiny[.]single)[.]np2$" ${apart} ${strict})
add_suite(messages.mixed messages "^messages[.]default[.]np5$" ${mixed})
add_suite(messages.scenarios messages "^messages[.](${scenarios})[.]np" ${apart})
add_suite(extensions.mixed.strict extensions "^extensions[.]default[.]np3$" ${mixed} ${strict})
add_suite(torture.strict torture "^torture[.](tiny|interrupted)" ${mixed} ${strict})
add_suite(cxx.mixed cxx "^cxx[.]default[.]np3$" ${mixed})

# UCX's own RDMA. Without the last setting it drops Soft-RoCE's datagrams.
if(TARGET pgas_ucx)
  add_network_test(under_ucx COMMAND ${run_network_test}
                   ENVIRONMENT ${mixed} PGAS_TRANSPORT=ucx UCX_TLS=rc_verbs,ud_verbs
                               UCX_UD_VERBS_ETH_DGID_CHECK=n)
endif()
