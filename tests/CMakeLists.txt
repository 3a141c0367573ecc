find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

# Tests spend their time in the library, so optimizing them further only slows the build.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)

include(support/registration.cmake)
include(support/samples.cmake)

function(add_suites)
  foreach(directory IN LISTS ARGN)
    add_subdirectory(${directory})
    set_property(DIRECTORY ${directory} PROPERTY LABELS ${directory})
  endforeach()
endfunction()

add_subdirectory(support)

# A sanitized library would need gfortran to link the sanitizer of the compiler that built it.
find_program(PGAS_GFORTRAN gfortran)
if(PGAS_GFORTRAN AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  set(has_fortran TRUE)
endif()

# These start programs from scripts, which know of no emulator. The first ones declare variants, and
# so must come before the suites that they repeat.
if(NOT CMAKE_CROSSCOMPILING)
  add_suites(debug network)
  if(TARGET pgas_ofi)
    add_suites(ofi)
  endif()
  if(TARGET pgas_ucx)
    add_suites(ucx)
  endif()
  if(TARGET pgas_verbs)
    add_suites(verbs)
  endif()
  add_suites(race packaging unit fuzz jobs faults cluster python manual)
  if(has_fortran)
    add_suites(fortran)
  endif()
endif()
add_suites(interface shmem messages extensions cxx torture)
