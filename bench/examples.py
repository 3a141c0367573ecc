"""Builds the heat, GUPS and sort examples against a library, and times them."""

import random
import re
import time
from pathlib import Path

from driver import SOURCES, Library, execute

EXAMPLES = SOURCES.parent / "examples"
NUMBERS_TO_SORT = 1_000_000


def build_examples(library: Library) -> None:
    *before, oshcc = library.oshcc
    oshcxx = [*before, re.sub("oshcc$", "oshc++", oshcc), "-std=c++20"]
    for compiler, source in ((library.oshcc, "heat.c"), (library.oshcc, "gups.c"),
                             (oshcxx, "sort.cpp")):
        execute([*compiler, "-O3", "-include", str(SOURCES / "older_openshmem.h"),
                 str(EXAMPLES / source), "-o", str(library.directory / Path(source).stem), "-lm"])


def write_numbers(path: Path) -> None:
    numbers = random.Random(1)
    path.write_text("".join(f"{numbers.getrandbits(40)}\n" for _ in range(NUMBERS_TO_SORT)))


def reported_ms(library: Library, pes: int, example: str, *arguments: str) -> float:
    (seconds,) = re.findall(r"\(([0-9.]+) s\)", library.launch(example, pes, *arguments))
    return float(seconds) * 1e3


def start_to_exit_ms(library: Library, pes: int, program: str, *arguments: str) -> float:
    start = time.perf_counter()
    library.launch(program, pes, *arguments)
    return (time.perf_counter() - start) * 1e3


def time_examples(library: Library, pes: int, numbers: Path) -> dict[str, float]:
    return {
        "heat": reported_ms(library, pes, "heat", "256", "5000"),
        "gups": reported_ms(library, pes, "gups", "20"),
        "sort, start to exit": start_to_exit_ms(library, pes, "sort", str(numbers)),
    }
