#!/usr/bin/env bash
# The project configures without each optional dependency. scripts/build-matrix builds it that way.
source "$(dirname -- "$0")/common.sh"

# One build tree serves every case, so this also shows that an option can be changed.
configure() { cmake -S "$SOURCE_DIR" -B build -DPGAS_BUILD_DOCS=OFF "$@" >/dev/null; }
modules() { cmake --build build --target help | grep -oE '\bpgas_(ofi|pmix|symbols|ucx|verbs)\b' | sort -u; }

configure
installed=$(modules || true)
for pair in OFI:ofi PMIX:pmix UCX:ucx VERBS:verbs LIBDW:symbols; do
  configure -DPGAS_WITH_{OFI,PMIX,UCX,VERBS,LIBDW}=AUTO "-DPGAS_WITH_${pair%:*}=OFF"
  expect_equal "$(modules || true)" "$(grep -vx "pgas_${pair#*:}" <<<"$installed" || true)"
done

# This pkg-config finds no optional dependency.
cat >pkg-config <<'END'
#!/bin/sh
case "$*" in *libfabric* | *pmix* | *ucx* | *verbs* | *libdw*) exit 1 ;; esac
exec pkg-config "$@"
END
chmod +x pkg-config
rm -r build
configure -DPKG_CONFIG_EXECUTABLE="$scratch/pkg-config" -DPGAS_STATIC=OFF -DPGAS_WRAPPER_CC=mpicc.site
expect_equal "$(modules || true)" ""
expect_failure 1 "*PGAS_STATIC=ON" build/bin/oshcc -static sum.c
# A site's MPI is not mixed with the one on PATH.
expect_match "$(build/bin/oshcc --showme sum.c)" "mpicc.site *-lpgas -lm"

again=(cmake -S "$SOURCE_DIR" -B build)
expect_failure 1 "*PGAS_WITH_UCX is ON, but pkg-config does not find*" "${again[@]}" -DPGAS_WITH_UCX=ON
expect_failure 1 "*must be AUTO, ON or OFF*" "${again[@]}" -DPGAS_WITH_UCX=/opt/ucx
