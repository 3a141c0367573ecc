# Checks that LIBRARY exports the names in the file SYMBOLS, their profiling twins, what the
# extensions' headers in INCLUDE_DIRECTORY declare, the map for inline calls, the stand-in that
# orders fork handlers and nothing else, and that it never calls one through a name that a profiling tool may replace.
cmake_minimum_required(VERSION 3.21)

file(STRINGS "${SYMBOLS}" names REGEX "^[a-z_]")
list(TRANSFORM names REPLACE "\t.*" "")

# The standard has these for single variables only, but programs in use pass short sets too.
foreach(type short ushort)
  foreach(call wait_until test)
    foreach(form all any some all_vector any_vector some_vector)
      list(APPEND names shmem_${type}_${call}_${form})
    endforeach()
  endforeach()
endforeach()

# Likewise the deprecated atomics, for the types that their replacements have.
foreach(type uint ulong ulonglong int32 int64 uint32 uint64 size ptrdiff)
  foreach(call add fadd inc finc cswap fetch set swap)
    list(APPEND names shmem_${type}_${call})
  endforeach()
endforeach()

list(TRANSFORM names PREPEND p OUTPUT_VARIABLE twins)
set(expected ${names} ${twins} pgas_inline_map_v1 pgas_race_event_v1 pgas_race_is_on_v1
             __register_atfork)
file(GLOB headers "${INCLUDE_DIRECTORY}/pgas/messages/*.h" "${INCLUDE_DIRECTORY}/pgas/shmemx/*.h")
foreach(header IN LISTS headers)
  file(STRINGS "${header}" declared REGEX "^PGAS_(API|DATA) ")
  list(TRANSFORM declared REPLACE "^[^(]* ([a-z_]+)[(;].*" "\\1")
  list(FILTER declared INCLUDE REGEX "^(pgas|shmemx)_")
  list(APPEND expected ${declared})
endforeach()

execute_process(COMMAND "${NM}" --dynamic --defined-only --format=posix "${LIBRARY}"
                OUTPUT_VARIABLE table OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" exported "${table}")
list(TRANSFORM exported REPLACE "[@ ].*" "")

set(missing ${expected})
list(REMOVE_ITEM missing ${exported})
if(missing)
  message(SEND_ERROR "Not exported: ${missing}")
endif()

set(extra ${exported})
list(REMOVE_ITEM extra ${expected})
if(extra)
  message(SEND_ERROR "Exported, but not in the standard: ${extra}")
endif()

execute_process(COMMAND "${READELF}" --relocs --wide "${LIBRARY}"
                OUTPUT_VARIABLE relocations COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[A-Za-z0-9_]+" words "${relocations}")
list(REMOVE_DUPLICATES words)
foreach(word IN LISTS words)
  if(word IN_LIST names)
    message(SEND_ERROR "The library calls ${word}, so a profiling tool would count it")
  endif()
endforeach()
