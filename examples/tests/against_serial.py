"""Compares an example that reads in parallel with a serial result, on clean and messy files.

  against_serial.py EXAMPLE COMMAND...

COMMAND starts a job of the example, and lacks only the example's arguments.
"""

import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import networkx  # type: ignore[import]

EXAMPLES = Path(__file__).resolve().parent.parent
BYTE_ORDER_MARK = "\ufeff"
RANDOM = random.Random(1)


class Example:
    def __init__(self, command: list[str], scratch: Path) -> None:
        self.command = command
        self.scratch = scratch

    def run(self, texts: list[str], *arguments: str) -> subprocess.CompletedProcess[str]:
        """Saves the texts as 0.txt, 1.txt and so on, and passes those files to the example."""
        files = [self.scratch / f"{number}.txt" for number in range(len(texts))]
        for file, text in zip(files, texts):
            file.write_bytes(text.encode())
        return subprocess.run([*self.command, *map(str, files), *arguments],
                              stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")

    def output(self, texts: list[str], *arguments: str) -> list[str]:
        job = self.run(texts, *arguments)
        assert job.returncode == 0, f"status {job.returncode}: {job.stderr}"
        return job.stdout.splitlines()

    def expect(self, expected: list[str], texts: list[str], *arguments: str) -> None:
        lines = self.output(texts, *arguments)
        assert lines == expected, f"these lines differ: {sorted({*lines} ^ {*expected})[:10]}"

    def expect_refusal(self, message: str, texts: list[str]) -> None:
        job = self.run(texts)
        assert (job.returncode, job.stdout) == (1, ""), f"status {job.returncode}: {job.stderr}"
        assert job.stderr.count(message) == 1, f"expected {message!r} once, in: {job.stderr}"


def joined(lines: list[str], ending: str = "\n") -> str:
    return "".join(line + ending for line in lines)


def with_line(lines: list[str], number: int, line: str) -> list[str]:
    return [*lines[:number - 1], line, *lines[number - 1:]]


def random_edges() -> list[str]:
    """Returns edges with sparse ids, repeats, self-loops, a hub and dangling vertices."""
    vertices = [0, 2**64 - 1, *(RANDOM.getrandbits(RANDOM.randint(8, 64)) for _ in range(400))]
    sources = vertices[:300]
    edges = [(RANDOM.choice(sources), RANDOM.choice(vertices)) for _ in range(900)]
    edges += [(vertex, vertices[1]) for vertex in sources[::3]]
    edges += [(vertex, vertex) for vertex in sources[::10]]
    edges += RANDOM.choices(edges, k=200)
    RANDOM.shuffle(edges)
    return [f"{source} {target}" for source, target in edges]


def messy_edges(edges: list[str]) -> str:
    text = BYTE_ORDER_MARK + "# FromNodeId\tToNodeId\r\n"
    for edge in edges:
        text += RANDOM.choice(["", "", " ", "\r\n", "# 1 2\n", "% 3 4\r\n", ";;\r\n"])
        text += edge.replace(" ", RANDOM.choice([" ", "  ", "\t", ",", ", ", ";", " ; "]))
        text += RANDOM.choice(["", "\t", ",,", " # 5"]) + RANDOM.choice(["\n", "\r\n", "\r"])
    return text.rstrip()


def edge_lists() -> list[list[str]]:
    return [["7 7"], ["9 4"], (EXAMPLES / "edges.txt").read_text().splitlines(), random_edges()]


def read_graph(edges: list[str], kind: Any) -> Any:
    return networkx.read_edgelist([edge.encode() for edge in edges], nodetype=int,
                                  create_using=kind)


def test_pagerank(example: Example) -> None:
    def expect_ranks(edges: list[str], texts: list[str]) -> None:
        expected = networkx.pagerank(read_graph(edges, networkx.DiGraph), tol=1e-16, max_iter=1000)
        rows = [line.split() for line in example.output(texts)]
        assert [int(vertex) for vertex, _ in rows] == sorted(expected), "the vertices differ"
        differences = [abs(float(rank) - expected[int(vertex)]) for vertex, rank in rows]
        print("largest difference from NetworkX:", max(differences))
        assert all(difference <= 1e-9 for difference in differences), "the ranks differ"

    for edges in edge_lists():
        expect_ranks(edges, [joined(edges)])
    edges = random_edges()
    expect_ranks(edges, [messy_edges(edges[:700]), messy_edges(edges[600:])])
    example.expect_refusal("1.txt:1111: '3 17 0,5' is not an edge",
                           [joined(edges), joined(with_line(edges, 1111, "3 17 0,5"), "\r\n")])


def test_bfs(example: Example) -> None:
    def distances(edges: list[str], start: str) -> list[str]:
        found = networkx.shortest_path_length(read_graph(edges, networkx.Graph), int(start))
        return [f"{vertex} {distance}" for vertex, distance in sorted(found.items())]

    for edges in edge_lists():
        first = next(edge for edge in edges if not edge.startswith("#")).split()[0]
        example.expect(distances(edges, first), [joined(edges)])
    edges = random_edges()
    last = edges[-1].split()[1]
    example.expect(distances(edges, last), [messy_edges(edges)], last)
    example.expect(["4 1", "9 0"], ["# The first PEs find no edge.\n" * 50 + "9 4"])
    example.expect_refusal("0.txt:1111: '3 x' is not an edge",
                           [joined(with_line(edges, 1111, "3 x"))])


def test_kmers(example: Example) -> None:
    def counts(fasta: str, k: int) -> list[str]:
        runs = re.sub(">.*", "N", fasta).upper().replace("\n", "").split("N")
        found = Counter(run[i:i + k] for run in runs for i in range(len(run) - k + 1))
        return [f"{kmer} {count}" for kmer, count in sorted(found.items())]

    lines = []
    for record in range(5):
        lines.append(f">record {record}")
        for _ in range(60):
            lines.append("".join(RANDOM.choices("ACGT" * 50 + "N", k=RANDOM.randint(1, 70))))
    clean = joined(lines)
    short_shares = joined([">", *RANDOM.choices("ACGT", k=24)])
    for fasta, k in [((EXAMPLES / "genome.fa").read_text(), 21), (">\nACGT", 2),
                     (short_shares, 21), (clean, 1), (clean, 5), (clean, 100)]:
        example.expect(counts(fasta, k), [fasta], str(k))

    # Some PEs' shares hold nothing but these comments.
    notes = "; a note\r\n" * 1500
    messy = joined([f" {line.lower()}\t\r\n" for line in with_line(lines, 100, notes)], "\r\n")
    example.expect(counts(clean, 21), [BYTE_ORDER_MARK + notes + messy])
    example.expect_refusal("0.txt:222: 'X' is not a base",
                           [joined(with_line(lines, 222, "ACXT") + ["ZZ"] * 2000)])
    example.expect_refusal("0.txt:1501: 'ACGT' is not a FASTA header", [notes + "ACGT\n" + clean])


def test_wordfreq(example: Example) -> None:
    def counts(text: str) -> list[str]:
        return [f"{count:7} {word}" for word, count in sorted(Counter(text.split()).items())]

    words = ["café", "日本語", "a,b", "#", *(f"word{number}" for number in range(2000))]
    lines = [" ".join(RANDOM.choices(words, k=RANDOM.randint(0, 12))) for _ in range(2000)]
    for text in ["", "a", (EXAMPLES.parent / "LICENSE").read_text(), joined(lines)]:
        example.expect(counts(text), [text])
    messy = BYTE_ORDER_MARK + joined(lines, " \r\n").replace(" ", "\t \f")
    example.expect(counts(joined(lines)), [messy])
    example.expect(counts("to be or not to be"), ["to be", "", "or not\nto", "be"])


def main() -> None:
    tests = {"bfs": test_bfs, "kmers": test_kmers, "pagerank": test_pagerank,
             "wordfreq": test_wordfreq}
    with tempfile.TemporaryDirectory() as scratch:
        tests[sys.argv[1]](Example(sys.argv[2:], Path(scratch)))


if __name__ == "__main__":
    main()
