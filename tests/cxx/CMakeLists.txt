# <pgas/pgas.hpp>. Optimizing its many templates would double the time to compile.
add_compile_options(-O0)

function(add_calling_library name kind)
  add_library(${name} ${kind} $<TARGET_OBJECTS:cxx_library_code>)
  target_link_libraries(${name} PRIVATE pgas::pgas)
endfunction()

add_library(cxx_library_code OBJECT library.cpp)
target_link_libraries(cxx_library_code PRIVATE pgas::pgas)
set_target_properties(cxx_library_code PROPERTIES CXX_VISIBILITY_PRESET hidden)
add_calling_library(cxx_library SHARED)
add_calling_library(cxx_first_plugin MODULE)
add_calling_library(cxx_second_plugin MODULE)

# ---- What must hold on every transport ----

add_library(cxx_with_job OBJECT with_job.cpp)
target_link_libraries(cxx_with_job PUBLIC pgas_test_support)

add_executable(test_cxx calls_test.cpp collectives_test.cpp futures_test.cpp memory_test.cpp)
target_link_libraries(test_cxx PRIVATE cxx_with_job pgas_test_support cxx_library ${CMAKE_DL_LIBS})
target_precompile_headers(test_cxx REUSE_FROM gtest_header_unoptimized)
target_compile_definitions(test_cxx PRIVATE FIRST_PLUGIN="$<TARGET_FILE:cxx_first_plugin>"
                                            SECOND_PLUGIN="$<TARGET_FILE:cxx_second_plugin>")
set_target_properties(test_cxx PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(test_cxx cxx_first_plugin cxx_second_plugin)

set(tiny PGAS_AM_MAILBOX_SIZE=4k PGAS_AM_EAGER_LIMIT=56 PGAS_AM_BACKLOG=2k)
pgas_add_job_test(NAME cxx.default PES 1 2 3 5 COMMAND test_cxx)
pgas_add_job_test(NAME cxx.tiny.single PES 3 COMMAND test_cxx --gtest_filter=-Threads.*
                  ENVIRONMENT TEST_SINGLE_THREADED=1 ${tiny})

# Only a single thread's updates of an array wait in batches.
add_executable(test_cxx_containers array_test.cpp map_test.cpp)
target_link_libraries(test_cxx_containers PRIVATE cxx_with_job pgas_test_support)
target_precompile_headers(test_cxx_containers REUSE_FROM gtest_header_unoptimized)
pgas_add_job_test(NAME cxx.containers PES 1 2 3 4 5 6 7 COMMAND test_cxx_containers
                  ENVIRONMENT TEST_SINGLE_THREADED=1)
pgas_add_job_test(NAME cxx.containers.threads PES 1 2 3 7 COMMAND test_cxx_containers)
pgas_add_job_test(NAME cxx.containers.tiny PES 3 COMMAND test_cxx_containers
                  ENVIRONMENT TEST_SINGLE_THREADED=1 ${tiny})

add_executable(test_cxx_flood flood_test.cpp)
target_link_libraries(test_cxx_flood PRIVATE cxx_with_job pgas_test_support)
target_compile_options(test_cxx_flood PRIVATE -O2)
pgas_add_job_test(NAME cxx.flood PES 2 COMMAND test_cxx_flood
                  ENVIRONMENT TEST_SINGLE_THREADED=1 PGAS_AM_BACKLOG=1m)

add_executable(test_cxx_lines lines_test.cpp)
target_link_libraries(test_cxx_lines PRIVATE cxx_with_job pgas_test_support)
target_precompile_headers(test_cxx_lines REUSE_FROM gtest_header_unoptimized)
pgas_add_job_test(NAME cxx.lines PES 1 2 3 7 COMMAND test_cxx_lines)

# Runs the samples of docs/PAGE.md.
function(add_guide name page samples)
  pgas_extract_samples(${page}.md cpp "${CMAKE_CURRENT_BINARY_DIR}/${samples}")
  add_executable(cxx_${name} ${name}.cpp)
  target_link_libraries(cxx_${name} PRIVATE pgas::pgas)
  target_include_directories(cxx_${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  string(REPLACE _ . test ${name})
  pgas_add_job_test(NAME cxx.${test} PES 3 COMMAND cxx_${name})
endfunction()
add_guide(guide cxx samples.inc)
add_guide(containers_guide containers containers_samples.inc)

# ---- Errors, when running and when compiling ----

add_library(cxx_endings_code OBJECT endings.cpp)
target_link_libraries(cxx_endings_code PUBLIC pgas::pgas ${CMAKE_DL_LIBS})
target_compile_definitions(cxx_endings_code PRIVATE PLUGIN="$<TARGET_FILE:cxx_first_plugin>")
foreach(program cxx_endings cxx_endings_without_rdynamic)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE cxx_endings_code)
  add_dependencies(${program} cxx_first_plugin)
endforeach()
set_target_properties(cxx_endings PROPERTIES ENABLE_EXPORTS ON)

function(add_script_test name script)
  pgas_add_test(NAME cxx.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
endfunction()

add_script_test(endings endings.sh $<TARGET_FILE:oshrun> $<TARGET_FILE:cxx_endings>
                $<TARGET_FILE:cxx_endings_without_rdynamic>)
add_executable(cxx_lines_endings lines_endings.cpp)
target_link_libraries(cxx_lines_endings PRIVATE pgas::pgas)
add_script_test(lines.endings lines_endings.sh $<TARGET_FILE:oshrun> $<TARGET_FILE:cxx_lines_endings>)
add_script_test(refused refused.sh "${CMAKE_CXX_COMPILER}" "${PROJECT_SOURCE_DIR}/include")

# The manual promises a second compiler, and templates fail only where they are used.
find_program(PGAS_CLANGXX NAMES clang++-14 clang++)
if(PGAS_CLANGXX)
  pgas_add_test(NAME cxx.clang
                COMMAND "${PGAS_CLANGXX}" -std=c++20 -fsyntax-only -Wall -Wextra -Werror
                        "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/tests"
                        "${CMAKE_CURRENT_SOURCE_DIR}/array_test.cpp" "${CMAKE_CURRENT_SOURCE_DIR}/map_test.cpp"
                        "${CMAKE_CURRENT_SOURCE_DIR}/npy_numpy.cpp" "${PROJECT_SOURCE_DIR}/examples/pagerank.cpp")
endif()

# ---- Arrays in .npy files ----

add_executable(test_cxx_npy npy_test.cpp)
target_link_libraries(test_cxx_npy PRIVATE cxx_with_job pgas_test_support)
target_precompile_headers(test_cxx_npy REUSE_FROM gtest_header_unoptimized)
target_link_options(test_cxx_npy PRIVATE LINKER:--wrap=pread,--wrap=fsync)
pgas_add_job_test(NAME cxx.npy PES 1 2 3 7 COMMAND test_cxx_npy ENVIRONMENT TEST_SINGLE_THREADED=1)

pgas_find_python(python numpy)
add_executable(cxx_npy_numpy npy_numpy.cpp)
target_link_libraries(cxx_npy_numpy PRIVATE pgas::pgas)
pgas_add_test(NAME cxx.npy.numpy COMMAND ${python} "${CMAKE_CURRENT_SOURCE_DIR}/npy_numpy.py"
                                         $<TARGET_FILE:oshrun> $<TARGET_FILE:cxx_npy_numpy>)
