#!/usr/bin/env bash
# Bad input ends a job that reads lines, with a message that names the file. Pipes do not.
#
#   lines_endings.sh OSHRUN LINES_ENDINGS
set -euo pipefail
oshrun=$1 program=$2
source "$(dirname -- "$0")/expect_ending.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

call=pgas::for_each_line

seq 100 >good
{ cat good; echo 'bad one'; } >bad
{ cat good; echo '3 x'; } >part
printf 'bad\0\033\377%040d\n' 0 >binary
expect_ending 1 "pgas: PE 2: $call: bad:101: 'bad one' is not an edge" plain good bad
expect_ending 1 "PE 2: $call: part:101: 'x' is not a vertex" plain part
expect_ending 1 "$call: binary:1: 'bad[?][?][?]$(printf %034d 0)...' is not an edge" plain binary

expect_ending 1 "uncaught exception: $call: cannot read missing: No such file or directory" plain good missing
expect_ending 0 '0 lines' ignore_exceptions good missing

{ cat good; echo throw; cat good; } >throws
expect_ending 1 'PE 1: uncaught exception: boom' plain throws
expect_ending 1 'PE 1: waiting for other PEs: this PE cannot go on' ignore_exceptions throws

expect_ending 1 "PE 1: $call: this PE passes 'other' where PE 0 passes 'good'" other_name good
expect_ending 1 "PE 1: $call: this PE passes no more files where PE 0 passes 'good'" shorter_list good good
expect_ending 1 "PE 1: $call: this PE is not a member of the team" no_member good

mkdir elsewhere
expect_ending 1 "PE 1: $call: good: rank 0 found the file, but this PE cannot open it: No such file" \
  other_directory good
seq 101 >elsewhere/good
expect_ending 1 "PE 1: $call: good: rank 0 found 292 bytes, but this PE finds 296" other_directory good

# The first file is PE 0's share, so no other PE opens it, and it takes more than one buffer.
{ echo shrink; seq 300000; } >shrinks
cp shrinks padding
sed -i 1s/shrink/filler/ padding
expect_ending 1 "PE 0: $call: shrinks: the file shrank while it was read" plain shrinks padding padding

expect_ending 0 '200 lines' plain good <(cat good)
expect_ending 0 '100 lines' plain /dev/stdin <good
expect_ending 0 '100 lines' plain /dev/stdin < <(cat good)
expect_ending 1 "PE 0: $call: /dev/stdin:101: 'bad one'" plain /dev/stdin <bad

exit "$failures"
