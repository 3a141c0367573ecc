"""NumPy reads what arrays wrote, and arrays read what NumPy wrote.

  npy_numpy.py OSHRUN CXX_NPY_NUMPY
"""
import pathlib
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np

TYPES = """bool byte ubyte short ushort intc uintc long ulong longlong ulonglong
           single double csingle cdouble""".split()


def values(name: str) -> Any:
    """Returns value_at() of npy_numpy.cpp for each index."""
    dtype = np.dtype(name)
    index = np.arange(120, dtype=np.int64)
    number = (index - 30) * 0x01_0203_0405_0607
    real = index / 4 - 3
    pair = real + (real + 1) * 1j
    by_kind = {"b": index % 3 == 0, "i": number, "u": number, "f": real, "c": pair}
    return by_kind[dtype.kind].astype(dtype)


def run(pes: int, mode: str, directory: pathlib.Path) -> str:
    oshrun, program = sys.argv[1:]
    command = [oshrun, "-n", str(pes), "--timeout", "60", program, mode, str(directory)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def numpy_reads(directory: pathlib.Path, pes: int) -> None:
    run(pes, "write", directory)
    for name in TYPES:
        found = np.load(directory / f"{name}.npy")
        assert found.dtype == np.dtype(name), (name, found.dtype)
        assert np.array_equal(found, values(name)), (name, found)


def arrays_read(directory: pathlib.Path, pes: int) -> None:
    paths = []
    for name in TYPES:
        plain = values(name)
        (directory / name).mkdir(exist_ok=True)
        for form, array, version in [
            ("plain", plain, (1, 0)),
            ("swapped", plain.astype(plain.dtype.newbyteorder()), (2, 0)),
            ("cube", plain.reshape(4, 5, 6), (3, 0)),
            ("scalar", np.array(plain[0]), None),
            ("empty", plain[:0], None),
        ]:
            paths.append(directory / name / f"{array.size}-{form}.npy")
            with open(paths[-1], "wb") as file:
                np.lib.format.write_array(file, array, version)  # type: ignore[no-untyped-call]
    assert sorted(run(pes, "read", directory).splitlines()) == sorted(map(str, paths))


for writers, readers in (1, 3), (4, 2):
    with tempfile.TemporaryDirectory() as scratch:
        numpy_reads(pathlib.Path(scratch), writers)
        arrays_read(pathlib.Path(scratch), readers)
