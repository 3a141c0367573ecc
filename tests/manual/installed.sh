#!/usr/bin/env bash
# An installation that has been moved holds the whole manual, and names none of its former places.
source "$(dirname -- "$0")/common.sh"

cmake --install "$BUILD_DIR" --component manual --prefix "$scratch/first-place" >/dev/null
mv first-place prefix
doc=prefix/$DOCDIR

python3 "$SOURCE_DIR/tests/manual/links.py" "$doc"
(cd "$SOURCE_DIR" && ls docs/*.md examples/*.{c,cpp,py}) | while read -r file; do
  cmp "$SOURCE_DIR/$file" "$doc/$file"
done

grep -qF 'pgas::atomic_ref' "$doc/html/group__cxx.html"
grep -qF 'shmem_ctx_TYPENAME_put_nbi' "$doc/html/group__shmem__put.html"
! grep -rlE 'detail::|::detail' "$doc/html" || fail "those pages show pgas::detail"
grep -ohE 'href="[^"#]+' "$doc"/html/*.html | cut -c7- | sort -u | while read -r file; do
  [[ $file == *:* || -e $doc/html/$file ]] || fail "the reference links to $file"
done

[[ -z $(find prefix -xtype l) ]] || fail "dangling links: $(find prefix -xtype l | head -n 3)"
# With their slashes, short paths such as /src do not match ordinary text.
! grep -rlF -e "$SOURCE_DIR/include" -e "$SOURCE_DIR/docs" -e "$BUILD_DIR/" -e "$scratch" prefix ||
  fail "those files name a directory of the build"

mandb --quiet --create "$scratch/prefix/$MANDIR"
summary=$(whatis --long --manpath "$scratch/prefix/$MANDIR" shmem_long_put)
[[ $summary == *'copies an array to another PE' ]] || fail "whatis says: $summary"
