#!/usr/bin/env bash
# Checks how UCX is chosen, that it leaves the program alone, and how trouble ends a job.
#
#   errors.sh OSHRUN MISHAPS
set -euo pipefail
source "$(dirname -- "$0")/../network/expect.sh"

expect 0 '' idle
expect 0 '' signals
expect 1 '*PE 0: the network: *PE 1*died*' die
UCX_NET_DEVICES=none0 expect 1 '*shmem_init: UCX *check UCX_TLS and UCX_NET_DEVICES*' idle
PGAS_ATOMICS=nic expect 0 '' idle
PGAS_ATOMICS=nic expect 1 '*PE 0: the network: *PE 1*died*' die
SHMEM_DEBUG=1 expect 0 '*1 over UCX 1.* on tcp/lo (as PGAS_TRANSPORT asks for it)*' idle
UCX_LOG_LEVEL=debug expect 0 '*estimated number of endpoints is 2*per node is 2*' idle
UCX_NET_DEVICE=lo expect 0 '*UCX_NET_DEVICE*' idle

# A file of the site or the user outranks our defaults.
site=$(mktemp -d) bare=$(mktemp -d)
trap 'rm -rf "$site" "$bare"' EXIT
printf '\r\nUCX_TLS=none\r\n' >"$site/ucx.conf"
(
  unset UCX_TLS
  expect 0 '' idle
  UCX_CONFIG_DIR=$site expect 1 '*check UCX_TLS and UCX_NET_DEVICES*' idle
)

export PGAS_TRANSPORT=auto
SHMEM_DEBUG=1 expect 0 '*PE 1: * over UCX 1.* on tcp/lo (as *verbs*' blind
UCX_NET_DEVICES=none0 expect 1 '*needs verbs or UCX. As for verbs, *. As for UCX, *' blind

# A copy of the library with no modules beside it.
cp -P "${oshrun%/*}"/../lib/libpgas.so* "$bare"
LD_LIBRARY_PATH=$bare expect 1 '*install libibverbs-dev*install UCX (libucx-dev)*' idle
