"""Times coarray Fortran beside OpenCoarrays. Run it through scripts/bench."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from compare import OPEN_MPI_SETTINGS
from compare_tcp import TCP_SETTINGS
from driver import SOURCES, Library, add_common_arguments, execute, figure, print_table
from ucx_perftest import require_private_network

EXAMPLES = ["halo", "farm"]
PEER = "OpenCoarrays"

# Debian turns off the one-sided component of Open MPI that works over TCP.
NETWORKS: dict[str, dict[str, str]] = {
    "On a node": {},
    "Over TCP": TCP_SETTINGS | {"OMPI_MCA_osc": "pt2pt"},
}


def build(library: Library, *bench_flags: str) -> None:
    library.directory.mkdir()
    sources = {name: [str(SOURCES.parent / "examples" / f"{name}.f90")] for name in EXAMPLES}
    sources["coarrays"] = [*bench_flags, str(SOURCES / "coarrays.F90")]
    for name, arguments in sources.items():
        execute([*library.oshcc, "-O2", *arguments, "-o", str(library.directory / name)])


def time_once(library: Library, rows: list[str]) -> None:
    library.time_rows("coarrays", 2, rows)
    for example in [] if rows else EXAMPLES:
        start = time.perf_counter_ns()
        library.launch(example, 2)
        library.row_ns[f"{example}, start to exit"].append(time.perf_counter_ns() - start)


def print_results(libraries: dict[str, Library]) -> None:
    ours = {name: library for name, library in libraries.items() if name != PEER}
    heading = ["ns", PEER]
    for name in ours:
        heading += [name, "times as fast", "in floors"]
    table = [heading]
    for row, peer_ns in libraries[PEER].row_ns.items():
        table.append([row, figure(median(peer_ns))])
        for library in ours.values():
            ns = median(library.row_ns[row])
            table[-1] += [figure(ns), figure(median(peer_ns) / ns), library.floor_cells(row)[1]]
    print_table(table)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench --fortran", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Times the same coarray programs on pgas and on Debian's OpenCoarrays, on one "
                    "node and over TCP on loopback. A floor is shmem_putmem or shmem_getmem.")
    parser.add_argument("--fortran", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--newer", metavar="GFORTRAN", help="a second compiler, for pgas alone")
    add_common_arguments(parser, "coarrays.F90")
    return parser.parse_args(namespace=argparse.Namespace(rows=[]))


def main() -> None:
    options = parse_arguments()
    require_private_network()
    with tempfile.TemporaryDirectory(prefix="pgas-bench-") as scratch:
        libraries = {PEER: Library(["caf.openmpi"], ["mpirun.openmpi"], Path(scratch, PEER))}
        build(libraries[PEER])
        for compiler in ["gfortran", options.newer] if options.newer else ["gfortran"]:
            version = execute([compiler, "-dumpversion"]).strip().split(".")[0]
            oshfort = ["env", f"SHMEM_FC={compiler}", str(options.bin / "oshfort")]
            library = Library(oshfort, [str(options.bin / "oshrun")], Path(scratch, version))
            build(library, "-DWITH_OPENSHMEM")
            libraries[f"gfortran {version}"] = library

        for network, settings in NETWORKS.items():
            os.environ.update(OPEN_MPI_SETTINGS | settings)
            for run in range(options.runs):
                print(f"{network}: run {run + 1} of {options.runs}", file=sys.stderr)
                for library in libraries.values():
                    time_once(library, options.rows)
            print(f"\n{network}, medians of {options.runs} runs on 2 images.\n")
            print_results(libraries)
            for library in libraries.values():
                library.row_ns.clear()
                library.floor_ns.clear()


if __name__ == "__main__":
    main()
