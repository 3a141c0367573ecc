"""Times two nodes over libfabric's tcp provider. Run it through scripts/bench."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from compare import print_irregular
from driver import Library, add_common_arguments, execute, figure, print_table, serving
from ucx_perftest import cpus_of_two_pes, require_private_network

SETTINGS = {
    "PGAS_TRANSPORT": "ofi",
    "PGAS_PES_PER_NODE": "1",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
}
PORT = 47592  # The default of fi_pingpong.
ROUND_TRIPS = 50_000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench --ofi", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Times two nodes over libfabric's tcp provider, beside fi_pingpong.")
    parser.add_argument("--ofi", action="store_true", help=argparse.SUPPRESS)
    add_common_arguments(parser, "irregular.c")
    return parser.parse_args(namespace=argparse.Namespace(rows=[]))


def time_pingpong(server_cpus: str, client_cpus: str) -> float:
    """Returns the ns of a round trip, which is two transfers."""
    pingpong = ["fi_pingpong", "-e", "rdm", "-S", "8", "-I", str(ROUND_TRIPS)]
    with serving(["taskset", "-c", server_cpus, *pingpong], PORT):
        output = execute(["taskset", "-c", client_cpus, *pingpong, "127.0.0.1"])
    names, figures = map(str.split, output.splitlines())
    return 2e3 * float(figures[names.index("usec/xfer")])


def main() -> None:
    options = parse_arguments()
    require_private_network()
    os.environ.update(SETTINGS)
    pingpong_ns = []
    rows = sorted({"add", *options.rows}) if options.rows else []  # The others are compared to it.
    with tempfile.TemporaryDirectory(prefix="pgas-bench-") as scratch:
        ours = Library([str(options.bin / "oshcc")], [str(options.bin / "oshrun")],
                       Path(scratch, "pgas"))
        irregular = Library(ours.oshcc, ours.oshrun, Path(scratch, "irregular"))
        ours.build("yardstick")
        irregular.build("irregular")
        cpus = cpus_of_two_pes(ours)
        for run in range(options.runs):
            print(f"run {run + 1} of {options.runs}", file=sys.stderr)
            ours.time_rows("yardstick", 2, ["round_trip"])
            pingpong_ns.append(time_pingpong(*cpus))
            irregular.time_rows("irregular", 2, rows)

    our_ns, their_ns = median(ours.row_ns["round_trip"]), median(pingpong_ns)
    print(f"Medians of {options.runs} runs on 2 nodes.\n")
    print_table([["ns", "pgas", "fi_pingpong", "pgas / fi_pingpong"],
                 ["round_trip", figure(our_ns), figure(their_ns), figure(our_ns / their_ns)]])
    print()
    print_irregular(irregular)


if __name__ == "__main__":
    main()
