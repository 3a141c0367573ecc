#!/usr/bin/env bash
# Checks how libfabric is chosen, that it leaves the program alone, and how trouble ends a job.
#
#   errors.sh OSHRUN MISHAPS STRICT_FABRIC HAS_UCX
# shellcheck disable=SC2016  # The commands are for another shell.
set -euo pipefail
source "$(dirname -- "$0")/../network/expect.sh"
strict=$3 has_ucx=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# as PROFILE COMMAND...
as() { LD_PRELOAD=$strict STRICT_FABRIC=$1 "${@:2}"; }

# with_on_pe_1 NAME=VALUE COMMAND...
with_on_pe_1() {
  printf '#!/bin/sh\n[ "$OSHRUN_PE" != 1 ] || export %s\nexec "%s" "$@"\n' "$1" "$mishaps" >"$scratch/pe"
  chmod +x "$scratch/pe"
  mishaps=$scratch/pe "${@:2}"
}

expect 0 '' idle
expect 0 '' signals
expect 1 '*PE 0: the network: *PE 1*died*' die
FI_PROVIDER=none expect 1 '*shmem_init: libfabric finds no provider*check FI_PROVIDER*' idle
FI_PROVIDER=shm expect 1 '*shmem_init: libfabric finds no provider*' idle
PGAS_ATOMICS=nic expect 1 '*shmem_init: PGAS_ATOMICS is nic, which needs*' idle
SHMEM_DEBUG=1 expect 0 "*1 over libfabric *'s tcp* with messages on lo (as PGAS_TRANSPORT asks*" idle
expect 0 '' during '! env | grep -E "^(IPATH|FI_(MR|OFI|OPX|EFA))_"'

# A NIC has no sentinel, so a probe must find the loss.
as cxi expect 1 '*PE 0: the network: *PE 1*died*' die
as efa expect 1 '*PE 0: the network: *PE 1*died*' die
PGAS_ATOMICS=nic as efa expect 1 '*shmem_init: PGAS_ATOMICS is nic, which needs*' idle
STRICT_FABRIC_QUIRK=no_delivery_complete SHMEM_DEBUG=1 as efa expect 0 '*efa with messages on*' grow
with_on_pe_1 STRICT_FABRIC=efa as cxi expect 1 '*offers cxi * to PE 0, but efa * to PE 1; give all*' idle

(
  export SHMEM_DEBUG=1 SLINGSHOT_VNIS=7,8 SLINGSHOT_DEVICES=cxi0,cxi1 SLINGSHOT_SVC_IDS=5,6
  as cxi expect 0 '*PE 1: *cxi with RMA by offset on VNI 7 on cxi1 (*' idle
  as cxi expect 0 '*on cxi0 (*' idle
  SLINGSHOT_DEVICES=cxi1 as cxi expect 0 '*on cxi1 (*on cxi1 (*' idle
  SLINGSHOT_DEVICES=cxi10 as cxi expect 1 '*SLINGSHOT_DEVICES is cxi10, but*' idle
  with_on_pe_1 SLINGSHOT_VNIS=9 as cxi expect 1 '*VNI 7 to PE 0, but *VNI 9 to PE 1*' idle
)

export PGAS_TRANSPORT=auto UCX_TLS=tcp UCX_NET_DEVICES=lo
for profile in cxi efa opx; do
  SHMEM_DEBUG=1 as $profile expect 0 "*over libfabric *'s $profile with * (as every PE has a usable Sling*" signals
done

if ((has_ucx)); then
  expect 0 '' during '! grep libfabric /proc/$PE/maps'
  SHMEM_DEBUG=1 with_on_pe_1 LD_PRELOAD= as cxi \
    expect 0 '*PE 0: * over UCX * (as PE 1 has no usable Slingshot, EFA or Omni-Path NIC, and *' blind
  SHMEM_DEBUG=1 with_on_pe_1 STRICT_FABRIC=efa as cxi expect 0 '* over UCX * (as libfabric offers cxi*' blind
fi
UCX_NET_DEVICES=none0 expect 1 '*As for UCX, *. libfabric could serve instead, but this host has no*' blind

# A copy of the library with no modules beside it.
cp -P "${oshrun%/*}"/../lib/libpgas.so* "$scratch"
LD_LIBRARY_PATH=$scratch as efa expect 1 '*could serve instead, but *install libfabric (libfabric-dev)*' idle
