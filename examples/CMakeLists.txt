set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(hello hello.c)
target_link_libraries(hello PRIVATE pgas::pgas)

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE pgas::pgas m)

add_executable(gups gups.c)
target_link_libraries(gups PRIVATE pgas::pgas)

add_executable(sort sort.cpp)
target_link_libraries(sort PRIVATE pgas::pgas)

add_executable(wordcount wordcount.cpp)
target_link_libraries(wordcount PRIVATE pgas::pgas)

add_executable(primes primes.c)
target_link_libraries(primes PRIVATE pgas::pgas)

add_executable(kmers kmers.cpp)
target_link_libraries(kmers PRIVATE pgas::pgas)

add_executable(bfs bfs.cpp)
target_link_libraries(bfs PRIVATE pgas::pgas)

add_executable(pagerank pagerank.cpp)
target_link_libraries(pagerank PRIVATE pgas::pgas)

add_executable(wordfreq wordfreq.cpp)
target_link_libraries(wordfreq PRIVATE pgas::pgas)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  add_subdirectory(tests)
endif()
