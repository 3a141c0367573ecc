"""Prints docs/reference.md with a fresh list of families, which is all that follows its marker.

    family_list.py XML_DIRECTORY PAGE
"""

import sys
from pathlib import Path

import doxygen_xml

MARKER = "<!-- docs/reference/family_list.py writes the rest from the headers' comments. -->\n"


def main(xml: Path, page: Path) -> None:
    print(page.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER, end="")
    for topic in doxygen_xml.read(xml)[1]:
        print(f"\n### {topic.title}\n")
        print("| Entry | What it does |" if topic.entries else "| Name | What it is or does |")
        print("|---|---|")
        summaries = {entry.name: entry.summary for entry in topic.entries} | topic.cxx_summaries
        for name, summary in summaries.items():
            print(f"| `{name}` | {summary} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
