"""Times pgas beside another OpenSHMEM library. Run it through scripts/bench."""

import argparse
import os
import shlex
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from driver import Library, add_common_arguments, figure, positive, print_table

STARTS_PER_RUN = 5

# Lets Open MPI run as root, with more PEs than cores, and over shared memory.
OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_memory": "^patcher",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "UCX_TLS": "self,sm",
    "UCX_NET_DEVICES": "lo",
}


def start_to_exit_ms(library: Library, pes: int) -> float:
    start = time.perf_counter()
    library.launch("startup", pes)
    return (time.perf_counter() - start) * 1e3


def print_rows(ours: Library, peer: Library) -> None:
    table = [["ns", "floor", "pgas", "peer", "pgas / floor", "peer / pgas"]]
    for row, samples in peer.row_ns.items():
        our_ns, peer_ns = median(ours.row_ns[row]), median(samples)
        floor, to_floor = ours.floor_cells(row)
        table.append(
            [row, floor, figure(our_ns), figure(peer_ns), to_floor, figure(peer_ns / our_ns)])
    print_table(table)


def print_starts(starts: dict[int, list[tuple[float, float]]]) -> None:
    table = [["start to exit, ms", "pgas", "peer", "peer / pgas"]]
    for pes, pairs in starts.items():
        our_ms, peer_ms = median(ours for ours, _ in pairs), median(peer for _, peer in pairs)
        table.append([f"{pes} PEs", figure(our_ms), figure(peer_ms), figure(peer_ms / our_ms)])
    print_table(table)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Times pgas beside another OpenSHMEM library.",
        epilog="To time messages instead, see scripts/bench --messages --help.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add_common_arguments(parser, "yardstick.c")
    parser.add_argument("--pes", type=positive, default=2, help="PEs for the rows; floors need 2")
    parser.add_argument("--start-pes", type=positive, nargs="+", default=[2, 16], metavar="PES",
                        help="sizes of the jobs timed from start to exit")
    parser.add_argument("--peer-oshcc", default="/usr/bin/oshcc", metavar="COMMAND",
                        help="the other library's compiler")
    parser.add_argument("--peer-oshrun", default="/usr/bin/oshrun", metavar="COMMAND",
                        help="the other library's launcher, with any flags")
    return parser.parse_args(namespace=argparse.Namespace(rows=[]))


def main() -> None:
    options = parse_arguments()
    os.environ.update(OPEN_MPI_SETTINGS | dict(os.environ))
    starts: dict[int, list[tuple[float, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="pgas-bench-") as scratch:
        ours = Library([str(options.bin / "oshcc")], [str(options.bin / "oshrun")],
                       Path(scratch, "pgas"))
        peer = Library(shlex.split(options.peer_oshcc), shlex.split(options.peer_oshrun),
                       Path(scratch, "peer"))
        ours.build("yardstick", "startup")
        peer.build("yardstick", "startup")
        for run in range(options.runs):
            print(f"run {run + 1} of {options.runs}", file=sys.stderr)
            for library in (ours, peer):
                library.time_rows("yardstick", options.pes, options.rows)
            for pes in options.start_pes * STARTS_PER_RUN:
                starts[pes].append((start_to_exit_ms(ours, pes), start_to_exit_ms(peer, pes)))

    print(f"Medians of {options.runs} runs on {options.pes} PEs. Peer: {options.peer_oshrun}\n")
    print_rows(ours, peer)
    print()
    print_starts(starts)


if __name__ == "__main__":
    main()
