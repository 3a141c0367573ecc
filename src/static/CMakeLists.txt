# libpgas.a, from the objects of the shared library and the few here. They are joined into one, since
# a linker takes from an archive only what is referenced, and nothing refers to a constructor.

add_library(pgas_static_parts OBJECT fork.cpp module.cpp resolver.cpp)
target_link_libraries(pgas_static_parts PRIVATE pgas_core)
target_precompile_headers(pgas_static_parts REUSE_FROM pgas_core)

add_library(pgas_static_fmt OBJECT fmt.cpp)
target_link_libraries(pgas_static_fmt PRIVATE fmt::fmt)
target_compile_options(pgas_static_fmt PRIVATE -O0)

# Our parts come before the layers, and so replace their namesakes there. The unoptimized copies of
# inline functions come last, and so replace nothing.
list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:pgas_\\0>" OUTPUT_VARIABLE archives)
list(REVERSE archives)
set(inputs $<TARGET_OBJECTS:pgas_api> $<TARGET_OBJECTS:pgas_static_parts> ${archives}
           $<TARGET_OBJECTS:pgas_static_fmt>)
set(layout "${CMAKE_CURRENT_SOURCE_DIR}/layout.ld")
set(hide_symbols "${CMAKE_CURRENT_SOURCE_DIR}/hide_symbols.cmake")
set(finish_lto $<$<STREQUAL:${CMAKE_CXX_COMPILER_ID},GNU>:-flinker-output=nolto-rel>)

add_custom_command(OUTPUT pgas.o BYPRODUCTS joined.o
  COMMAND "${CMAKE_CXX_COMPILER}" -r -nostdlib -fuse-ld=bfd -T "${layout}" -o joined.o
          -Wl,--force-group-allocation,--wrap=dlopen,--wrap=dlerror,--build-id=none
          ${finish_lto} ${inputs}
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DOBJCOPY=${CMAKE_OBJCOPY}" -DINPUT=joined.o
          -DOUTPUT=pgas.o -P "${hide_symbols}"
  DEPENDS pgas_api pgas_static_parts pgas_static_fmt ${inputs} "${layout}" "${hide_symbols}"
  COMMAND_EXPAND_LISTS VERBATIM)

# What a C++ compiler links and a C compiler does not.
set(libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER libraries INCLUDE REGEX "^(std)?c[+][+]$")
list(REMOVE_DUPLICATES libraries)
list(APPEND libraries m)
list(TRANSFORM libraries PREPEND -l)
# fork.cpp explains the wrap. Without the header, no exception could be caught in our constructors
# and destructors, which run before GCC registers a static program's frames and after it drops them.
set(options -Wl,--wrap=_Fork,--undefined=__wrap__Fork,--eh-frame-hdr)

add_library(pgas_static STATIC "${CMAKE_CURRENT_BINARY_DIR}/pgas.o")
add_library(pgas::static ALIAS pgas_static)
target_include_directories(pgas_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(pgas_static INTERFACE ${libraries})
target_link_options(pgas_static INTERFACE -static ${options})
list(JOIN libraries " " libraries)
set_target_properties(pgas_static PROPERTIES
  OUTPUT_NAME pgas
  EXPORT_NAME static
  LINKER_LANGUAGE C
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  PGAS_FLAGS "${options} ${libraries}")  # For the wrappers and pkg-config.
