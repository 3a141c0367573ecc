# What oshcheck makes of its results needs no job, so tests link it alone.
add_library(pgas_oshcheck_report STATIC host_list.cpp report.cpp)
target_include_directories(pgas_oshcheck_report PUBLIC ..)
target_link_libraries(pgas_oshcheck_report PUBLIC pgas_core)

add_executable(oshcheck main.cpp options.cpp ring.cpp survey.cpp traffic.cpp watchdog.cpp)
target_link_libraries(oshcheck PRIVATE pgas::pgas pgas_oshcheck_report)

if(PGAS_INSTALL)
  file(RELATIVE_PATH libdir_from_bindir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(oshcheck PROPERTIES
    INSTALL_RPATH "$ORIGIN/${libdir_from_bindir}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS oshcheck)
endif()
