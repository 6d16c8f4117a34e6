"""Usage: twin.py file kernel runs ms arguments...

Times a Numba twin. runner.ts describes the arguments, and what is read and printed.

Numba tests each signed index for being negative, which keeps a loop from using vectors. So the twins index slices
from zero, or use unsigned indices.
"""
import importlib
import json
import sys
import time
from pathlib import Path

import numba
import numpy as np

THREADS = numba.config.NUMBA_NUM_THREADS

# NumPy's error model leaves out the test for division by zero.
OPTIONS = {"fastmath": False, "boundscheck": False, "error_model": "numpy"}
helper = numba.njit(**OPTIONS, forceinline=True)
kernel = numba.njit(**OPTIONS, parallel=True, cache=True)


def take(text, outputs):
    if ":" not in text:
        return int(text) if text.lstrip("-").isdigit() else float(text)
    length, kind, role = text.split(":")
    data = np.zeros(int(length), np.uint8)
    if role == "out":
        outputs.append(data)
    elif sys.stdin.buffer.readinto(data) != len(data):
        raise ValueError("too few bytes on stdin")
    return data.view(kind.removeprefix("Big").removesuffix("Array").removesuffix("Clamped").lower())


def best_time(run, runs, ms):
    deadline, times = time.perf_counter() + ms / 1000, []
    while len(times) < runs or time.perf_counter() < deadline:
        start = time.perf_counter()
        returned = run()
        times.append(time.perf_counter() - start)
        del returned  # It is freed after the clock is read.
    return 1000 * min(times)


def main(file, name, runs, ms, *texts):
    sys.path.append(str(Path(file).parent))
    function = getattr(importlib.import_module(Path(file).stem), name)
    outputs = []
    arguments = [take(text, outputs) for text in texts]
    returned = function(*arguments)
    if returned is not None:
        outputs.append(np.atleast_1d(returned))
    print(json.dumps({"ms": best_time(lambda: function(*arguments), int(runs), float(ms))}), flush=True)
    for output in outputs:
        sys.stdout.buffer.write(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
