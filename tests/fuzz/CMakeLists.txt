# The parsers of what comes from outside. scripts/fuzz links these with libFuzzer; any other build
# only compiles them.
option(PGAS_FUZZ "Link the fuzz targets with Clang's libFuzzer" OFF)

function(add_fuzz_target name)
  if(PGAS_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp ${ARGN})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
  endif()
  target_include_directories(fuzz_${name} PRIVATE "${PROJECT_SOURCE_DIR}/tools")
  target_link_libraries(fuzz_${name} PRIVATE pgas_shm)
endfunction()

add_fuzz_target(settings)
set(oshrun ../../tools/oshrun)
add_fuzz_target(hosts ${oshrun}/cli/hosts.cpp ${oshrun}/cli/layout.cpp ${oshrun}/local/spawn.cpp)
add_fuzz_target(requests)
