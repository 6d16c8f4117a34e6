import numpy as np
from numba import prange

from twin import kernel


@kernel
def gather(n, table, indices, out):
    for i in prange(n):
        out[i] = table[np.uint32(indices[i])]


@kernel
def binarySearch(n, length, ordered, keys, positions):
    for i in prange(n):
        key, low, high = keys[i], 0, length
        while low < high:
            middle = (low + high) >> 1
            if ordered[np.uint64(middle)] < key:
                low = middle + 1
            else:
                high = middle
        positions[i] = low


@kernel
def sparseProduct(n, row_start, columns, values, x, y):
    for row in prange(n):
        total = 0.0
        for k in range(np.uint64(row_start[row]), np.uint64(row_start[row + 1])):
            total += values[k] * x[np.uint32(columns[k])]
        y[row] = total
