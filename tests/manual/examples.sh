#!/usr/bin/env bash
# Each example in the headers' comments compiles, and passes its assertions under oshrun --check.
source "$(dirname -- "$0")/common.sh"

# Writes each example to HEADER-LINE.c or HEADER-LINE.cpp.
find "$SOURCE_DIR/include" -type f -exec awk '
  /@endcode/ { close(example); example = "" }
  example { sub(/^ *(\*|\/\/\/) ?/, ""); print > example }
  match($0, /@code\{\.c(pp)?\}/) {
    header = FILENAME
    sub(/.*\/include\//, "", header)
    gsub(/[\/.]/, "_", header)
    example = header "-" FNR substr($0, RSTART + 6, RLENGTH - 7)
  }' {} +
examples=(*.c *.cpp)
written=$(grep -r '@code' "$SOURCE_DIR/include" | wc -l)
((${#examples[@]} == written)) || fail "found ${#examples[@]} of $written examples"

# The examples without a main function make up one program for each language.
# as_program LANGUAGE START END HEADER...
as_program() {
  local fragments file
  mapfile -t fragments < <(grep -L 'int main' -- *."$1")
  printf '#include <%s>\n' "${@:4}"
  echo "int main() { $2"
  for file in "${fragments[@]}"; do
    printf '{\n#line 1 "%s"\n%s\n}\nshmem_barrier_all();\n' "$file" "$(<"$file")"
    rm -- "$file"
  done
  echo "$3 }"
}
as_program c 'shmem_init();' 'shmem_finalize();' assert.h shmemx.h stdio.h stdlib.h >joined
mv joined fragments.c
as_program cpp 'pgas::job job;' '' cassert pgas/pgas.hpp vector >joined
mv joined fragments.cpp

read -ra c_flags <<<"$CFLAGS -std=c11"
read -ra cxx_flags <<<"$CXXFLAGS -std=c++20"
for program in *.c *.cpp; do
  compile=("$BUILD_DIR/bin/oshcc" "${c_flags[@]}")
  [[ $program == *.c ]] || compile=("$BUILD_DIR/bin/oshc++" "${cxx_flags[@]}")
  "${compile[@]}" -UNDEBUG -Wall -Werror "$program" -o program
  # With --shuffle, an example that lacks a fence or a quiet fails even on one node.
  "$BUILD_DIR/bin/oshrun" -n 3 --timeout 60 --check --shuffle=1 ./program >/dev/null ||
    fail "$program has failed"
done
