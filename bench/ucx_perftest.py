"""Runs UCX's own benchmark between two processes of this host."""

import csv
import json
import sys
from dataclasses import dataclass

from driver import Library, execute, serving

PORT = 13337


@dataclass(frozen=True)
class UcxTest:
    """A test of ucx_perftest."""

    name: str
    message_bytes: int
    iterations: int
    messages_per_row: int = 1  # A latency test reports half a round trip.


def require_private_network() -> None:
    """ucx_perftest and fi_pingpong listen on every interface, and cannot be told otherwise."""
    links = json.loads(execute(["ip", "-json", "link", "show", "up"]))
    if {link["ifname"] for link in links if link} != {"lo"}:
        sys.exit("bench: this needs a network with only loopback: run it through scripts/bench")


def cpus_of_two_pes(pgas: Library) -> list[str]:
    """Returns the CPUs that oshrun binds each PE to, so that UCX can have the same."""
    show = "import os; print(*os.sched_getaffinity(0), sep=',')"
    return execute([*pgas.oshrun, "-np", "2", sys.executable, "-c", show]).split()


def time_ucx(test: UcxTest, transports: str, server_cpus: str, client_cpus: str) -> float:
    """Returns the ns that UCX takes for the work of one row."""
    perftest = ["env", f"UCX_TLS={transports}", "ucx_perftest", "-p", str(PORT)]
    with serving([*perftest, "-c", server_cpus], PORT):
        output = execute([*perftest, "-c", client_cpus, "127.0.0.1", "-f", "-v",
                          "-t", test.name, "-s", str(test.message_bytes),
                          "-n", str(test.iterations), "-w", str(test.iterations // 10)])
    # UCX writes its warnings to standard output too, each starting with a time in brackets.
    (result,) = csv.DictReader(line for line in output.splitlines() if not line.startswith("["))
    return test.messages_per_row * 1e9 / float(result["overall_mr"])
