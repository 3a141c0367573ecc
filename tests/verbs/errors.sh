#!/usr/bin/env bash
# Checks that trouble on the network ends a job with its cause and its remedy.
#
#   errors.sh OSHRUN MISHAPS STRANGER FIREWALL HAS_UCX ONE_LAST_WQE
# shellcheck disable=SC2016  # The commands are for another shell.
set -euo pipefail
source "$(dirname -- "$0")/../network/expect.sh"
export STRANGER=$3 UCX_TLS=tcp UCX_NET_DEVICES=lo
firewall=$4 has_ucx=$5 one_last_wqe=$6

expect 0 '' idle
PGAS_VERBS_DEVICE=none_0 expect 1 '*shmem_init: *"none_0"*is not the one that PGAS_VERBS_DEVICE*' idle
PGAS_VERBS_RECEIVES=1m expect 1 '*PGAS_VERBS_RECEIVES is 1048576, but * allows at most*' idle
expect 1 '*shmem_init: *ulimit -l* is 64 KiB, and this PE needs at least * KiB; raise it*' idle 64
expect 0 '*heap cannot grow*ulimit -l* is 12288 KiB*large refused, small given*' grow 12288
expect 1 '*PE 0: the network: *PE 1*died*' die
LD_PRELOAD=$firewall PGAS_VERBS_CONNECT_TIMEOUT=4 \
  expect 1 '*the host of PE ? has not answered a connection from * in 4 s*' during true
PGAS_TRANSPORT=auto SHMEM_DEBUG=1 expect 0 '*1 over verbs on *every PE has a usable RDMA port*' idle

expect 0 'turned away' during 'rdma resource show cm_id pid "$PE" state LISTEN |
  sed -E "s/.*src-addr ([^ ]*):([0-9]+) .*/\1 \2/" | xargs "$STRANGER"'

# These change the host, so only the emulated guest is asked.
if [[ -n ${RDMA_VM:-} ]]; then
  if ((has_ucx)); then
    PGAS_TRANSPORT=auto SHMEM_DEBUG=1 expect 0 '*PE 0: * over UCX *PE 1 has no usable RDMA port*' blind
    # UCX may then choose among all devices. With its check of the GID, it drops Soft-RoCE's datagrams.
    (
      unset UCX_TLS UCX_NET_DEVICES
      export SHMEM_DEBUG=1 UCX_UD_VERBS_ETH_DGID_CHECK=n LD_PRELOAD=$one_last_wqe
      PGAS_TRANSPORT=auto expect 0 '*PE 0: * over UCX *tcp/lo*' blind
      PGAS_TRANSPORT=ucx expect 0 '!(*tcp/*)' idle
    )
  fi
  # Both PEs are idle when the link goes.
  expect 1 '*PE ?: the network: an RDMA write to PE ? failed*' during 'ip address flush dev dummy0; sleep 40'
  expect 1 '*rxe0:1 has no IP address*' idle
  ip link set dummy0 down
  expect 1 '*rxe0:1 is down*' idle
  rdma link delete rxe0
  expect 1 '*found no RDMA device*ibv_devices*' idle
  PGAS_PES_PER_NODE=2 expect 1 '*found no RDMA device*' idle
fi
