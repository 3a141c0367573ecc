#!/usr/bin/env bash
# The list in docs/reference.md is the one that the headers give.
source "$(dirname -- "$0")/common.sh"

page=$SOURCE_DIR/docs/reference.md
python3 -B "$SOURCE_DIR/docs/reference/family_list.py" "$BUILD_DIR/docs/xml" "$page" >fresh.md
diff -u "$page" fresh.md || fail "$page is stale: build the target pgas_update_reference_page"
