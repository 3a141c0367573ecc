#!/usr/bin/env bash
# Checks that trouble on the network ends a job with its cause and its remedy.
#
#   errors.sh OSHRUN MISHAPS
set -euo pipefail
oshrun=$1 mishaps=$2
export PGAS_TRANSPORT=verbs PGAS_PES_PER_NODE=1

# expect STATUS PATTERN ARGUMENT...
expect() {
  local wanted=$1 pattern=$2 status=0 output
  shift 2
  output=$("$oshrun" -n 2 --timeout 60 "$mishaps" "$@" 2>&1) || status=$?
  # shellcheck disable=SC2053  # It is a pattern.
  if ((status != wanted)) || [[ $output != $pattern ]]; then
    printf 'mishaps %s: wanted status %s and\n%s\ngot %s and\n%s\n' \
      "$*" "$wanted" "$pattern" "$status" "$output"
    exit 1
  fi
}

expect 0 '' idle
PGAS_VERBS_DEVICE=none_0 expect 1 '*shmem_init: *"none_0"*is not the one that PGAS_VERBS_DEVICE*' idle
PGAS_VERBS_RECEIVES=1m expect 1 '*PGAS_VERBS_RECEIVES is 1048576, but * allows at most*' idle
expect 1 '*shmem_init: *ulimit -l* is 64 KiB, and this PE needs at least * KiB; raise it*' idle 64
expect 0 '*heap cannot grow*ulimit -l* is 12288 KiB*large refused, small given*' grow 12288
expect 1 '*PE 0: the network: *PE 1*died*' die

# These change the host, so only the emulated guest is asked.
if [[ -n ${RDMA_VM:-} ]]; then
  ip address flush dev dummy0
  expect 1 '*rxe0:1 has no IP address*' idle
  ip link set dummy0 down
  expect 1 '*rxe0:1 is down*' idle
  rdma link delete rxe0
  expect 1 '*found no RDMA device*ibv_devices*' idle
  PGAS_PES_PER_NODE=2 expect 1 '*found no RDMA device*' idle
fi
