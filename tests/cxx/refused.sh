#!/usr/bin/env bash
# Each mistake in refused.cpp.in gives one error, in our words, and the compiler finds no others.
#
#   refused.sh COMPILER INCLUDE_DIR
set -euo pipefail
compile=("$1" -x c++ -fsyntax-only "-I$2" "$(dirname -- "$0")/refused.cpp.in")
[[ $("$1" --version) == *clang* ]] && compile+=(-ferror-limit=0)

kinds=$(sed -n 's|.*; *// ||p' "$(dirname -- "$0")/refused.cpp.in")
errors=$("${compile[@]}" -std=c++20 2>&1 | grep ' error: ') || true

# An error of ours becomes the comment that it starts with. Any other stays, and so differs.
as_kinds=$(sed -n 's|.*; *// \(.*\)|s/.*pgas: \1.*/\1/|p' "$(dirname -- "$0")/refused.cpp.in")
diff <(sort <<<"$kinds") <(sed "$as_kinds" <<<"$errors" | sort)

errors=$("${compile[@]}" -std=c++17 -E 2>&1 >/dev/null) || true
[[ $errors == *'needs C++20: compile with -std=c++20'* ]] || { echo "C++17: $errors" && exit 1; }
