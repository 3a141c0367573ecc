"""Checks that `man` finds the right page for each exported function and each command.

    names.py MAN_DIRECTORY FUNCTIONS_INC

interface.symbols checks that functions.inc lists what the library exports.
"""

import functools
import os
import re
import subprocess
import sys
from pathlib import Path

COMMANDS = ["oshrun", "oshinfo", "oshcheck", "oshcc", "oshc++", "oshCC", "oshcxx", "shmemcc",
            "shmemc++", "shmemCC", "shmemcxx", "shmemrun", "oshfort"]
ENVIRONMENT = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "MANWIDTH": "1000"}


def man(*arguments: str) -> str:
    """Ends the test if man finds no page for a name, which man then reports itself."""
    done = subprocess.run(["man", *arguments], stdout=subprocess.PIPE, encoding="utf-8",
                          env=ENVIRONMENT, check=False)
    if done.returncode != 0:
        sys.exit(f"man failed with status {done.returncode}")
    return done.stdout


@functools.lru_cache(maxsize=None)
def section(page: str, title: str) -> str:
    found = re.search(rf"^{title}\n(.*?)^\S", man("--local-file", page), re.S | re.M)
    return found[1] if found else ""


def declares(page: str, function: str) -> bool:
    """Whether the synopsis has the function, or its pattern with a type or size that is listed."""
    listed = set(re.findall(r"\w+", section(page, "TYPES")))
    for pattern in re.findall(r"(\w+)\(", section(page, "SYNOPSIS")):
        found = re.fullmatch(pattern.replace("TYPENAME", "([a-z0-9]+)").replace("SIZE", r"(\d+)"),
                             function)
        if found and set(found.groups()) <= listed:
            return True
    return False


def main(directory: str, functions_inc: Path) -> None:
    def pages_of(names: list[str]) -> list[str]:
        pages = man("--manpath", directory, "--match-case", "--where", *names).splitlines()
        assert len(pages) == len(names)
        return pages

    functions = re.findall(r"^extern .*?(\w+)\(", functions_inc.read_text(), re.M)
    assert len(functions) > 1000
    page_of = dict(zip(functions, pages_of(functions)))
    mistakes = [f"{page} does not declare {name}" for name, page in page_of.items()
                if not declares(page, name)]

    standard = [it for it in functions if not it.startswith(("shmemx_", "pgas_"))]
    twins = Path(directory, "man3")
    mistakes += [f"p{it} does not lead to the page of {it}" for it in standard
                 if (twins / f"p{it}.3").resolve() != Path(page_of[it]).resolve()]

    others = [*COMMANDS, "pgas", "intro_shmem", "shmem_put", "shmem_sum_reduce"]
    mistakes += [f"{page} does not name {name}" for name, page in zip(others, pages_of(others))
                 if name not in section(page, "NAME").replace(",", " ").split()]
    sys.exit("\n".join(mistakes) or None)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
