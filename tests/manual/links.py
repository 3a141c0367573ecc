"""Checks the relative links and anchors of README.md, CHANGELOG.md and docs/*.md under a directory.

    links.py DIRECTORY
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

# An inline link or image, a link's definition, and an attribute in HTML.
TARGET = re.compile(r'\]\(<?([^)\s>]+)|^\[[^\]]+\]:\s+(\S+)|\b(?:href|src)="([^"]+)"', re.M)


def prose_of(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)


def anchors_of(page: Path) -> Iterator[str]:
    """The anchors that GitHub gives to the headings. It numbers those that repeat."""
    seen: Counter[str] = Counter()
    for heading in re.findall(r"^#+ +(.*?) *$", prose_of(page), re.M):
        text = re.sub(r"\]\([^)]*\)", "", heading).lower()
        anchor = re.sub(r"[^\w -]", "", text).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def relative_links(page: Path) -> list[str]:
    targets = map("".join, TARGET.findall(re.sub(r"`[^`]*`", "", prose_of(page))))
    return [it for it in targets if not re.match(r"[a-z]+:", it)]


def resolves(page: Path, link: str, root: Path) -> bool:
    name, _, anchor = unquote(link).partition("#")
    target = (page.parent / name).resolve() if name else page
    if not target.exists() or not target.is_relative_to(root):
        return False
    return not anchor or target.suffix != ".md" or anchor in anchors_of(target)


def main(root: Path) -> None:
    pages = [root / "README.md", root / "CHANGELOG.md", *sorted(root.glob("docs/*.md"))]
    links = [(page, link) for page in pages for link in relative_links(page)]
    assert len(links) > 50, f"only {len(links)} links were found"
    sys.exit("\n".join(f"{page}: broken link to {link}" for page, link in links
                       if not resolves(page, link, root)) or None)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
