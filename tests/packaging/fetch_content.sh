#!/usr/bin/env bash
# FetchContent from a git URL gives a C project the library and its tools, and nothing more.
source "$(dirname -- "$0")/common.sh"

# A new repository, because the source tree may be no clone, or may hold uncommitted work.
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
export GIT_CONFIG_GLOBAL=/dev/null
git init --quiet --initial-branch=main origin
cp -R "$SOURCE_DIR"/{CMakeLists.txt,LICENSE,bench,cmake,examples,include,packaging,src,tests,tools} origin
git -C origin add .
git -C origin -c user.name=test -c user.email=test@example.invalid commit --quiet -m Snapshot

# A build type with no flags of its own compiles fastest. The parent's tests are not ours.
build_and_test_consumer -DPGAS_GIT_URL="file://$scratch/origin" -DCMAKE_BUILD_TYPE=None \
  -DBUILD_TESTING=ON -DPGAS_CCACHE=ON

embedded=$scratch/consumer/_deps/pgas-build
expect_library_from "$embedded/lib" consumer/sum
for unwanted in tests examples bench; do
  [[ ! -e $embedded/$unwanted ]] || fail "the parent project got our $unwanted"
done

cmake --install consumer --prefix "$scratch/prefix"
[[ ! -e prefix ]] || fail "the parent project installed our files"
