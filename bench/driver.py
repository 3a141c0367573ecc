"""What the benchmark drivers share: running jobs and printing tables."""

import argparse
import shlex
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

SOURCES = Path(__file__).resolve().parent
JOB_TIME_LIMIT_S = 600


def time_limited(command: list[str]) -> list[str]:
    # timeout sends SIGTERM, which lets a launcher end its PEs.
    return ["timeout", "--foreground", "--verbose", str(JOB_TIME_LIMIT_S), *command]


def execute(command: list[str]) -> str:
    """Returns the command's output, or ends the comparison if it fails."""
    try:
        return subprocess.run(time_limited(command), stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, check=True).stdout
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.stdout}{error.stderr}"
                 f"bench: status {error.returncode} from: {shlex.join(command)}")


@contextmanager
def serving(command: list[str], port: int) -> Iterator[None]:
    """Runs a server for one client, which may start once it listens."""
    with subprocess.Popen(time_limited(command), stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL) as server:
        try:
            while not execute(["ss", "--no-header", "--listening", "--tcp", f"sport {port}"]):
                if server.poll() is not None:
                    sys.exit(f"bench: status {server.returncode} from: {shlex.join(command)}")
                time.sleep(0.01)
            yield
            server.wait()
        finally:
            server.terminate()  # If the client failed, the server is still waiting for it.


@dataclass
class Library:
    """An OpenSHMEM implementation, and its samples so far."""

    oshcc: list[str]
    oshrun: list[str]
    directory: Path
    row_ns: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    floor_ns: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def build(self, *programs: str, suffix: str = ".c") -> None:
        self.directory.mkdir()
        for program in programs:
            source, output = SOURCES / f"{program}{suffix}", self.directory / program
            execute([*self.oshcc, "-O2", str(source), "-o", str(output)])

    def launch(self, program: str, pes: int, *arguments: str) -> str:
        return execute([*self.oshrun, "-np", str(pes), str(self.directory / program), *arguments])

    def time_rows(self, program: str, pes: int, rows: list[str]) -> None:
        for line in self.launch(program, pes, *rows).splitlines():
            match line.split():
                case [row, ns, floor]:
                    self.row_ns[row].append(float(ns))
                    if floor != "-":
                        self.floor_ns[row].append(float(floor))
                case _:
                    print(line, file=sys.stderr)  # UCX writes its warnings to standard output.

    def floor_cells(self, row: str) -> tuple[str, str]:
        """Returns the row's floor, and how many times as long the row took."""
        if not self.floor_ns[row]:
            return "-", "-"
        return figure(median(self.floor_ns[row])), figure(median(self.in_floors(row)))

    def in_floors(self, row: str) -> list[float]:
        """Paired within a run: on a virtual machine the floor itself moves between runs."""
        return [ns / bare for ns, bare in zip(self.row_ns[row], self.floor_ns[row])]


def print_table(rows: list[list[str]]) -> None:
    """Prints Markdown that also lines up in a terminal. The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    for name, *figures in [rows[0], rule, *rows[1:]]:
        cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        print(f"| {' | '.join(cells)} |")


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above zero")
    return int(text)


def add_common_arguments(parser: argparse.ArgumentParser, rows_source: str) -> None:
    parser.add_argument("rows", nargs="*", metavar="ROW", default=argparse.SUPPRESS,
                        help=f"rows of bench/{rows_source} (default: all)")
    parser.add_argument("--runs", type=positive, default=7, help="alternating runs of each library")
    parser.add_argument("--bin", type=Path, default=SOURCES.parent / "build/release/bin",
                        metavar="DIR", help="where pgas's oshcc and oshrun are")
