# Only a program that is itself sanitized can load a sanitized library.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  return()
endif()

pgas_find_python(python numpy)

pgas_add_job_test(NAME python.ring PES 1 3
                  COMMAND ${python} "${PROJECT_SOURCE_DIR}/examples/ring.py" $<TARGET_FILE:pgas>)

pgas_extract_samples(python.md python "${CMAKE_CURRENT_BINARY_DIR}/sample.py")
pgas_add_job_test(NAME python.page PES 4 COMMAND ${python} "${CMAKE_CURRENT_BINARY_DIR}/sample.py"
                  ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:pgas>
                  PROPERTIES PASS_REGULAR_EXPRESSION "^\\[0 1 2 3\\]\n$")
