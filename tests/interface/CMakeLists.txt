# What programs built against a release rely on, and how the sources may depend on each other.

add_library(frozen_interface OBJECT frozen.c)
target_link_libraries(frozen_interface PRIVATE pgas::pgas)

add_test(NAME interface.symbols
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh" "${CMAKE_NM}" $<TARGET_FILE:pgas>)
add_test(NAME interface.layers
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/layers.sh" "${PROJECT_SOURCE_DIR}")
set_tests_properties(interface.symbols interface.layers PROPERTIES TIMEOUT ${PGAS_TEST_TIMEOUT})
