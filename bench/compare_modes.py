"""Times the examples under each debugging mode. Run it through scripts/bench."""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from driver import SOURCES, Library, execute, figure, positive, print_table
from examples import reported_ms

EXAMPLES = {"heat": ["256", "5000"], "gups": ["17"]}


def compare(binaries: Path, runs: int, scratch: Path) -> None:
    oshcc, oshrun = [str(binaries / "oshcc")], str(binaries / "oshrun")
    plain, instrumented = scratch / "plain", scratch / "instrumented"
    builds: dict[Path, list[str]] = {plain: [], instrumented: ["--race"]}
    for directory, flags in builds.items():
        directory.mkdir()
        for example in EXAMPLES:
            execute([*oshcc, "-O3", "-g", *flags, str(SOURCES.parent / "examples" / f"{example}.c"),
                     "-o", str(directory / example)])
    modes: dict[str, tuple[Path, list[str]]] = {
        "none": (plain, []), "--check": (plain, ["--check"]), "--shuffle": (plain, ["--shuffle=1"]),
        "--profile": (plain, ["--profile", str(scratch / "profile.html")]),
        "--trace": (plain, ["--trace", str(scratch / "trace.json")]),
        "--race": (plain, ["--race"]),
        "none, after oshcc --race": (instrumented, []),
        "--race, after oshcc --race": (instrumented, ["--race"])}
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    for run in range(runs):
        print(f"run {run + 1} of {runs}", file=sys.stderr)
        for example, arguments in EXAMPLES.items():
            for mode, (directory, flags) in modes.items():
                library = Library(oshcc, [oshrun, *flags], directory)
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
