#!/usr/bin/env bash
# The examples accept untidy input, and refuse bad input with a message that names the cause.
#
#   input.sh OSHRUN PES EXAMPLES_DIR
set -euo pipefail
oshrun=$1 pes=$2 examples=$3

scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch"

run() { "$oshrun" -n "$pes" --timeout 30 "$examples/$1" "${@:2}" >output 2>errors; }

fail() {
  echo "line ${BASH_LINENO[-2]}: $*" >&2
  cat errors >&2
  exit 1
}

# expect_output EXAMPLE INPUT OUTPUT [ARGUMENT...], with backslash escapes in the input and output.
expect_output() {
  printf %b "$2" >input.txt
  run "$1" input.txt "${@:4}" || fail "status $?"
  printf %b "$3" | cmp - output || fail "wrong output"
}

expect_sorted() { expect_output sort "$@"; }

# Compares wordcount with the standard tools, on standard input.
expect_counted() {
  local -x LC_ALL=C
  cat >words.txt
  run wordcount words.txt || fail "status $?"
  tr -s '[:space:]' '\n' <words.txt | sed '/^$/d' | sort | uniq -c | cmp - output ||
    fail "wrong output"
}

# expect_primes LIMIT COUNT
expect_primes() {
  run primes "$1" || fail "status $?"
  [[ $(<output) == "$2 primes below $1 "* ]] || fail "wrong output: $(<output)"
}

# expect_refusal MESSAGE EXAMPLE ARGUMENT...
expect_refusal() {
  local status=0
  run "${@:2}" || status=$?
  ((status == 1)) || fail "status $status"
  [[ $(grep -cF -- "$1" errors) == 1 ]] || fail "expected this, once: $1"
  [[ ! -s output ]] || fail "there was output as well"
}

# expect_bad_file EXAMPLE INPUT MESSAGE [ARGUMENT...]
expect_bad_file() {
  printf %b "$2" >bad.txt
  expect_refusal "$3" "$1" bad.txt "${@:4}"
}

expect_sorted '' ''
expect_sorted '7' '7\n'
expect_sorted '\xEF\xBB\xBF10\r\n\r\n  -2.50\t\r\n \n+3\r\n1e-1' '-2.50\n1e-1\n+3\n10\n'
expect_sorted '9007199254740993\n9007199254740992\n' '9007199254740992\n9007199254740993\n'
expect_sorted '1.0\n1\n01\n0\n1.00\n' '0\n1.0\n1\n01\n1.00\n'
expect_sorted "$(seq 5000 -1 -5000)" "$(seq -5000 5000)\n"
repeats=$(awk 'BEGIN { for (i = 0; i < 20000; i++) print i * 7919 % 101 }')
expect_sorted "$repeats" "$(sort -n <<<"$repeats")\n"

for bad in 12abc 1,5 '1 2' nan 1e99999; do
  printf '1\n\n%s\n4\n' "$bad" >bad.txt
  expect_refusal "bad.txt:3: '$bad' is not a number" sort bad.txt
done
printf '1\0002\n' >binary.txt
expect_refusal "binary.txt:1: '1?2' is not a number" sort binary.txt
expect_refusal "cannot read missing.txt: No such file" sort missing.txt
expect_refusal "cannot read .: Is a directory" sort .
expect_refusal "expected one argument" sort

expect_counted </dev/null
printf a | expect_counted
printf 'a a' | expect_counted
printf ' \n\t\n\n' | expect_counted
printf '\n  one\ttwo\r\none\vtwo\fOne\rtwo' | expect_counted
printf '\xEF\xBB\xBFcafé café cafe zoo 日本語 日本語 no\xC2\xA0break\n' | expect_counted
printf 'a\0b a\0c a\0b a \0 \xFF \x85 \x7F \x80\n' | expect_counted
seq 30000 | gzip | expect_counted
# One word longer than any PE's share, then long ones that differ only at the end.
printf 'x %03000000d y\n' 0 | expect_counted
printf '%0100000d ' 1 2 1 | expect_counted
# Many messages for every PE, then all for one.
awk 'BEGIN { for (i = 0; i < 100000; i++) print "word" i * 7919 % 30011 }' | expect_counted
awk 'BEGIN { for (i = 0; i < 100000; i++) printf "same " }' | expect_counted
expect_refusal "cannot read missing.txt: No such file" wordcount missing.txt
expect_refusal "cannot read .: Is a directory" wordcount .
expect_refusal "expected one argument" wordcount

expect_output wordfreq 'b a\r\nb' '      1 a\n      2 b\n'
expect_refusal "cannot read missing.txt: No such file" wordfreq input.txt missing.txt
expect_refusal "usage: wordfreq" wordfreq

expect_output kmers '>one\nACGT\nACG\n>two\nTACNGTA\n' 'ACG 2\nCGT 1\nGTA 2\nTAC 2\n' 3
expect_output kmers '\xEF\xBB\xBF; note\r\n>a\r\n\r\n ac gu\t\r\n>empty\r>b\rCG' 'AC 1\nCG 2\nGT 1\n' 2
expect_output kmers '>shorter than K\nACGT\n' ''
expect_output kmers ">one k-mer\n$(printf '%050000d' 0 | tr 0 A)" 'AAAA 49997\n' 4
expect_bad_file kmers '@read\nACGT\n+\nIIII\n' "bad.txt:1: '@read' is not a FASTA header"
expect_bad_file kmers '>protein\r\n\r\nMKVLA\r\n' "bad.txt:3: 'L' is not a base"
expect_bad_file kmers '\n' "bad.txt holds no FASTA record"
expect_bad_file kmers '>a\nAC\n' "K must be a whole number from 1 to 1000, not '0'" 0
expect_refusal "cannot read missing.txt: No such file" kmers missing.txt
printf '>piped\nAC\nXT\n' | expect_refusal "/dev/stdin:3: 'X' is not a base" kmers /dev/stdin

expect_output bfs '1 2\n2 3\n4 3\n1 3\n3 3\n2 1\n8 9\n' '1 0\n2 1\n3 1\n4 2\n'
expect_output bfs '\xEF\xBB\xBF% note\r\n\r\n 5\t06 # why\r\n6, 18446744073709551615' \
  '5 1\n6 0\n18446744073709551615 1\n' 6
for bad in 'from,to' 7 '1 2 0.5' '-1 2' '1;2,5' '1,5 2' '1,,2' ',1,2' '1.0 2' \
  '1 18446744073709551616'; do
  expect_bad_file bfs "1 2\n\n$bad\n" "bad.txt:3: '$bad' is not an edge"
done
expect_bad_file bfs '# nothing\n' "bad.txt holds no edge"
expect_bad_file bfs '1 2\n' "START must be a vertex of the graph, not '3'" 3
expect_output bfs '1 2\n\xEF\xBB\xBF2 3\n' '1 0\n2 1\n3 2\n'
expect_output bfs '"1","2"\n' '1 0\n2 1\n'
expect_bad_file bfs '1,2\n#N/A,3\n' "bad.txt:2: '#N/A,3' starts with a spreadsheet's error"
expect_refusal "usage: bfs" bfs

expect_output pagerank '5 5\n' '5 1\n'
expect_bad_file pagerank 'from,to\n1,2\n' "bad.txt:1: 'from,to' is not an edge"
expect_bad_file pagerank '' "bad.txt holds no edge" input.txt
expect_refusal "cannot read missing.txt: No such file" pagerank input.txt missing.txt
expect_refusal "usage: pagerank" pagerank

expect_primes 2 0
expect_primes 3 1
expect_primes 100000 9592
expect_refusal "LIMIT must be a whole number from 1 to 1000000000, not '1e6'" primes 1e6

expect_refusal "SIZE must be a whole number from 1 to 1000000, not '10x'" heat 10x
expect_refusal "STEPS must be a whole number from 1 to 1000000000, not '0'" heat 10 0
expect_refusal "usage:" heat 10 10 10
expect_refusal "LOG2_WORDS_PER_PE must be a whole number from 0 to 32, not '33'" gups 33
SHMEM_SYMMETRIC_SIZE=16M expect_refusal "no room for 8589934592 bytes" gups 30
if ((pes > 1)); then
  expect_refusal "SIZE is 1, but each of the $pes PEs needs a row" heat 1
fi
