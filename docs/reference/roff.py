"""Writes manual pages. A string that is called `text` here is already in roff's notation."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

# Left alone, groff may print these as typographic characters, which cannot be pasted into a shell.
LITERAL = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq", "~": r"\(ti",
           "^": r"\(ha"}


def escape(plain: str) -> str:
    return "".join(LITERAL.get(it, it) if it.isascii() else rf"\[u{ord(it):04X}]" for it in plain)


def bold(text: str) -> str:
    return rf"\fB{text}\fR"


def italic(text: str) -> str:
    return rf"\fI{text}\fR"


class Page:
    def __init__(self, names: Sequence[str], section: int, summary: str, version: str) -> None:
        """Starts the page of `names[0]`, with the NAME line that whatis reads."""
        self.file = f"{names[0]}.{section}"
        self.section = section
        self.lines = [f'.TH {escape(names[0].upper())} {section} "" "pgas {version}" "pgas manual"',
                      ".nr HY 0", ".nh", ".ad l",  # Hyphens and justification would mangle names.
                      ".SH NAME", rf"{escape(', '.join(names))} \- {summary}"]

    def heading(self, text: str) -> None:
        # An escape sequence would not survive upper().
        upper = re.sub(r"(\\\(..|\\f.|\\\[u|\\.)|([a-z])", lambda it: it[1] or it[2].upper(), text)
        self.lines.append(f".SH {upper}")

    def subheading(self, text: str) -> None:
        self.lines.append(f".SS {text}")

    def paragraph(self, text: str) -> None:
        """A newline in `text` is only a space. Use \\v, the vertical tab, to break the line."""
        if text.strip():
            self.lines.append(".PP")
            self._fill(text)

    def item(self, tag: str, text: str) -> None:
        self.lines.append(".TP")
        self._fill(tag.strip() or r"\&")
        self._fill(text)

    def bullet(self, text: str, mark: str = r"\(bu") -> None:
        self.lines.append(f".IP {mark} 3")
        self._fill(text)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """Makes an item of each row, because columns of sentences do not fit a terminal."""
        for first, *cells in rows:
            labelled = len(cells) > 1
            self.item(first, "\v".join(f"{italic(label.strip())}: {cell}" if labelled else cell
                                       for label, cell in zip(header[1:], cells) if cell.strip()))

    def verbatim(self, text: str) -> None:
        self.lines += [".PP", ".EX", *(rf"\&{it}" for it in text.rstrip().split("\n")), ".EE"]

    def indent(self) -> None:
        self.lines.append(".RS 3")

    def outdent(self) -> None:
        self.lines.append(".RE")

    def write(self, directory: Path, other_names: Iterable[str] = ()) -> None:
        """Writes the page into its section of `directory`, with a link for each other name."""
        directory /= f"man{self.section}"
        directory.mkdir(parents=True, exist_ok=True)
        with (directory / self.file).open("x") as page:
            page.write("\n".join(self.lines) + "\n")
        for link in {f"{name}.{self.section}" for name in other_names} - {self.file}:
            (directory / link).symlink_to(self.file)

    def _fill(self, text: str) -> None:
        lines = [" ".join(it.split()) for it in text.split("\v") if it.strip()]
        if lines:
            self.lines.append("\n.br\n".join(rf"\&{it}" for it in lines))
