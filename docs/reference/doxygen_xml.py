"""Reads the topics and entries of the reference from Doxygen's XML.

A topic is a top-level group. An entry is a group within a topic, and describes one family of calls.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, parse


def plain(element: Element | None) -> str:
    return " ".join("".join(element.itertext()).split()) if element is not None else ""


def name_of(member: Element) -> str:
    return plain(member.find("name")) or plain(member.find("compoundname"))


@dataclass
class Entry:
    group: Element
    structs: list[Element]

    @property
    def name(self) -> str:
        return name_of(self.group)

    @property
    def summary(self) -> str:
        return plain(self.group.find("briefdescription"))

    def members(self, *kinds: str) -> list[Element]:
        return [it for it in self.group.iter("memberdef") if it.get("kind") in kinds]

    @property
    def functions(self) -> list[Element]:
        return self.members("function")

    @property
    def definitions(self) -> list[Element]:
        """Everything that the entry declares besides functions."""
        return [*self.structs, *self.members("typedef", "variable"), *self.group.iter("enumvalue"),
                *self.members("define")]


@dataclass
class Topic:
    group: Element
    entries: list[Entry]
    cxx_members: list[Element]

    @property
    def title(self) -> str:
        return plain(self.group.find("title"))

    @property
    def cxx_summaries(self) -> dict[str, str]:
        """The summary of each C++ class and function. Overloads go by the first."""
        summaries: dict[str, str] = {}
        for member in self.cxx_members:
            summaries.setdefault(f"pgas::{name_of(member).removeprefix('pgas::')}",
                                 plain(member.find("briefdescription")))
        return dict(sorted(summaries.items()))


def read(directory: Path) -> tuple[Element, list[Topic]]:
    """Returns the main page, and the topics in the order in which it lists them."""
    def load(reference: Element) -> Element:
        return parse(directory / f"{reference.attrib['refid']}.xml").getroot()[0]

    def classes(group: Element) -> list[Element]:
        return [load(it) for it in group.findall("innerclass")]

    main_page = parse(directory / "indexpage.xml").getroot()[0]
    topics = []
    for group in map(load, main_page.findall(".//listitem/para/ref")):
        entries = [Entry(it, classes(it)) for it in map(load, group.findall("innergroup"))]
        topics.append(Topic(group, entries, [*classes(group), *group.iter("memberdef")]))
    return main_page, topics
