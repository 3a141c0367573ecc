#!/usr/bin/env bash
# Checks what a job does with other devices than Soft-RoCE, and on a fabric that loses its calls.
#
#   setups.sh OSHRUN MISHAPS STRICT_ADAPTER HAS_UCX TEST_ADAPTER_PROGRAM
set -euo pipefail
source "$(dirname -- "$0")/../network/expect.sh"
export UCX_TLS=tcp UCX_NET_DEVICES=lo PGAS_VERBS_RECEIVES=16 SHMEM_DEBUG=1
strict=$3 has_ucx=$4 test_adapter=$5

# with OPTIONS STATUS PATTERN
with() { LD_PRELOAD=$strict TEST_ADAPTER=$1 expect "$2" "$3" idle; }

with report,max_qp_wr=32768,inline=512 0 \
  '*adapter 1: *inline=204 *relaxed_buffers=[1-9]* relaxed_windows=0 *send_queue_bytes=32768 *vector=1 *'

with infiniband,bad_routes=3,bad_calls=4,bad_accepts=4 0 '*InfiniBand*'
PGAS_VERBS_CONNECT_TIMEOUT=2 with bad_calls=1000 1 \
  '*cannot connect to PE ? *UNREACHABLE*raise PGAS_VERBS_CONNECT_TIMEOUT*'

mishaps=$test_adapter LD_PRELOAD=$strict TEST_ADAPTER=old_kernel PGAS_MAP_GLOBALS=no \
  expect 0 '*fork may corrupt*unset PGAS_MAP_GLOBALS*' '--gtest_filter=Fork.*'

with efa 1 '*is an EFA*PGAS_TRANSPORT=ofi*'
with iwarp 1 '*may be iWARP*'
if ((has_ucx)); then
  PGAS_TRANSPORT=auto with no_srq 0 '*over UCX *has no shared receive queue*'
fi

# These depend on the fabric or add a device, so only the emulated guest is asked.
[[ -n ${RDMA_VM:-} ]] || exit 0
# The answering PE reports these as its kernel has them from the request.
PGAS_VERBS_SERVICE_LEVEL=5 PGAS_VERBS_TRAFFIC_CLASS=106 \
  with report,bad_routes=1 0 '*with ordered writes*service_level=5 traffic_class=106 *'

ip link add dummy1 mtu 9000 up type dummy
rdma link add rxe1 type rxe netdev dummy1
speeds=rxe0.gbps=25,rxe1.gbps=200
if ((has_ucx)); then
  PGAS_TRANSPORT=auto with $speeds 0 '*over UCX *faster port rxe1:1 *200 Gb/s) has no IP address*'
fi
ip address add 198.51.100.1/24 dev dummy1
with $speeds 0 '*verbs on rxe1:1 *200 Gb/s*verbs on rxe1:1 *'
with $speeds,rxe1.down@1 0 '*PE 1: the job uses the fabric of rxe0:1 *'
PGAS_VERBS_DEVICE=none_0,dummy0 with $speeds 0 '*verbs on rxe0:1 *verbs on rxe0:1 *'
with rxe0.infiniband,rxe0.down@0,rxe1.down@1 1 '*the hosts have no RDMA fabric in common*'

ip address flush dev dummy1
ip address add 192.0.2.2/24 dev dummy1
with gbps=100 0 '*uses only rxe0:1 *arp_ignore=2*accept_local=1*'
sysctl -q net.ipv4.conf.all.arp_ignore=2 net.ipv4.conf.all.accept_local=1
# No wire joins the two devices.
PGAS_VERBS_CONNECT_TIMEOUT=2 with gbps=100 1 '*PE 1: * verbs on rxe1:1 *connect* from rxe?:1 *'
