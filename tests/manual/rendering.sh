#!/usr/bin/env bash
# Each manual page renders cleanly, has a NAME line for whatis, and refers only to pages that exist.
source "$(dirname -- "$0")/common.sh"

manual=$BUILD_DIR/share/man
mapfile -t pages < <(find "$manual" -type f -name '*.[137]')
((${#pages[@]} > 50)) || fail "only ${#pages[@]} pages in $manual"

for page in "${pages[@]}"; do
  name=$(basename -- "${page%.*}")
  MANWIDTH=80 man --warnings=w --local-file "$page" >"$name.txt" 2>warnings
  [[ ! -s warnings ]] || fail "$name: $(<warnings)"
  lexgrog "$page" | grep -F ": \"$name - " >/dev/null || fail "$name: whatis cannot read NAME"
  # Markdown's fenced code may be wider than a terminal.
  [[ $page == *.1 ]] || ! grep -E '.{81}' "$name.txt" || fail "$name: a line is too long"
  ! grep -E '[@\\](param|ref|see|code|typed|par|brief)\b|\\f[BIR]|<tt>|\]\(|```' "$name.txt" ||
    fail "$name: markup shows"
done

grep -ohE '\b(shm|pgas|osh|start_pes)\w*\([137]\)' -- *.txt | sort -u >references
grep -qxF 'shmem_put(3)' references
while IFS='()' read -r name section _; do
  [[ -e $manual/man$section/$name.$section ]] || fail "a page refers to $name($section)"
done <references
