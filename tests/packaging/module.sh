#!/usr/bin/env bash
# The environment module finds a moved prefix, and programs from before the move run again.
source "$(dirname -- "$0")/common.sh"

# Lmod's command takes the same arguments.
module() { eval "$("$MODULE_COMMAND" bash "$@")"; }
unset MANPATH LOADEDMODULES _LMFILES_ PKG_CONFIG_PATH CMAKE_PREFIX_PATH

install_and_move_to "$scratch/before"
compile before/bin/oshcc sum.c -o old-sum
prefix=$scratch/after
mv before "$prefix"
expect_failure 127 "*libpgas.so*" ./old-sum

# A site keeps its modules in one place, as links.
mkdir -p site/pgas
ln -s "$prefix/share/modulefiles/pgas/$VERSION" site/pgas

for directory in "$prefix/share/modulefiles" "$scratch/site"; do
  export MODULEPATH=$directory
  module load pgas

  expect_equal "$(command -v oshcc)" "$prefix/bin/oshcc"
  expect_sum_runs oshrun ./old-sum
  expect_equal "$(realpath -- "$(pkg-config --variable=libdir pgas)")" "$prefix/$LIBDIR"
  expect_equal "$CMAKE_PREFIX_PATH" "$prefix"
  expect_match "$MANPATH" "$prefix/share/man:*"
  compile "$CC" sum.c -lsma -o sum
  expect_library_from "$prefix/$LIBDIR" sum
  if ((HAS_OFI)); then
    PGAS_TRANSPORT=ofi PGAS_PES_PER_NODE=1 FI_PROVIDER=tcp FI_TCP_IFACE=lo \
      expect_sum_runs oshrun ./old-sum
  fi
  if ((HAS_UCX)); then
    PGAS_TRANSPORT=ucx PGAS_PES_PER_NODE=1 UCX_TLS=tcp UCX_NET_DEVICES=lo \
      expect_sum_runs oshrun ./old-sum
  fi

  module unload pgas
  [[ $PATH != *"$prefix"* ]] || fail "unloading left $PATH"
done
