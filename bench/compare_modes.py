"""Times the examples under each debugging mode. Run it through scripts/bench."""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from driver import SOURCES, Library, figure, positive, print_table
from examples import build_examples, reported_ms

EXAMPLES = {"heat": ["256", "5000"], "gups": ["17"]}


def compare(binaries: Path, runs: int, scratch: Path) -> None:
    oshcc, oshrun = [str(binaries / "oshcc")], str(binaries / "oshrun")
    modes: dict[str, list[str]] = {
        "none": [], "--check": ["--check"], "--shuffle": ["--shuffle=1"],
        "--profile": ["--profile", str(scratch / "profile.html")],
        "--trace": ["--trace", str(scratch / "trace.json")]}
    build_examples(Library(oshcc, [oshrun], scratch))
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    for run in range(runs):
        print(f"run {run + 1} of {runs}", file=sys.stderr)
        for example, arguments in EXAMPLES.items():
            for mode, flags in modes.items():
                library = Library(oshcc, [oshrun, *flags], scratch)
                samples[example, mode].append(reported_ms(library, 2, example, *arguments))

    def cells(example: str, mode: str) -> list[str]:
        pairs = zip(samples[example, mode], samples[example, "none"])
        return [figure(median(samples[example, mode])), figure(median(a / b for a, b in pairs))]

    print(f"Medians of {runs} runs on 2 PEs.\n")
    print_table([["mode", *(text for name in EXAMPLES for text in (f"{name}, ms", "ratio"))],
                 *([mode, *(text for name in EXAMPLES for text in cells(name, mode))]
                   for mode in modes)])


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench --modes", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Times the heat and GUPS examples under each debugging mode.")
    parser.add_argument("--modes", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--runs", type=positive, default=7, help="alternating runs")
    parser.add_argument("--bin", type=Path, default=SOURCES.parent / "build/release/bin",
                        metavar="DIR", help="where pgas's oshcc and oshrun are")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="pgas-bench-") as scratch:
        compare(options.bin, options.runs, Path(scratch))


if __name__ == "__main__":
    main()
