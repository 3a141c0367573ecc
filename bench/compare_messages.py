"""Times messages beside UCX, then as a job and a flood grow. Run it through scripts/bench."""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from driver import Library, add_common_arguments, figure, print_table
from ucx_perftest import UcxTest, cpus_of_two_pes, require_private_network, time_ucx

MIB = 1 << 20
POLL_PES = (2, 16, 256)
FLOOD_PES = 3
MOST_SCALING_RUNS = 3  # These jobs are long, and vary little.
# Payloads of 1 KiB from each sender. Even the first is several times the default PGAS_AM_BACKLOG.
FLOOD_COUNTS = (30_000, 300_000)

UCX_STREAM = UcxTest("ucp_am_bw", 8, 2_000_000)
UCX_RENDEZVOUS = UcxTest("tag_bw", MIB, 2_000)
UCX_TEST_OF_ROW = {
    "am_round_trip": UcxTest("ucp_am_lat", 8, 500_000, messages_per_row=2),
    "tag_round_trip": UcxTest("tag_lat", 8, 500_000, messages_per_row=2),
    "am_stream": UCX_STREAM,
    "am_stream_batched": UCX_STREAM,
    "rendezvous_1m": UCX_RENDEZVOUS,
    "private_1m": UCX_RENDEZVOUS,
}


def compare_with_ucx(pgas: Library, rows: list[str], runs: int) -> None:
    cpus = cpus_of_two_pes(pgas)
    ucx_ns: dict[UcxTest, list[float]] = defaultdict(list)
    for run in range(runs):
        print(f"run {run + 1} of {runs}", file=sys.stderr)
        pgas.time_rows("messages", 2, rows)
        for test in dict.fromkeys(UCX_TEST_OF_ROW[row] for row in pgas.row_ns):
            ucx_ns[test].append(time_ucx(test, "self,sm", *cpus))

    table = [["ns", "floor", "pgas", "UCX", "UCX test", "pgas / floor", "UCX / pgas"]]
    for row, samples in pgas.row_ns.items():
        test = UCX_TEST_OF_ROW[row]
        ours, theirs = median(samples), median(ucx_ns[test])
        floor, to_floor = pgas.floor_cells(row)
        table.append(
            [row, floor, figure(ours), figure(theirs), test.name, to_floor, figure(theirs / ours)])
    print(f"Medians of {runs} runs on 2 PEs.\n")
    print_table(table)


def print_growth(pgas: Library, heading: list[str], jobs: dict[str, tuple[int, list[str]]],
                 runs: int) -> None:
    """Prints the median result of each job of message_scaling, beside that of the first."""
    samples: dict[str, list[float]] = defaultdict(list)
    for _ in range(runs):
        for name, (pes, arguments) in jobs.items():
            samples[name].append(float(pgas.launch("message_scaling", pes, *arguments)))
    medians = [median(results) for results in samples.values()]
    print()
    print_table([[*heading, "ratio to first"],
                 *([name, figure(value), figure(value / medians[0])]
                   for name, value in zip(jobs, medians))])


def measure_scaling(pgas: Library, runs: int) -> None:
    polls = {f"{pes} PEs": (pes, ["poll"]) for pes in POLL_PES}
    print_growth(pgas, ["idle poll", "ns"], polls, runs)
    floods = {f"{count:,} payloads each": (FLOOD_PES, ["flood", str(count)])
              for count in FLOOD_COUNTS}
    print_growth(pgas, [f"flood from {FLOOD_PES - 1} PEs", "receiver's peak KiB"], floods, runs)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench --messages", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Times messages beside UCX's ucx_perftest. Then, unless rows are named, "
                    "measures a poll as the job grows and the receiver's memory as a flood does.")
    parser.add_argument("--messages", action="store_true", help=argparse.SUPPRESS)
    add_common_arguments(parser, "messages.c")
    return parser.parse_args(namespace=argparse.Namespace(rows=[]))


def main() -> None:
    options = parse_arguments()
    require_private_network()
    with tempfile.TemporaryDirectory(prefix="pgas-bench-") as scratch:
        oshrun = [str(options.bin / "oshrun"), "--bind-to", "core"]
        pgas = Library([str(options.bin / "oshcc")], oshrun, Path(scratch, "pgas"))
        pgas.build("messages", "message_scaling")
        compare_with_ucx(pgas, options.rows, options.runs)
        if not options.rows:
            measure_scaling(pgas, min(options.runs, MOST_SCALING_RUNS))


if __name__ == "__main__":
    main()
