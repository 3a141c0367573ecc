"""Describes the typed calls for Doxygen, which cannot follow the macros that declare them.

    typed_calls.py C_COMPILER INCLUDE_DIRECTORY OUTPUT_DIRECTORY

The C preprocessor expands the tables of pgas/detail/calls.h, so the signatures and the lists of
types are the real ones. A header's comment claims families of calls for its entry with
`@typed{ENTRY, FAMILY...}`. A family is a generic name without its `shmem_`, such as `put_nbi`. An
active-set collective has none, and goes by its own name: `sum_to_all`, `collectSIZE`.

    typed_calls.h   declares each pattern, such as shmem_TYPENAME_put, in its entry
    ENTRY.types     says what TYPE, TYPENAME and SIZE stand for in that entry
    names.json      maps each public name of the C headers to the one that Doxygen knows it by,
                    and lists the pshmem_ twins
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

TABLES = ("RMA", "ATOMIC", "OLD_ATOMIC", "WAIT", "MOVEMENT", "REDUCE")
C_SPELLING = {"pgas_complexf": "float _Complex", "pgas_complexd": "double _Complex"}
CONTEXT = "shmem_ctx_t ctx, "
EXPORTED_FUNCTION = re.compile(r'__visibility__\("default"\)[^;]*?\b(?!__)(\w+) ?\(')


@dataclass(frozen=True)
class Call:
    """One row of a table. Like the row, `name` and `generic` leave out the leading `shmem`."""

    name: str
    generic: str
    element: str
    result: str
    parameters: str

    @property
    def size(self) -> str | None:
        found = re.search(r"\d+", self.name) if self.element.startswith("Bits") else None
        return found[0] if found else None

    @property
    def typename(self) -> str | None:
        if self.element.startswith("Bits") or self.name == self.generic:
            return None
        return self.name.split("_")[1]

    @property
    def pattern(self) -> str:
        if self.typename:
            return self.name.replace(self.typename, "TYPENAME", 1)
        return self.name.replace(self.size, "SIZE") if self.size else self.name

    @property
    def family(self) -> str:
        name = self.pattern if "PE_start" in self.parameters else self.generic
        return name.removeprefix("_TYPENAME").removeprefix("_")


class Headers:
    """What the C preprocessor makes of the public headers."""

    def __init__(self, compiler: str, include: Path) -> None:
        def preprocess(source: str, *flags: str) -> str:
            command = [compiler, "-std=c11", "-xc", "-E", "-P", f"-I{include}", *flags, "-"]
            return subprocess.check_output(command, input=f"#include <shmemx.h>\n{source}\n",
                                           text=True)

        row = "#define ROW(name, op, T, Result, parameters, _) @name|op|T|Result|parameters\n"
        tables = " ".join(f"PGAS_{it}_CALLS(ROW)" for it in TABLES)
        code, *rows = preprocess(row + tables).split("@")
        self.calls = [Call(*(tidy(field) for field in it.split("|"))) for it in rows]
        self.functions = set(EXPORTED_FUNCTION.findall(code))
        with_twins = set(EXPORTED_FUNCTION.findall(preprocess("#include <pshmem.h>")))
        self.twins = with_twins - self.functions
        self.macros = set(re.findall(r"^#define (shmemx?_\w+)", preprocess("", "-dM"), re.I | re.M))


def tidy(code: str) -> str:
    """Spaces a declaration as the other headers do, and drops the parentheses around a list."""
    return re.sub(r" ?\* ?", "* ", " ".join(code.split()).strip("()")).replace(" ,", ",")


def declare(family: list[Call], headers: Headers, names: dict[str, str]) -> list[str]:
    """Declares the generic form and the patterns of one family, and notes them in `names`."""
    forms: list[tuple[str, str, str, str]] = []
    for pattern in dict.fromkeys(call.pattern for call in family):
        calls = [call for call in family if call.pattern == pattern]
        call = calls[0]
        result, parameters = call.result, call.parameters
        if call.typename:
            # No other parameter has this type, unlike int or size_t.
            call = next(it for it in calls if it.element.endswith("long long"))
            result = call.result.replace(call.element, "TYPE")
            parameters = call.parameters.replace(call.element, "TYPE")
        has_context = f"shmem_ctx{call.name}" in headers.functions
        generic = f"shmem{call.generic}"

        def add(kind: str, name: str, name_with_context: str) -> None:
            forms.append((f"{kind}.", result, name, parameters))
            if has_context:
                forms.append((f"{kind}, on a context.", result, name_with_context,
                              CONTEXT + parameters))

        if call.typename and generic in headers.macros and "PE_start" not in parameters:
            add("The generic form", generic, generic)
        kind = ("The form for one type" if call.typename else
                "The form for one size" if call.size else
                "The form for bytes" if "mem" in call.name else "The old form for `long`")
        add(kind, f"shmem{pattern}", f"shmem_ctx{pattern}")
        for it in calls:
            for prefix in ("shmem", "shmem_ctx") if has_context else ("shmem",):
                names[prefix + it.name] = prefix + pattern
    return [f"/** {brief} */\n{result} {name}({parameters});"
            for brief, result, name, parameters in forms]


def describe_types(families: dict[str, list[Call]], headers: Headers) -> str:
    """Lists an entry's types and sizes, once for each set of families that agree."""
    by_types: dict[str, list[str]] = {}
    for name, calls in families.items():
        types = [(C_SPELLING.get(it.element, it.element), it.typename) for it in calls]
        listed = ", ".join(f"`{c_type}`" + (f" (`{typename}`)" if typename != c_type else "")
                           for c_type, typename in types if typename)
        if listed:
            by_types.setdefault(listed, []).append(f"`{name}`")
    lines = [(f"For {', '.join(names)}: " if len(by_types) > 1 else "") +
             f"TYPE is one of {listed}." for listed, names in by_types.items()]
    if lines:
        lines.append("TYPENAME is the word in parentheses, or else the name of the type.")
    if any(f"shmem_{name}" in headers.macros for name in families):
        lines.append("The generic forms, which take a TYPE but have no TYPENAME, need C11 or C++.")
    sizes = dict.fromkeys(it.size for calls in families.values() for it in calls if it.size)
    if sizes:
        lines.append(f"SIZE, in bits, is one of {', '.join(sizes)}.")
    # Doxygen does not read an included file as Markdown.
    return re.sub(r"`([^`]*)`", r"<tt>\1</tt>", "<br>\n".join(lines)) + "\n"


def claims(include: Path) -> dict[str, list[str]]:
    """The families of each entry."""
    text = "".join(path.read_text(encoding="utf-8") for path in sorted(include.rglob("*.h")))
    return {entry: families.replace("*", " ").split()
            for entry, families in re.findall(r"@typed\{(\w+),([^}]*)\}", text)}


def main(compiler: str, include: Path, output: Path) -> None:
    headers = Headers(compiler, include)
    names = {name: name for name in sorted(headers.functions | headers.macros)}
    lines = []
    output.mkdir(parents=True, exist_ok=True)
    for entry, claimed in claims(include).items():
        families = {name: [it for it in headers.calls if it.family == name] for name in claimed}
        lines.append(f"/** @addtogroup {entry}\n * @{{ */")
        for name, calls in families.items():
            if not calls:
                sys.exit(f"@typed of {entry} names the family {name}, which calls.h does not have")
            lines += declare(calls, headers, names)
        lines.append("/** @} */")
        (output / f"{entry}.types").write_text(describe_types(families, headers))
    (output / "typed_calls.h").write_text("\n".join(lines) + "\n")
    declared = {"documented_as": names, "twins": sorted(headers.twins)}
    (output / "names.json").write_text(json.dumps(declared))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
