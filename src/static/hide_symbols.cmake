# Copies the object INPUT to OUTPUT, where only the C interface is left for a program to see. The
# program may have its own {fmt}, or names like the library's.
#
#   cmake -DNM=... -DOBJCOPY=... -DINPUT=... -DOUTPUT=... -P hide_symbols.cmake
execute_process(COMMAND "${NM}" --defined-only "${INPUT}" OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)

# objcopy cannot make GCC's "unique" symbols local, so they get other names.
string(REGEX MATCHALL " u [^\n]+" renames "${symbols}")
list(TRANSFORM renames REPLACE " u (.+)" "--redefine-sym=\\1=\\1.pgas")

execute_process(COMMAND "${OBJCOPY}" ${renames} --localize-hidden --wildcard --localize-symbol=_Z*
                        "${INPUT}" "${OUTPUT}"
                COMMAND_ERROR_IS_FATAL ANY)
