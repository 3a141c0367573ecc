#!/usr/bin/env python3
"""Sends junk to the sockets of one PE of a test, and fails if it is answered.

    stranger.py unix|tcp PROCESS
"""

import contextlib
import os
import random
import socket
import sys
import time
from collections.abc import Iterator
from pathlib import Path

SIZES = (0, 1, 8, 24, 25, 200, 5000)


def sockets_of(process: str, table: str, inode_column: int) -> Iterator[list[str]]:
    links = set()
    for descriptor in Path(f"/proc/{process}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.add(os.readlink(descriptor))
    for line in Path(f"/proc/{process}/net/{table}").read_text().splitlines()[1:]:
        if f"socket:[{line.split()[inode_column]}]" in links:
            yield line.split()


def pester_unix_socket(process: str, junk: random.Random) -> None:
    """It is open only while the PE waits for others in shmem_init."""
    while not (names := [row[7] for row in sockets_of(process, "unix", 6) if row[7:]]):
        time.sleep(0.01)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as caller:
        caller.connect(names[0].replace("@", "\0"))
        for size in SIZES:
            socket.send_fds(caller, [junk.randbytes(size)], [caller.fileno()])


def pester_tcp_listeners(process: str, junk: random.Random) -> None:
    on_loopback = [row[1] for row in sockets_of(process, "tcp", 9)
                   if row[3] == "0A" and row[1].startswith("0100007F:")]
    assert on_loopback, "the PE has no listener"
    for address in on_loopback:
        for size in SIZES:
            with socket.create_connection(("127.0.0.1", int(address[9:], 16)), 0.2) as caller:
                with contextlib.suppress(TimeoutError, ConnectionError):
                    caller.sendall(junk.randbytes(size))
                    assert caller.recv(1) == b"", "the PE has answered"


if __name__ == "__main__":
    pester = pester_unix_socket if sys.argv[1] == "unix" else pester_tcp_listeners
    pester(sys.argv[2], random.Random(1))
