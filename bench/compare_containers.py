"""Times the C++ containers beside their baselines. Run it through scripts/bench."""

import argparse
import os
import shlex
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from compare import OPEN_MPI_SETTINGS
from compare_tcp import TCP_SETTINGS
from driver import Library, add_common_arguments, execute, figure, print_table
from ucx_perftest import require_private_network

# The elements, keys, words or vertices of each row. It is also run at ten times that size.
SIZES = {"add_long": 1_000_000, "add_double": 1_000_000, "gather": 1_000_000, "update": 1_000_000,
         "words": 2_000_000, "pagerank": 200_000}
# These baselines are one process, whose threads may use every core.
SINGLE_PROCESS = {"words", "pagerank"}

SETTINGS_OF_PATH = {"node": {"OMPI_MCA_btl": "self,vader"}, "TCP": TCP_SETTINGS}

# A row, the path between its two PEs, and the factor of its size.
Case = tuple[str, str, int]


def launcher(path: str, *command: str) -> list[str]:
    settings = (f"{name}={value}" for name, value in SETTINGS_OF_PATH[path].items())
    return ["env", *settings, *command]


class Comparison:
    """The samples so far, by case and by side: pgas, baseline, or a peer's command."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.oshrun = str(options.bin / "oshrun")
        self.peers: list[str] = options.peer
        self.scratch = scratch
        self.ns: dict[tuple[Case, str], list[float]] = defaultdict(list)
        self.kib: dict[tuple[Case, str], list[float]] = defaultdict(list)
        compiler = [str(options.bin / "oshc++"), "-std=c++20", "-fopenmp"]
        Library(compiler, [], scratch / "pgas").build("containers", suffix=".cpp")
        self.program = str(scratch / "pgas/containers")

    def text_of(self, words: int) -> str:
        file = self.scratch / f"{words}.txt"
        if not file.exists():
            execute([self.program, "text", "pgas", str(words), str(file)])
        return str(file)

    def sample(self, case: Case) -> None:
        row, path, factor = case
        size = SIZES[row] * factor
        text = [self.text_of(size)] if row == "words" else []
        for side in "pgas", "baseline":
            alone = side == "baseline" and row in SINGLE_PROCESS
            placing = ("-n 1 --bind-to none" if alone else "-n 2 --bind-to core").split()
            ns, kib = execute(launcher(path, self.oshrun, *placing, self.program, row, side,
                                       str(size), *text)).split()
            self.ns[case, side].append(float(ns))
            self.kib[case, side].append(float(kib))
        for peer in self.peers if row == "words" else []:
            program, *arguments = shlex.split(peer)
            output = execute(launcher(path, "mpirun.openmpi", "-n", "2", "--mca", "pml", "ob1",
                                      program, *text, *arguments))
            self.ns[case, peer].append(float(output.split()[0]) * 1e9 / size)

    def beside(self, case: Case, other: str) -> list[str]:
        """Ratios are paired within a run, as the machine's speed moves between runs."""
        ours, theirs = self.ns[case, "pgas"], self.ns[case, other]
        ratios = [one / two for one, two in zip(ours, theirs)]
        return [figure(median(samples)) for samples in (ours, theirs, ratios)]

    def growth(self, row: str, path: str) -> list[str]:
        def ratio(samples: dict[tuple[Case, str], list[float]], side: str) -> float:
            return median(samples[(row, path, 10), side]) / median(samples[(row, path, 1), side])

        sides = "pgas", "baseline"
        return [*(figure(10 * ratio(self.ns, side)) for side in sides),
                *(figure(ratio(self.kib, side)) for side in sides)]

    def report(self, pairs: list[tuple[str, str]]) -> None:
        columns = ["pgas", "baseline", "ratio"]
        table = [["ns", *columns, *(f"{column} at 10 ×" for column in columns)]]
        for row, path in pairs:
            for other in ["baseline", *(self.peers if row == "words" else [])]:
                name = f"{row}, {path}" + ("" if other == "baseline" else f", {Path(other).name}")
                table.append([name, *self.beside((row, path, 1), other),
                              *self.beside((row, path, 10), other)])
        print_table(table)
        print()
        print_table([["10 × the size", "time", "baseline's time", "memory", "baseline's memory"],
                     *([f"{row}, {path}", *self.growth(row, path)] for row, path in pairs)])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench --containers", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Times pgas::array and pgas::map on a node and over TCP, beside packing by "
                    "hand, std::unordered_map and OpenMP.")
    parser.add_argument("--containers", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--peer", action="append", default=[], metavar="'PROGRAM [ARGUMENT...]'",
                        help="a word count for Open MPI, which gets the file before its arguments, "
                             "and prints its seconds first")
    add_common_arguments(parser, "containers.cpp")
    options = parser.parse_args(namespace=argparse.Namespace(rows=[]))
    for row in set(options.rows) - set(SIZES):
        parser.error(f"there is no row named '{row}'")
    return options


def main() -> None:
    options = parse_arguments()
    require_private_network()
    os.environ.update(OPEN_MPI_SETTINGS)
    pairs = [(row, path) for row in options.rows or SIZES for path in SETTINGS_OF_PATH]
    with tempfile.TemporaryDirectory(prefix="pgas-bench-") as scratch:
        comparison = Comparison(options, Path(scratch))
        for run in range(options.runs):
            print(f"run {run + 1} of {options.runs}", file=sys.stderr)
            for row, path in pairs:
                for factor in 1, 10:
                    comparison.sample((row, path, factor))
    print(f"Medians of {options.runs} runs on 2 PEs.\n")
    comparison.report(pairs)


if __name__ == "__main__":
    main()
