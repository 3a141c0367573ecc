# scripts/bench compiles these again with each library's oshcc, so that all get the same flags.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

foreach(program yardstick startup messages message_scaling network threads warm_up)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE pgas::pgas pthread)
endforeach()

add_executable(cxx cxx.cpp)
target_link_libraries(cxx PRIVATE pgas::pgas)

if(TARGET pgas_verbs)
  add_executable(bare_connections bare_connections.c)
  target_link_libraries(bare_connections PRIVATE rdmacm ibverbs)
  add_executable(instructions instructions.c)
  target_compile_definitions(instructions PRIVATE _GNU_SOURCE)
  target_link_libraries(instructions PRIVATE pgas::pgas ${CMAKE_DL_LIBS})
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  pgas_add_job_test(NAME bench.startup PES 2 COMMAND startup)
  pgas_add_job_test(NAME bench.cxx PES 2 COMMAND cxx ptr_store rpc_round_trip per_pe_post)
  pgas_add_job_test(NAME bench.messages PES 2 COMMAND messages am_round_trip rendezvous_1m)
  pgas_add_job_test(NAME bench.message_scaling PES 3 COMMAND message_scaling flood 1000)
  pgas_add_job_test(NAME bench.warm_up PES 3 COMMAND warm_up)
  pgas_add_job_test(NAME bench.yardstick PES 2 COMMAND yardstick p_static reduce_8)
endif()
