"""Times pgas beside another OpenSHMEM library. Run it through scripts/bench."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

SOURCES = Path(__file__).resolve().parent
JOB_TIME_LIMIT_S = 600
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


def execute(command: list[str]) -> str:
    """Returns the command's output, or ends the comparison if it fails."""
    try:
        # timeout sends SIGTERM, which lets a launcher end its PEs.
        return subprocess.run(
            ["timeout", "--foreground", "--verbose", str(JOB_TIME_LIMIT_S), *command],
            env=OPEN_MPI_SETTINGS | dict(os.environ),
            stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True,
        ).stdout
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.stderr}bench: status {error.returncode} from: {shlex.join(command)}")


@dataclass
class Library:
    """An OpenSHMEM implementation, and its samples so far."""

    oshcc: list[str]
    oshrun: list[str]
    directory: Path
    row_ns: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    floor_ns: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    start_ms: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))

    def build(self) -> None:
        self.directory.mkdir()
        for program in ("yardstick", "startup"):
            source, output = SOURCES / f"{program}.c", self.directory / program
            execute([*self.oshcc, "-O2", str(source), "-o", str(output)])

    def launch(self, program: str, pes: int, *arguments: str) -> str:
        return execute([*self.oshrun, "-np", str(pes), str(self.directory / program), *arguments])

    def time_rows(self, pes: int, rows: list[str]) -> None:
        for line in self.launch("yardstick", pes, *rows).splitlines():
            match line.split():
                case [row, ns, floor]:
                    self.row_ns[row].append(float(ns))
                    if floor != "-":
                        self.floor_ns[row].append(float(floor))
                case _:
                    print(line, file=sys.stderr)  # UCX writes its warnings to standard output.

    def time_start(self, pes: int) -> None:
        start = time.perf_counter()
        self.launch("startup", pes)
        self.start_ms[pes].append((time.perf_counter() - start) * 1e3)


def print_table(rows: list[list[str]]) -> None:
    """Prints Markdown that also lines up in a terminal. The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    for name, *figures in [rows[0], rule, *rows[1:]]:
        cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        print(f"| {' | '.join(cells)} |")


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def print_rows(ours: Library, peer: Library) -> None:
    table = [["ns", "floor", "pgas", "peer", "pgas / floor", "peer / pgas"]]
    for row, samples in ours.row_ns.items():
        our_ns, peer_ns = median(samples), median(peer.row_ns[row])
        floor = to_floor = "-"
        if floors := ours.floor_ns[row]:
            floor = figure(median(floors))
            # Paired within a run: on a virtual machine the floor itself moves between runs.
            to_floor = figure(median(ns / bare for ns, bare in zip(samples, floors)))
        table.append(
            [row, floor, figure(our_ns), figure(peer_ns), to_floor, figure(peer_ns / our_ns)])
    print_table(table)


def print_starts(ours: Library, peer: Library) -> None:
    table = [["start to exit, ms", "pgas", "peer", "peer / pgas"]]
    for pes, samples in ours.start_ms.items():
        our_ms, peer_ms = median(samples), median(peer.start_ms[pes])
        table.append([f"{pes} PEs", figure(our_ms), figure(peer_ms), figure(peer_ms / our_ms)])
    print_table(table)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above zero")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Times pgas beside another OpenSHMEM library.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", default=argparse.SUPPRESS,
                        help="rows of bench/yardstick.c (default: all)")
    parser.add_argument("--runs", type=positive, default=7, help="alternating runs of each library")
    parser.add_argument("--pes", type=positive, default=2, help="PEs for the rows; floors need 2")
    parser.add_argument("--start-pes", type=positive, nargs="+", default=[2, 16], metavar="PES",
                        help="sizes of the jobs timed from start to exit")
    parser.add_argument("--bin", type=Path, default=SOURCES.parent / "build/release/bin",
                        metavar="DIR", help="where pgas's oshcc and oshrun are")
    parser.add_argument("--peer-oshcc", default="/usr/bin/oshcc", metavar="COMMAND",
                        help="the other library's compiler")
    parser.add_argument("--peer-oshrun", default="/usr/bin/oshrun", metavar="COMMAND",
                        help="the other library's launcher, with any flags")
    return parser.parse_args(namespace=argparse.Namespace(rows=[]))


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="pgas-bench-") as scratch:
        ours = Library([str(options.bin / "oshcc")], [str(options.bin / "oshrun")],
                       Path(scratch, "pgas"))
        peer = Library(shlex.split(options.peer_oshcc), shlex.split(options.peer_oshrun),
                       Path(scratch, "peer"))
        ours.build()
        peer.build()
        for run in range(options.runs):
            print(f"run {run + 1} of {options.runs}", file=sys.stderr)
            for library in (ours, peer):
                library.time_rows(options.pes, options.rows)
            for pes in options.start_pes * STARTS_PER_RUN:
                for library in (ours, peer):
                    library.time_start(pes)

    print(f"Medians of {options.runs} runs on {options.pes} PEs. Peer: {options.peer_oshrun}\n")
    print_rows(ours, peer)
    print()
    print_starts(ours, peer)


if __name__ == "__main__":
    main()
