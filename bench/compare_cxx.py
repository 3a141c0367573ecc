"""Times the C++ interface beside the same work without it. Run it through scripts/bench."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from driver import Library, add_common_arguments, figure, print_table


def compare_with_floors(pgas: Library, rows: list[str], runs: int) -> None:
    for run in range(runs):
        print(f"run {run + 1} of {runs}", file=sys.stderr)
        pgas.time_rows("cxx", 2, rows)
    print(f"Medians of {runs} runs on 2 PEs.\n")
    print_table([["ns", "C++", "floor", "C++ / floor"],
                 *([row, figure(median(samples)), *pgas.floor_cells(row)]
                   for row, samples in pgas.row_ns.items())])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench --cxx", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Times pgas::ptr beside bare loads and stores, and rpc and post beside bare "
                    "active messages.")
    parser.add_argument("--cxx", action="store_true", help=argparse.SUPPRESS)
    add_common_arguments(parser, "cxx.cpp")
    return parser.parse_args(namespace=argparse.Namespace(rows=[]))


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="pgas-bench-") as scratch:
        oshrun = [str(options.bin / "oshrun"), "--bind-to", "core"]
        pgas = Library([str(options.bin / "oshc++"), "-std=c++20"], oshrun, Path(scratch, "pgas"))
        pgas.build("cxx", suffix=".cpp")
        compare_with_floors(pgas, options.rows, options.runs)


if __name__ == "__main__":
    main()
