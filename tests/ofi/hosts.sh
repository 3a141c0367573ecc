#!/usr/bin/env bash
# Checks where PEs listen, whom they let in, and that they notice a silent host. It runs under
# scripts/with-cluster.
#
#   hosts.sh OSHRUN MISHAPS
# shellcheck disable=SC2016,SC2029  # The commands are for another shell.
set -euo pipefail
source "$(dirname -- "$0")/../faults/common.sh"
mishaps=$2
unset FI_TCP_IFACE

# during COMMAND [OSHRUN_OPTION...]
during() {
  "$oshrun" --timeout 100 --host node1:1,node2:1 -x FI_PROVIDER "${@:2}" "$mishaps" during "$1"
}

# A second network between the job's hosts, which oshrun does not use.
ssh node2 "ip link add data type veth peer name data netns $$ &&
           ip address add 10.1.0.2/24 dev data && ip link set data up"
ip address add 10.1.0.1/24 dev data
ip link set data up
until ip link show data | grep -q 'state UP'; do sleep 0.05; done

# The provider's port, and the sentinels'.
listeners='ss -Hltnp | awk "/pid=$PE,/ {print \$4}" | sort'
expect 0 $'10.0.0.1:50??\n10.0.0.1:50??' \
  during "$listeners" -x FI_TCP_PORT_LOW_RANGE=5000 -x FI_TCP_PORT_HIGH_RANGE=5010

# Both wait for whoever connects to speak first, unless they close the connection.
verdicts() {
  during "$listeners | tr : / | while read place; do
            ssh $1 timeout $2 \"bash -c 'cat </dev/tcp/\$place'\" && echo closed || echo open
          done"
}
expect 0 $'closed\nclosed' verdicts node3 30
expect 0 $'open\nopen' verdicts node2 1

expect 1 '*the network: the connection to PE ? has failed (Connection timed out)*' \
  during 'ssh node2 ip link set data down && exec sleep 60' -x FI_TCP_IFACE=data
