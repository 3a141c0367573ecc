# Coarray Fortran, with each gfortran at hand. CMake knows only one compiler for a language, so
# these programs are built by oshfort.
set(PGAS_MORE_GFORTRANS "" CACHE STRING "Other versions of gfortran to test with")

set(oshfort "${PROJECT_BINARY_DIR}/bin/oshfort")
set(examples "${PROJECT_SOURCE_DIR}/examples")

# add_program(NAME SOURCE... [FLAGS flag...] [DEPENDS file...]): builds `${version}/NAME` with
# `${gfortran}`, from modules that are in the order of their use.
function(add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FLAGS;DEPENDS")
  set(sources "")
  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH source)
    list(APPEND sources "${source}")
  endforeach()
  set(program "${CMAKE_CURRENT_BINARY_DIR}/${version}/${name}")
  file(MAKE_DIRECTORY "${program}.modules")
  add_custom_command(OUTPUT "${program}"
    COMMAND env "SHMEM_FC=${gfortran}" "${oshfort}" -g -O1 $<$<BOOL:${PGAS_WERROR}>:-Werror>
            -J "${program}.modules" ${sources} ${arg_FLAGS} -o "${program}"
    DEPENDS ${sources} ${arg_DEPENDS} "${oshfort}" pgas pgas_caf${dialect}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(fortran_${version}_${name} ALL DEPENDS "${program}")
  set(${name} "${program}" PARENT_SCOPE)
endfunction()

macro(dialect_of version)
  set(dialect ${version})
  if(dialect LESS 15)
    set(dialect 12)
  endif()
endmacro()

set(versions "")
foreach(gfortran IN LISTS PGAS_GFORTRAN PGAS_MORE_GFORTRANS)
  execute_process(COMMAND "${gfortran}" -dumpversion OUTPUT_VARIABLE version COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[0-9]+" version "${version}")
  if(version IN_LIST versions)
    continue()
  endif()
  list(APPEND versions ${version})
  dialect_of(${version})
  set(suite fortran.${version})

  add_program(features checks.F90 accesses.F90 collectives.F90 components.F90 sections.F90
              synchronization.F90 teams.F90 features.F90 FLAGS -fopenmp DEPENDS random_sections.inc)
  pgas_add_job_test(NAME ${suite}.features PES 1 2 3 5 COMMAND "${features}")
  pgas_add_job_test(NAME ${suite}.checked PES 3 COMMAND "${features}" ENVIRONMENT PGAS_CHECK=yes)
  pgas_add_job_test(NAME ${suite}.shuffled PES 3 COMMAND "${features}" ENVIRONMENT PGAS_SHUFFLE=1)

  add_program(endings checks.F90 endings.F90)
  add_program(mistakes checks.F90 mistakes.F90)
  pgas_add_test(NAME ${suite}.endings
                COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/endings.sh" $<TARGET_FILE:oshrun> "${endings}")
  pgas_add_test(NAME ${suite}.reports
                COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/reports.sh" $<TARGET_FILE:oshrun> "${mistakes}")

  add_program(mixed checks.F90 mixed.F90)
  pgas_add_job_test(NAME ${suite}.openshmem PES 3 COMMAND "${mixed}")

  add_program(halo "${examples}/halo.f90" FLAGS -std=f2018 -Wall)
  add_program(farm "${examples}/farm.f90" FLAGS -std=f2018)
  pgas_add_job_test(NAME ${suite}.halo PES 1 2 6 COMMAND "${halo}" 61 40)
  pgas_add_job_test(NAME ${suite}.farm PES 2 7 COMMAND "${farm}" 20000
                    PROPERTIES PASS_REGULAR_EXPRESSION "^Up to 20000 there are 2262 primes.* 278 steps[.]\n$")
  add_program(coarrays "${PROJECT_SOURCE_DIR}/bench/coarrays.F90" FLAGS -DWITH_OPENSHMEM)
  pgas_add_job_test(NAME ${suite}.bench PES 2 COMMAND "${coarrays}" get put_1m)

  pgas_add_test(NAME ${suite}.dialect
                COMMAND nice -n 19 "${CMAKE_CURRENT_SOURCE_DIR}/dialects.sh" "${gfortran}" ${dialect}
                ENVIRONMENT "SOURCE_DIR=${PROJECT_SOURCE_DIR}" "BUILD_DIR=${PROJECT_BINARY_DIR}"
                            "LIBDIR=${CMAKE_INSTALL_LIBDIR}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}")
  pgas_add_test(NAME ${suite}.tutorial
                COMMAND "${examples}/tests/walkthrough.sh" $<TARGET_FILE_DIR:oshrun>
                        "${PROJECT_SOURCE_DIR}/docs/fortran.md"
                ENVIRONMENT "SHMEM_FC=${gfortran}" PROPERTIES PROCESSORS ${pgas_busy_slots})
endforeach()

# With MPI, on two hosts. Open MPI's wrapper runs the system's gfortran.
find_program(PGAS_MPIFORT NAMES mpifort.openmpi mpifort)
if(PGAS_MPIFORT AND TARGET test_cluster)
  set(gfortran "${PGAS_MPIFORT}")
  list(GET versions 0 version)
  dialect_of(${version})
  add_program(with_mpi checks.F90 mixed.F90 FLAGS -DWITH_MPI)
  if(NOT PGAS_REQUIRE_CLUSTER)
    set(may_skip SKIP_RETURN_CODE 77)
  endif()
  pgas_add_test(NAME fortran.${version}.mpi
                COMMAND "${PROJECT_SOURCE_DIR}/scripts/with-cluster" $<TARGET_FILE:oshrun> -n 3
                        --host node1:2,node2 --timeout ${PGAS_TEST_TIMEOUT} "${with_mpi}"
                PROPERTIES PROCESSORS ${pgas_busy_slots} ${may_skip})
endif()
