"""Times pgas beside other OpenSHMEM libraries. Run it through scripts/bench."""

import argparse
import os
import shlex
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import median

import chart
from driver import Library, add_common_arguments, figure, positive, print_table
from examples import build_examples, start_to_exit_ms, time_examples, write_numbers

Samples = Mapping[str, list[float]]

STARTS_PER_RUN = 3
CROWD_PER_CORE = 8
INLINE_ROWS = ["p", "p_static", "g", "g_static", "fetch_add", "random_add"]
# Their time goes to trips between cores, which a virtual machine's host moves near and far.
CROSSING_ROWS = ["round_trip", "barrier", "reduce_8", "broadcast_8", "lock", "malloc_free"]
MORE_CROSSINGS_PER_RUN = 4
FAR_OVER_NEAR = 2.5

# Lets Open MPI run as root, with more PEs than cores, and over shared memory.
OPEN_MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_memory": "^patcher",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "UCX_TLS": "self,sm",
    "UCX_NET_DEVICES": "lo",
}


def print_beside(unit: str, ours: Samples, peers: Mapping[str, Samples],
                 floors: Library | None = None) -> dict[str, float]:
    """Prints the medians of the rows that a peer has, and returns the best peer's over ours."""
    speedups = {}
    table = [[unit, "pgas", *peers, "best peer / pgas",
              *(["floor", "pgas / floor"] if floors else [])]]
    for row, samples in ours.items():
        theirs = [median(peer[row]) if row in peer else None for peer in peers.values()]
        if any(theirs):
            speedups[row] = min(filter(None, theirs)) / median(samples)
            table.append([row, figure(median(samples)),
                          *(figure(each) if each else "-" for each in theirs),
                          figure(speedups[row]), *(floors.floor_cells(row) if floors else [])])
    print_table(table)
    print()
    return speedups


def split_by_distance(libraries: list[Library], row: str) -> None:
    """Makes two rows of one, so that like runs are compared. Each run's floor says which it is."""
    if not all(library.floor_ns[row] for library in libraries):
        return
    limit = FAR_OVER_NEAR * min(min(library.floor_ns[row]) for library in libraries)
    runs = [list(zip(each.row_ns.pop(row), each.floor_ns.pop(row))) for each in libraries]
    for name, is_far in (f"{row}, near", False), (f"{row}, far", True):
        alike = [[(ns, floor) for ns, floor in own if (floor > limit) == is_far] for own in runs]
        if all(alike):
            for library, own in zip(libraries, alike):
                library.row_ns[name] = [ns for ns, _ in own]
                library.floor_ns[name] = [floor for _, floor in own]


def print_inline(inline: Library) -> None:
    print_table([["with PGAS_INLINE, ns", "pgas", "floor", "pgas / floor"],
                 *([row, figure(median(samples)), *inline.floor_cells(row)]
                   for row, samples in inline.row_ns.items())])
    print()


def print_irregular(irregular: Library) -> None:
    """Its floor is the same work packed by hand."""
    add = median(irregular.row_ns["add"])
    print_table([["irregular, ns", "pgas", "by hand", "pgas / by hand", "pgas / add"],
                 *([row, figure(median(samples)), *irregular.floor_cells(row),
                    figure(median(samples) / add)] for row, samples in irregular.row_ns.items())])


def add_chart_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--chart", type=Path, metavar="FILE",
                        help="where the SVG chart goes, if not beside the directory of --bin")


def chart_path(options: argparse.Namespace) -> Path:
    return Path(options.chart or options.bin.parent / "bench.svg")


def print_threads(threaded: Library) -> None:
    one, two = median(threaded.row_ns["one_thread"]), median(threaded.row_ns["two_threads"])
    print_table([["ns for each put", "one thread", "two threads", "one / two"],
                 ["private contexts", figure(one), figure(two), figure(one / two)]])
    print()


def time_jobs(library: Library, options: argparse.Namespace, numbers: Path,
              into: dict[str, list[float]]) -> None:
    for pes in options.start_pes * STARTS_PER_RUN:
        into[f"start to exit, {pes} PEs"].append(start_to_exit_ms(library, pes, "startup"))
    if not options.rows:
        for example, milliseconds in time_examples(library, options.pes, numbers).items():
            into[example].append(milliseconds)


def time_crowded_barrier(library: Library) -> None:
    pes = CROWD_PER_CORE * len(os.sched_getaffinity(0))
    _, ns, _ = library.launch("yardstick", pes, "barrier").splitlines()[-1].split()
    library.row_ns[f"barrier, {pes} PEs"].append(float(ns))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Times pgas beside other OpenSHMEM libraries.",
        epilog="For the others, add --messages, --tcp, --verbs, --cxx or --modes to --help.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add_common_arguments(parser, "yardstick.c")
    parser.add_argument("--pes", type=positive, default=2, help="PEs for the rows; floors need 2")
    parser.add_argument("--start-pes", type=positive, nargs="+", default=[2, 16], metavar="PES",
                        help="sizes of the jobs timed from start to exit")
    parser.add_argument("--peer-oshcc", default="/usr/bin/oshcc", metavar="COMMAND",
                        help="the first peer's compiler")
    parser.add_argument("--peer-oshrun", default="/usr/bin/oshrun", metavar="COMMAND",
                        help="the first peer's launcher, with any flags")
    parser.add_argument("--also", nargs=3, action="append", default=[],
                        metavar=("NAME", "OSHCC", "OSHRUN"), help="one more peer")
    add_chart_argument(parser)
    return parser.parse_args(namespace=argparse.Namespace(rows=[]))


def compare(options: argparse.Namespace, scratch: Path) -> None:
    oshcc, oshrun = [str(options.bin / "oshcc")], [str(options.bin / "oshrun")]
    first_peer = "Open MPI" if options.peer_oshcc == "/usr/bin/oshcc" else "peer"
    ours = Library(oshcc, oshrun, scratch / "pgas")
    peers = {name: Library(shlex.split(compiler), shlex.split(launcher), scratch / str(index))
             for index, (name, compiler, launcher) in enumerate(
                 [(first_peer, options.peer_oshcc, options.peer_oshrun), *options.also])}
    inline = Library([*oshcc, "-DPGAS_INLINE"], oshrun, scratch / "inline")
    threaded = Library([*oshcc, "-pthread"], [*oshrun, "--bind-to", "none"], scratch / "threads")
    irregular = Library(oshcc, oshrun, scratch / "irregular")
    inline_rows = [row for row in options.rows or INLINE_ROWS if row in INLINE_ROWS]
    crossing_rows = [row for row in options.rows or CROSSING_ROWS if row in CROSSING_ROWS]

    libraries = {"pgas": ours} | peers
    for library in libraries.values():
        library.build("yardstick", "startup")
        if not options.rows:
            build_examples(library)
    inline.build("yardstick")
    threaded.build("threads")
    irregular.build("irregular")
    write_numbers(scratch / "numbers")

    job_ms: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in libraries}
    for run in range(options.runs):
        print(f"run {run + 1} of {options.runs}", file=sys.stderr)
        for name, library in libraries.items():
            library.time_rows("yardstick", options.pes, options.rows)
            time_jobs(library, options, scratch / "numbers", job_ms[name])
        if crossing_rows:
            for library in [*libraries.values()] * MORE_CROSSINGS_PER_RUN:
                library.time_rows("yardstick", options.pes, crossing_rows)
        if inline_rows:
            inline.time_rows("yardstick", options.pes, inline_rows)
        if not options.rows:
            threaded.time_rows("threads", 2, [])
            irregular.time_rows("irregular", 2, [])
            # A library that only spins takes minutes over this, so further peers are spared.
            time_crowded_barrier(ours)
            time_crowded_barrier(peers[first_peer])

    for row in crossing_rows:
        split_by_distance([*libraries.values()], row)
    print(f"Medians of {options.runs} runs on {options.pes} PEs.\n")
    speedups = print_beside("ns", ours.row_ns, {name: peers[name].row_ns for name in peers}, ours)
    speedups |= print_beside("ms", job_ms.pop("pgas"), job_ms)
    if inline_rows:
        print_inline(inline)
    if not options.rows:
        print_threads(threaded)
        print_irregular(irregular)
    chart.draw(chart.Panel.HOST, speedups, chart_path(options))


def main() -> None:
    options = parse_arguments()
    os.environ.update(OPEN_MPI_SETTINGS | dict(os.environ))
    with tempfile.TemporaryDirectory(prefix="pgas-bench-") as scratch:
        compare(options, Path(scratch))


if __name__ == "__main__":
    main()
