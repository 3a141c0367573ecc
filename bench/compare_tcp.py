"""Times two nodes over TCP, beside UCX and Open MPI. Run it through scripts/bench."""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import chart
from compare import OPEN_MPI_SETTINGS, add_chart_argument, chart_path, print_beside, print_irregular
from driver import Library, add_common_arguments, figure, print_table
from examples import build_examples, reported_ms
from ucx_perftest import UcxTest, cpus_of_two_pes, require_private_network, time_ucx

# Keeps both libraries off shared memory.
TCP_SETTINGS = {
    "PGAS_TRANSPORT": "ucx",
    "PGAS_PES_PER_NODE": "1",
    "UCX_TLS": "self,tcp",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
}

# Rows of yardstick.c that run only if they are named. Open MPI hangs in the second kind, as it
# serves nobody while a program polls its own memory.
NETWORK_ROWS = ["put_then_flag", *(f"set_{collective}_{size}" for size in ("8", "1m")
                                   for collective in ("reduce", "broadcast", "fcollect"))]
POLLING_ROWS = ["polled_round_trip", "burst_then_flag", "g_after_barrier"]

UCX_TEST_OF_ROW = {
    "round_trip": UcxTest("ucp_put_lat", 8, 20_000, messages_per_row=2),
    "g": UcxTest("ucp_get", 8, 1_000),
    "am_round_trip": UcxTest("ucp_am_lat", 8, 20_000, messages_per_row=2),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench --tcp", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Times two nodes over TCP on loopback, beside ucx_perftest and Open MPI.")
    parser.add_argument("--tcp", action="store_true", help=argparse.SUPPRESS)
    add_common_arguments(parser, "yardstick.c")
    add_chart_argument(parser)
    return parser.parse_args(namespace=argparse.Namespace(rows=[]))


def main() -> None:
    options = parse_arguments()
    require_private_network()
    os.environ.update(OPEN_MPI_SETTINGS | TCP_SETTINGS)
    ucx_ns: dict[str, list[float]] = defaultdict(list)
    gups_ms: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="pgas-bench-") as scratch:
        ours = Library([str(options.bin / "oshcc")], [str(options.bin / "oshrun")],
                       Path(scratch, "pgas"))
        peer = Library(["/usr/bin/oshcc"], ["/usr/bin/oshrun"], Path(scratch, "peer"))
        irregular = Library(ours.oshcc, ours.oshrun, Path(scratch, "irregular"))
        ours.build("yardstick", "messages")
        peer.build("yardstick")
        irregular.build("irregular")
        build_examples(ours)
        cpus = cpus_of_two_pes(ours)
        for run in range(options.runs):
            print(f"run {run + 1} of {options.runs}", file=sys.stderr)
            for rows in [options.rows] if options.rows else [[], NETWORK_ROWS, POLLING_ROWS]:
                if not set(rows) & set(POLLING_ROWS):
                    peer.time_rows("yardstick", 2, rows)
                ours.time_rows("yardstick", 2, rows)
            if not options.rows:
                irregular.time_rows("irregular", 2, [])
            ours.time_rows("messages", 2, ["am_round_trip"])
            for row in UCX_TEST_OF_ROW.keys() & ours.row_ns.keys():
                ucx_ns[row].append(time_ucx(UCX_TEST_OF_ROW[row], "tcp", *cpus))
            for in_a_session in () if options.rows else ("0", "1"):
                gups_ms[in_a_session].append(reported_ms(ours, 2, "gups", "17", in_a_session))

    table = [["ns", "pgas", "UCX", "UCX test", "pgas / UCX"]]
    for row in sorted(ucx_ns):
        our_ns, their_ns = median(ours.row_ns[row]), median(ucx_ns[row])
        table.append([row, figure(our_ns), figure(their_ns), UCX_TEST_OF_ROW[row].name,
                      figure(our_ns / their_ns)])
    print(f"Medians of {options.runs} runs on 2 nodes.\n")
    print_table(table)
    print()
    speedups = print_beside("ns", ours.row_ns, {"Open MPI": peer.row_ns})
    if polled := [row for row in POLLING_ROWS if row in ours.row_ns]:
        print_table([["ns", "pgas"], *([row, figure(median(ours.row_ns[row]))] for row in polled)])
        print()
    if not options.rows:
        chart.draw(chart.Panel.TCP, speedups, chart_path(options))
        print_irregular(irregular)
        print()
        alone, batched = median(gups_ms["0"]), median(gups_ms["1"])
        print_table([["ms", "with no session", "in a session", "ratio"],
                     ["gups", figure(alone), figure(batched), figure(alone / batched)]])


if __name__ == "__main__":
    main()
