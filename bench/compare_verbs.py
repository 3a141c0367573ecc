"""Times the verbs transport beside perftest and bare connections. Run it through scripts/bench."""

import argparse
import json
import os
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from driver import SOURCES, Library, execute, figure, positive, print_table, time_limited

BLOCK_BYTES = 65536
SENDERS = 14
THREADS = 36
RECEIVES = (1024, 8192)
PERFTEST_PORT = 18515


def first_port() -> tuple[str, str]:
    """Returns an active RDMA device, and its IP address."""
    for link in json.loads(execute(["rdma", "--json", "link"])):
        if link["state"] == "ACTIVE" and "netdev" in link:
            for interface in json.loads(execute(["ip", "--json", "-4", "address", "show",
                                                 link["netdev"]])):
                return link["ifname"], interface["addr_info"][0]["local"]
    raise SystemExit("bench: `rdma link` shows no active port with an IPv4 address")


def perftest(program: str, device: str, *options: str) -> list[float]:
    """Returns the figures in the last row of its table."""
    command = [program, "-F", "-d", device, "-p", str(PERFTEST_PORT), *options]
    with subprocess.Popen(time_limited(command), stdout=subprocess.DEVNULL) as server:
        while server.poll() is None and not execute(["ss", "-Hltn", f"sport = {PERFTEST_PORT}"]):
            time.sleep(0.1)
        rows = [line.split() for line in execute([*command, "127.0.0.1"]).splitlines()]
    return [float(cell) for cell in [row for row in rows if row and row[0].isdecimal()][-1]]


def run_once(pgas: Library, device: str, address: str, samples: dict[str, list[float]]) -> None:
    pgas.time_rows("network", 2, [])
    samples["latency"].append(pgas.row_ns["round_trip"][-1] / 2e3)
    samples["bandwidth"].append(BLOCK_BYTES / pgas.row_ns["stream_64k"][-1] * 1e9 / 2**20)
    samples["bare latency"].append(perftest("ib_write_lat", device, "-s", "8", "-n", "2000")[5])
    samples["bare bandwidth"].append(
        perftest("ib_write_bw", device, "-s", str(BLOCK_BYTES), "-n", "500")[3])
    samples["connections"].append(
        float(execute([str(pgas.directory / "bare_connections"), address, str(SENDERS * THREADS)])))
    for receives in RECEIVES:
        os.environ["PGAS_VERBS_RECEIVES"] = str(receives)
        from_init, from_ready = map(float, pgas.launch("warm_up", SENDERS + 1).split())
        samples[f"from init {receives}"].append(from_init)
        samples[f"from ready {receives}"].append(from_ready)
    del os.environ["PGAS_VERBS_RECEIVES"]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench --verbs", formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        description="Times the verbs transport beside perftest and bare connections.")
    parser.add_argument("--verbs", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--runs", type=positive, default=3, help="alternating runs")
    parser.add_argument("--bin", type=Path, default=SOURCES.parent / "build/release/bin",
                        metavar="DIR", help="where pgas's oshrun is, in a build tree")
    options = parser.parse_args()

    device, address = first_port()
    os.environ.update(PGAS_TRANSPORT="verbs", PGAS_PES_PER_NODE="1", PGAS_VERBS_DEVICE=device)
    pgas = Library([], [str(options.bin / "oshrun")], options.bin.parent / "bench")
    samples: dict[str, list[float]] = defaultdict(list)
    for _ in range(options.runs):
        run_once(pgas, device, address, samples)

    def row(label: str, ours: str, bare: str) -> list[str]:
        pair = median(samples[ours]), median(samples[bare])
        return [label, *map(figure, pair), figure(pair[0] / pair[1])]

    print(f"Medians of {options.runs} runs on {device}.\n")
    print_table([
        ["", "pgas", "bare verbs", "pgas / bare"],
        row("8-byte put, us", "latency", "bare latency"),
        row("64 KiB puts, MiB/s", "bandwidth", "bare bandwidth"),
        *(row(f"warm-up {start}, {receives} receives, ms", f"{start} {receives}", "connections")
          for start in ("from ready", "from init") for receives in RECEIVES)])
    print(f"\n{pgas.launch('instructions', 2)}", end="")


if __name__ == "__main__":
    main()
