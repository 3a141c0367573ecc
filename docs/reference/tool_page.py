"""Writes the manual page of a command from its Markdown page.

    tool_page.py LOWDOWN PAGE VERSION MAN_DIRECTORY [OTHER_NAME...]

The page starts with its title, and then a section `Name` with one line: "name - summary". lowdown
only parses it. Its own roff has tables that overflow the terminal, and prints links as paths that
mean nothing there.
"""

import subprocess
import sys
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from roff import Page, bold, escape, italic

COMMANDS = ("oshcc", "oshrun", "oshinfo", "oshcheck")
BLOCKS = {"p", "pre", "ul", "ol", "table", "blockquote"}


def link(text: str, target: str) -> str:
    """A reader cannot follow a link in a terminal, so this names the page that it leads to."""
    page = target if "://" in target else target.partition("#")[0]
    if not page:
        return text
    if page.removesuffix(".md") in COMMANDS:
        command = page.removesuffix(".md")
        manual = f"{bold(command)}(1)"
        return manual if text in (command, bold(command)) else f"{text} in {manual}"
    if "://" not in page:
        page = page.removeprefix("../") if page.startswith("../") else f"docs/{page}"
    return f"{text} ({italic(escape(page))})"


def inline(element: Element) -> str:
    """The text of an element, without the blocks that it holds."""
    text = escape(element.text or "") + "".join(
        ("" if it.tag in BLOCKS else inline(it)) + escape(it.tail or "") for it in element)
    if element.tag == "a":
        return link(text, element.attrib["href"])
    return {"code": bold(text), "strong": bold(text), "em": italic(text), "br": "\v",
            "img": escape(element.get("alt", ""))}.get(element.tag, text)


def write_list(page: Page, items: Element) -> None:
    for number, item in enumerate(items, 1):
        blocks = [it for it in item if it.tag in BLOCKS]
        text = inline(item)
        if not text.strip() and blocks and blocks[0].tag == "p":
            text = inline(blocks.pop(0))
        page.bullet(text, f"{number}." if items.tag == "ol" else r"\(bu")
        write_indented(page, blocks)


def write_indented(page: Page, blocks: list[Element]) -> None:
    for block in blocks:
        page.indent()
        write_block(page, block)
        page.outdent()


def write_block(page: Page, block: Element) -> None:
    if block.tag == "h2":
        page.heading(inline(block))
    elif block.tag in ("h3", "h4", "h5", "h6"):
        page.subheading(inline(block))
    elif block.tag == "pre":
        page.verbatim(escape("".join(block.itertext())))
    elif block.tag in ("ul", "ol"):
        write_list(page, block)
    elif block.tag == "blockquote":
        write_indented(page, list(block))
    elif block.tag == "table":
        # In code, lowdown keeps the backslash that hides a bar from the table.
        header, *rows = ([inline(cell).replace(escape("\\|"), "|") for cell in row]
                         for row in block.iter("tr"))
        page.table(header, rows)
    else:
        page.paragraph(inline(block))


def main(lowdown: str, source: Path, version: str, output: Path, other_names: list[str]) -> None:
    html = subprocess.check_output([lowdown, "-Thtml", "--out-no-smarty", "--parse-no-metadata",
                                    "--parse-no-super", source], encoding="utf-8")
    blocks = list(fromstring(f"<body>{html}</body>"))
    titles = ["".join(it.itertext()) if it.tag == "h2" else None for it in blocks[:-1]]
    start = titles.index("Name") + 1 if "Name" in titles else 0
    _, dash, summary = " ".join("".join(blocks[start].itertext()).split()).partition(" - ")
    if not start or not dash:
        sys.exit(f'{source}: needs a section "Name" with the line "{source.stem} - summary"')

    page = Page([source.stem, *other_names], 1, escape(summary), version)
    for block in blocks[start + 1:]:
        write_block(page, block)
    if "See also" not in titles:
        page.heading("See also")
    page.paragraph(f"{bold('pgas')}(7) introduces the library. The pages in {italic('docs/')} are "
                   f"installed under {italic('share/doc/pgas')}.")
    page.write(output, other_names)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4]), sys.argv[5:])
