# shellcheck shell=bash
# Sourced by the other scripts.
# shellcheck disable=SC2034  # They use its variables.

project_dir=$(realpath -- "$(dirname -- "${BASH_SOURCE[0]}")/..")
# What is worth keeping between checkouts: compiled objects, lint results, and whole systems.
cache_dir=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/pgas

# Installs those of the named Debian packages that are missing.
require_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: assuming that the equivalents of these are installed: $*" >&2
    return
  fi

  local package missing=()
  for package; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>&1) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0

  local apt_get=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing, and so is sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    apt_get=(sudo "${apt_get[@]}")
  fi
  echo "Installing ${missing[*]}" >&2
  "${apt_get[@]}" update >&2
  "${apt_get[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
}

build_packages=(g++ ccache cmake ninja-build pkg-config libhwloc-dev libfmt-dev libibverbs-dev librdmacm-dev
  libpmix-dev libucx-dev libfabric-dev libdw-dev)
# The packaging tests clone with git, and CPack finds dependencies with dpkg-dev.
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev git dpkg-dev)
# One of them loads the environment module.
test_packages+=(environment-modules)
# The tests across hosts run under the launchers of Open MPI and MPICH, and some are MPI programs.
test_packages+=(iproute2 openmpi-bin libopenmpi-dev mpich libmpich-dev)
# The coarray tests use this for one of gfortran's dialects, and two_newer_gfortrans for the others.
test_packages+=(gfortran)
# These make the reference and the manual pages, and show the pages.
test_packages+=(doxygen lowdown man-db groff-base)
# The Python example runs with NumPy, and is checked against its types.
python_packages=(python3 python3-numpy)
test_packages+=("${python_packages[@]}")
# The graph examples are compared with NetworkX, whose PageRank needs SciPy.
test_packages+=(python3-networkx python3-scipy)
# Programs must work under these.
test_packages+=(gdb valgrind libjemalloc-dev)
# The race detector is tested with a second compiler, and with its OpenMP runtime.
test_packages+=(clang-14 libomp-14-dev)
# A browser opens the profile.
test_packages+=(chromium fonts-dejavu-core)
# With no RDMA device, scripts/rdma-vm emulates one.
rdma_packages=(ibverbs-providers qemu-system-x86 busybox-static kmod zstd iproute2)
lint_packages=(git clang-format-14 clang-tidy-22 shellcheck flake8 mypy "${python_packages[@]}")

# Prints the path of a gfortran from conda-forge, which it installs on first use.
conda_gfortran() {
  local prefix=$cache_dir/gfortran-$1
  if [[ ! -e $prefix/complete ]]; then
    echo "Installing gfortran $1" >&2
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "gfortran=$1" >&2 || return
    touch "$prefix/complete"
  fi
  echo "$prefix/bin/gfortran"
}

# Prints gfortran 15 and 16 as a list for CMake, or nothing on a machine with no micromamba.
two_newer_gfortrans() {
  command -v micromamba >/dev/null || return 0
  local older newer
  older=$(conda_gfortran 15) && newer=$(conda_gfortran 16) && echo "$older;$newer"
}

# Configures build/PRESET, tests included.
configure_with_tests() {
  require_packages "${build_packages[@]}" "${test_packages[@]}" "${rdma_packages[@]}"
  local gfortrans
  gfortrans=$(two_newer_gfortrans)
  cmake -S "$project_dir" --preset "$1" "-DPGAS_MORE_GFORTRANS=$gfortrans"
}

# Builds the named targets in build/release, needing nothing that only the tests need.
build_release_targets() {
  require_packages "${build_packages[@]}"
  cmake -S "$project_dir" --preset release -DBUILD_TESTING=OFF --log-level=WARNING >/dev/null
  cmake --build "$project_dir/build/release" --target "$@" >&2
}
