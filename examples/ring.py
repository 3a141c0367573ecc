"""Each PE puts a NumPy array to the next PE, and announces it with an active message.

It needs only ctypes and NumPy:

    oshrun python3 ring.py [PATH/TO/libpgas.so]
"""

import ctypes
import sys
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

COUNT = 100_000


class Message(ctypes.Structure):
    """pgas_message, of <pgas/am.h>."""

    _fields_ = [("channel", c_void_p), ("source", c_int), ("id", c_int), ("header", c_void_p),
                ("header_bytes", c_size_t), ("payload", c_void_p), ("bytes", c_size_t)]


Handler = ctypes.CFUNCTYPE(None, POINTER(Message), c_void_p)


def load(path: str) -> ctypes.CDLL:
    """Declares each call whose types ctypes would get wrong: it takes all for int."""
    lib = ctypes.CDLL(path)
    lib.shmem_malloc.argtypes = [c_size_t]
    lib.shmem_malloc.restype = c_void_p
    lib.shmem_putmem.argtypes = [c_void_p, c_void_p, c_size_t, c_int]
    lib.pgas_status_text.restype = c_char_p
    lib.pgas_channel_open.argtypes = [c_void_p, c_uint, POINTER(c_void_p)]
    lib.pgas_am_register.argtypes = [c_void_p, Handler, c_void_p, c_void_p, POINTER(c_int)]
    lib.pgas_am_send.argtypes = [c_void_p, c_int, c_int, c_void_p, c_size_t, c_void_p, c_size_t]
    lib.pgas_am_barrier.argtypes = [c_void_p]
    return lib


def fail(cause: str) -> NoReturn:
    """A PE that exits with a failure, and without shmem_finalize, ends the job."""
    sys.exit(f"ring.py: {cause}")


def require(lib: ctypes.CDLL, status: int) -> None:
    if status != 0:
        fail(lib.pgas_status_text(status).decode())


def view(address: int, size: int) -> NDArray[np.int64]:
    """Returns an array over the library's memory. It copies nothing."""
    return np.frombuffer(memoryview((ctypes.c_byte * size).from_address(address)), dtype=np.int64)


def row_of(pe: int) -> NDArray[np.int64]:
    return np.arange(pe * COUNT, (pe + 1) * COUNT, dtype=np.int64)


def pass_rows_on(lib: ctypes.CDLL) -> None:
    me, npes = lib.shmem_my_pe(), lib.shmem_n_pes()
    following, preceding = (me + 1) % npes, (me - 1) % npes
    row = row_of(me)
    inbox = view(lib.shmem_malloc(row.nbytes) or fail("the symmetric heap is full"), row.nbytes)
    announcements: list[tuple[int, bool]] = []

    def on_announcement(pointer: "ctypes._Pointer[Message]", _user: int) -> None:
        message = pointer.contents
        [total] = view(message.payload, message.bytes)
        announcements.append((message.source, total == inbox.sum()))

    handler = Handler(on_announcement)  # It must stay alive for as long as messages may come.
    channel, handler_id = c_void_p(), c_int()
    world = c_void_p.in_dll(lib, "shmemx_team_world")
    require(lib, lib.pgas_channel_open(world, 0, byref(channel)))
    require(lib, lib.pgas_am_register(channel, handler, None, None, byref(handler_id)))

    lib.shmem_putmem(inbox.ctypes.data, row.ctypes.data, row.nbytes, following)
    lib.shmem_fence()  # The row arrives before the message.
    total = row.sum(keepdims=True)
    require(lib, lib.pgas_am_send(channel, following, handler_id, None, 0, total.ctypes.data,
                                  total.nbytes))
    require(lib, lib.pgas_am_barrier(channel))

    if announcements != [(preceding, True)] or not np.array_equal(inbox, row_of(preceding)):
        fail(f"WRONG: PE {me} does not have the row of PE {preceding}")
    print(f"PE {me} has the {COUNT} numbers of PE {preceding}: correct")


def main() -> None:
    try:
        lib = load(sys.argv[1] if len(sys.argv) > 1 else "libpgas.so")
    except OSError as error:
        fail(f"{error}; give the path of libpgas.so as the argument")
    lib.shmem_init()
    pass_rows_on(lib)
    lib.shmem_finalize()


if __name__ == "__main__":
    main()
