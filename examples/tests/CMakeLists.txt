# The examples check their own answers.
set_directory_properties(PROPERTIES LABELS examples)
set(pes 1 2 3 8)
pgas_add_job_test(NAME examples.hello PES ${pes} COMMAND hello)
pgas_add_job_test(NAME examples.heat PES ${pes} COMMAND heat 101 301)
pgas_add_job_test(NAME examples.heat_with_one_row_each PES 8 COMMAND heat 8 20)
pgas_add_job_test(NAME examples.gups PES ${pes} COMMAND gups 14)
pgas_add_job_test(NAME examples.sort PES ${pes} COMMAND sort "${CMAKE_CURRENT_SOURCE_DIR}/../numbers.txt")
pgas_add_job_test(NAME examples.wordcount PES ${pes} COMMAND wordcount "${PROJECT_SOURCE_DIR}/LICENSE")
pgas_add_job_test(NAME examples.primes PES ${pes} COMMAND primes 1000003)
pgas_add_job_test(NAME examples.kmers PES ${pes} COMMAND kmers "${CMAKE_CURRENT_SOURCE_DIR}/../genome.fa")
pgas_add_job_test(NAME examples.bfs PES ${pes} COMMAND bfs "${CMAKE_CURRENT_SOURCE_DIR}/../edges.txt")

foreach(count IN LISTS pes)
  add_test(NAME examples.input.np${count}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/input.sh"
                   $<TARGET_FILE:oshrun> ${count} $<TARGET_FILE_DIR:sort>)
  set_tests_properties(examples.input.np${count} PROPERTIES TIMEOUT 120
                       PROCESSORS ${pgas_busy_slots})
endforeach()
