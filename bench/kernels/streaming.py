import numpy as np
from numba import prange

from twin import helper, kernel


@kernel
def saxpy(n, a, x, y, out):
    for i in prange(n):
        out[i] = a * x[i] + y[i]


@kernel
def stencil(width, height, rate, heat, after):
    for y in prange(1, height - 1):
        start = y * width
        up, row, down, out = heat[start - width :], heat[start:], heat[start + width :], after[start:]
        for x in range(width - 2):
            out[x + 1] = row[x + 1] + rate * (row[x] + row[x + 2] + up[x + 1] + down[x + 1] - 4 * row[x + 1])


@helper
def scramble(h):
    h = np.uint32(np.uint32(h ^ (h >> 16)) * np.uint32(0x85EBCA6B))
    h = np.uint32(np.uint32(h ^ (h >> 13)) * np.uint32(0xC2B2AE35))
    return np.uint32(h ^ (h >> 16))


@kernel
def hash(n, keys, hashes):
    for i in prange(n):
        h = keys[i]
        for turn in range(4):
            h = scramble(np.uint32(h + turn))
        hashes[i] = h


@kernel
def remainder64(n, a, b, out):
    """Python's remainder takes the divisor's sign, and JavaScript's the dividend's."""
    for i in prange(n):
        size = np.int64(np.uint64(abs(a[i])) % np.uint64(abs(b[i])))
        out[i] = -size if a[i] < 0 else size
