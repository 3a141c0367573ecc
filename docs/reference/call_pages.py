"""Writes the manual pages of the C calls, and pgas(7), from Doxygen's XML.

    call_pages.py XML_DIRECTORY NAMES_JSON VERSION MAN_DIRECTORY [--werror]

It also warns of what Doxygen cannot see, because an entry describes many functions at once: a
public name with no entry, a parameter with no description, and a mention of an unknown call.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import doxygen_xml
from doxygen_xml import Entry, Topic, name_of, plain
from roff import Page, bold, escape, italic

COLUMNS = 71  # What man leaves of a terminal of 80.
PATTERN = re.compile(r"TYPENAME|(?<=[a-z])SIZE")
BLOCKS = {"para", "parameterlist", "simplesect", "programlisting", "itemizedlist", "table"}
HEADINGS = {"param": "Parameters", "retval": "Return value", "return": "Return value"}
HEADERS = {"extensions": "shmemx.h", "messages": "pgas/am.h"}


def inline(element: Element) -> str:
    """The text of an element that holds no blocks."""
    text = escape(element.text or "") + "".join(map(inline_with_tail, element))
    if element.tag in ("computeroutput", "bold"):
        return bold(escape(plain(element)))
    if element.tag == "ref":
        if element.get("kindref") == "compound" and " " in text:
            return rf"{text} (see {bold('pgas')}(7))"
        return bold(text.removesuffix("()")) + ("()" if text.endswith("()") else "")
    return {"emphasis": italic(text), "linebreak": "\v", "sp": " "}.get(element.tag, text)


def inline_with_tail(element: Element) -> str:
    return inline(element) + escape(element.tail or "")


def code_of(listing: Element) -> str:
    for space in listing.iter("sp"):
        space.text = " "
    return "\n".join("".join(line.itertext()) for line in listing)


def write_blocks(page: Page, element: Element) -> None:
    """Writes a description. Text that follows a section's first paragraph stays in that section."""
    text = escape(element.text or "")
    for child in element:
        if child.tag in BLOCKS:
            page.paragraph(text)
            write_block(page, child)
            text = escape(child.tail or "")
        elif child.tag != "title":
            text += inline_with_tail(child)
    page.paragraph(text)


def write_block(page: Page, block: Element) -> None:
    kind = block.get("kind", "")
    if block.tag == "parameterlist":
        page.heading(HEADINGS[kind])
        style = italic if kind == "param" else bold
        for item in block:
            names = ", ".join(style(escape(plain(it))) for it in item.iter("parametername"))
            page.item(names, inline(item[-1]))
    elif block.tag == "simplesect" and kind != "see":
        page.heading(HEADINGS.get(kind) or escape(plain(block.find("title"))))
        write_blocks(page, block)
    elif block.tag == "programlisting":
        page.verbatim(escape(code_of(block)))
    elif block.tag == "itemizedlist":
        for item in block:
            page.bullet(inline(item))
    elif block.tag == "table":
        header, *rows = ([inline(cell) for cell in row] for row in block)
        page.table(header, rows)
    elif block.tag == "para":
        write_blocks(page, block)


def description(member: Element) -> str:
    return " ".join(inline(part) for tag in ("briefdescription", "detaileddescription")
                    for part in member.findall(tag))


def declaration(member: Element) -> str:
    """A function, typedef or variable in C, with its parameters wrapped to fit the page."""
    code = f"{plain(member.find('type'))} {name_of(member)}{plain(member.find('argsstring'))};"
    code = re.sub(r"\(\*\) (\w+)", r"(* \1)", code)  # A function pointer, in newer Doxygens.
    code = " ".join(re.sub(r"(?<=\w) ?\* ?", "* ", code).replace("(* ", " (*").split())
    if member.get("kind") == "typedef":
        code = f"typedef {code}"
    first, *rest = re.split(r"(?<=,) ", code)
    lines = [first]
    if len(first) > COLUMNS:
        head, _, parameter = first.rpartition("(")
        lines = [f"{head}(", f"    {parameter}"]
    for parameter in rest:
        if len(lines[-1]) + 1 + len(parameter) <= COLUMNS:
            lines[-1] += f" {parameter}"
        else:
            lines.append(f"    {parameter}")
    return re.sub(rf"\b{name_of(member)}\b", lambda it: bold(it[0]), escape("\n".join(lines)),
                  count=1)


def write_synopsis(page: Page, entry: Entry, header: str) -> None:
    page.heading("Synopsis")
    page.verbatim(bold(f"#include <{header}>"))
    # A typed entry repeats the same forms for each of its families. Each round gets a block.
    blocks: list[list[str]] = [[]]
    for function in entry.functions:
        if description(function) == description(entry.functions[0]):
            blocks.append([])
        blocks[-1].append(declaration(function))
    blocks[0] = [declaration(it) for it in entry.members("typedef", "variable")]
    for block in filter(None, blocks):
        page.verbatim("\n".join(block))


def write_definitions(page: Page, entry: Entry) -> None:
    if entry.definitions:
        page.heading("Definitions")
    for definition in entry.definitions:
        parameters = [plain(it) for it in definition.iter("defname")]
        suffix = f"({', '.join(parameters)})" if parameters else ""
        page.item(bold(name_of(definition)) + suffix, description(definition))
        if definition in entry.structs:
            page.indent()
            page.indent()
            for field in definition.iter("memberdef"):
                page.item(declaration(field), description(field))
            page.outdent()
            page.outdent()


def entry_page(entry: Entry, topic: str, version: str) -> Page:
    header = HEADERS.get(topic, "shmem.h")
    names = [name_of(it) for it in entry.functions + entry.members("variable")]
    is_typed = any(map(PATTERN.search, names))
    names = [it for it in names if not (is_typed and (PATTERN.search(it) or "_ctx_" in it))]
    summary = entry.summary[0].lower() + entry.summary[1:].removesuffix(".")
    if topic == "deprecated_calls":
        summary += " (deprecated)"
    page = Page(list(dict.fromkeys([entry.name, *names])), 3, escape(summary), version)
    write_synopsis(page, entry, header)

    page.heading("Description")
    if len(entry.functions) > 1 and not is_typed:
        for function in entry.functions:
            page.item(f"{bold(name_of(function))}()", description(function))
    write_blocks(page, entry.group.findall("detaileddescription")[0])
    write_definitions(page, entry)

    page.heading("See also")
    related = [plain(it).removesuffix("()")
               for it in entry.group.findall(".//simplesect[@kind='see']//ref")]
    page.paragraph(", ".join([*(f"{bold(it)}(3)" for it in related), f"{bold('pgas')}(7)"]))
    if header == "shmem.h" and entry.functions:
        page.paragraph(f"{bold('shmem_pcontrol')}(3) describes the {bold('pshmem_')} twins of the "
                       "functions, which are for profiling tools.")
    return page


def overview_page(main_page: Element, topics: list[Topic], version: str) -> Page:
    page = Page(["pgas", "intro_shmem"], 7, "introduces OpenSHMEM and the pgas library", version)
    page.heading("Description")
    # The sections that follow take the place of the main page's list of topics.
    for parent in main_page.findall(".//simplesect[title='Topics']/.."):
        parent.remove(parent.findall("simplesect[title='Topics']")[0])
    write_blocks(page, main_page.findall("detaileddescription")[0])
    for topic in topics:
        page.heading(escape(topic.title))
        page.paragraph(inline(topic.group.findall("briefdescription")[0]))
        write_blocks(page, topic.group.findall("detaileddescription")[0])
        for entry in topic.entries:
            page.item(f"{bold(entry.name)}(3)", escape(entry.summary))
        for name, summary in topic.cxx_summaries.items():
            page.item(bold(escape(name)), escape(summary))
    page.heading("See also")
    commands = ("oshcc", "oshrun", "oshinfo", "oshcheck")
    page.paragraph(", ".join(f"{bold(it)}(1)" for it in commands))
    page.paragraph(f"The HTML reference, {italic('share/doc/pgas/html/index.html')} under the "
                   "installation's prefix, also describes the members of the C++ classes.")
    return page


def mistakes_in(entry: Entry) -> Iterator[str]:
    declared = {plain(it) for function in entry.functions for it in function.iter("declname")}
    described = {plain(it) for it in
                 entry.group.findall(".//parameterlist[@kind='param']//parametername")}
    for name in sorted(declared - described):
        yield f"{entry.name}: the parameter {name} is not described"
    for name in sorted(described - declared):
        yield f"{entry.name}: no function has the parameter {name}"


def unknown_calls(directory: Path) -> Iterator[str]:
    """Doxygen links every `name()` that it knows, and leaves the others as text without a word."""
    for path in sorted(directory.glob("*.xml")):
        text = re.sub(r"<(ref|programlisting|computeroutput)\b.*?</\1>", "",
                      path.read_text(encoding="utf-8"), flags=re.S)
        for description_text in re.findall(r"<para>.*?</para>(?=\s*</\w+description>)", text, re.S):
            for name in re.findall(r"\b((?:shmem|pgas)[\w:]*)\(\)", description_text):
                yield f"{path.stem.replace('__', '_')}: {name}() does not exist"


def main(xml: Path, names_file: Path, version: str, output: Path, werror: bool) -> None:
    main_page, topics = doxygen_xml.read(xml)
    declared = json.loads(names_file.read_text())
    documented_as: dict[str, str] = declared["documented_as"]
    warnings = list(unknown_calls(xml))
    homeless = set(documented_as)
    for topic in topics:
        for entry in topic.entries:
            warnings += mistakes_in(entry)
            patterns = {name_of(it) for it in entry.functions}
            calls = {name for name, pattern in documented_as.items() if pattern in patterns}
            twins = {f"p{name}" for name in calls} & set(declared["twins"])
            names = calls | {name_of(it) for it in entry.definitions}
            homeless -= names
            entry_page(entry, name_of(topic.group), version).write(output, names | twins)
    overview_page(main_page, topics, version).write(output, ["intro_shmem"])

    warnings += [f"{name} has no entry" for name in sorted(homeless)]
    for warning in warnings:
        print(f"reference: {'error' if werror else 'warning'}: {warning}", file=sys.stderr)
    sys.exit(1 if warnings and werror else 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4]),
         sys.argv[5:] == ["--werror"])
