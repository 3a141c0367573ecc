cmake_minimum_required(VERSION 3.21)
project(pgas VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "One-sided communication: OpenSHMEM 1.6 at memory speed")

include(GNUInstallDirs)
include(cmake/compiler.cmake)

add_subdirectory(src)
add_subdirectory(tools)
