"""Runs clang-tidy on the sources that have changed since they last passed.

    tidy.py CLANG_TIDY BUILD_DIR CACHE_DIR SOURCE...

It runs in the project's directory. A pass is recorded with a digest of every file that clang-tidy
read, under a name that stands for the tool, its settings, the source and the compiler's flags.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Templates are checked where they are used: to go through the standard library's unused ones would
# double the time.
EXTRA_FLAGS = ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument", "-Wno-error",
               "-fdelayed-template-parsing", "-Wno-delayed-template-parsing-in-cxx20"]
FLAGS_OF_GCC_ALONE = {"-fno-crossjumping", "-Winvalid-pch"}


@functools.cache
def digest_of(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if Path(file).exists() else ""


def clang_flags(command: str) -> list[str]:
    """Leaves out the compiler, its input and output, and GCC's precompiled header."""
    flags = []
    words = iter(shlex.split(command)[1:])
    for word in words:
        if word in ("-o", "-c", "-include"):
            next(words)
        elif word not in FLAGS_OF_GCC_ALONE:
            flags.append(word)
    return flags + EXTRA_FLAGS


def portable(text: str) -> str:
    """Drops the checkout's place from paths, so that all checkouts share the cache."""
    return text.replace(f"{Path.cwd()}/", "")


class Linter:
    def __init__(self, tool: str, build_dir: Path, cache_dir: Path) -> None:
        self.tool = tool
        self.cache_dir = cache_dir
        self.settings = [subprocess.check_output([tool, "--version"], text=True),
                         digest_of(".clang-tidy")]
        entries = json.loads((build_dir / "compile_commands.json").read_text())
        self.commands = {portable(entry["file"]): entry["command"] for entry in entries}

    def flags_for(self, source: str) -> list[str]:
        # Scripts compile some sources, and the build knows nothing of those.
        if source in self.commands:
            return clang_flags(self.commands[source])
        standard = "-std=gnu11" if source.endswith(".c") else "-std=c++20"
        return [standard, f"-I{Path.cwd()}/include", *EXTRA_FLAGS]

    def passes(self, source: str) -> bool:
        flags = self.flags_for(source)
        key = portable(" ".join([*self.settings, source, digest_of(source), *flags]))
        record = self.cache_dir / hashlib.sha256(key.encode()).hexdigest()
        if record.exists() and all(digest_of(file) == digest
                                   for file, digest in json.loads(record.read_text()).items()):
            return True

        with tempfile.TemporaryDirectory(dir=self.cache_dir) as scratch:
            rule = Path(scratch, "rule")
            run = subprocess.run([self.tool, "--quiet", source, "--", *flags, f"-Wp,-MD,{rule}"],
                                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            if run.returncode != 0:
                print(run.stdout, end="", flush=True)
                return False
            read = map(portable, shlex.split(rule.read_text().replace("\\\n", ""))[1:])
            draft = Path(scratch, "record")
            draft.write_text(json.dumps({file: digest_of(file) for file in read}))
            draft.replace(record)
        return True


def main() -> int:
    tool, build_dir, cache_dir, *sources = sys.argv[1:]
    Path(cache_dir).mkdir(parents=True, exist_ok=True)
    linter = Linter(tool, Path(build_dir), Path(cache_dir))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(linter.passes, sources))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
