import numpy as np
from numba import prange

from twin import THREADS, helper, kernel


@helper
def share(array, thread):
    return array[len(array) * thread // THREADS : len(array) * (thread + 1) // THREADS]


@helper
def add_up(x):
    """In four sums, since without fastmath one sum would wait for each addition."""
    a = b = c = d = 0.0
    for i in range(len(x) // 4):
        a, b, c, d = a + x[4 * i], b + x[4 * i + 1], c + x[4 * i + 2], d + x[4 * i + 3]
    return a + b + c + d + x[len(x) // 4 * 4 :].sum()


@kernel
def sum(n, x):
    total = 0.0
    for thread in prange(THREADS):
        total += add_up(share(x, thread))
    return total


@kernel
def dotProduct(n, x, y):
    total = 0.0
    for i in prange(n):
        total += x[i] * y[i]
    return total


@kernel
def scan(n, x, prefixes):
    totals = np.empty(THREADS)
    for thread in prange(THREADS):
        totals[thread] = add_up(share(x, thread))
    for thread in prange(THREADS):
        own, out, prefix = share(x, thread), share(prefixes, thread), add_up(totals[:thread])
        for i in range(len(own)):
            prefix += own[i]
            out[i] = prefix


@kernel
def filter(n, threshold, x):
    counts = np.empty(THREADS, np.int64)
    for thread in prange(THREADS):
        own, count = share(x, thread), 0
        for i in range(len(own)):
            count += own[i] > threshold
        counts[thread] = count
    ends = np.cumsum(counts)
    kept = np.empty(ends[-1])
    for thread in prange(THREADS):
        own, i, at, end = share(x, thread), 0, ends[thread] - counts[thread], ends[thread]
        # Without a branch on the test, which would be mispredicted half of the time.
        while at < end:
            value = own[np.uint64(i)]
            kept[np.uint64(at)] = value
            at += value > threshold
            i += 1
    return kept


@kernel
def histogram(n, data, counts):
    tables = np.empty((THREADS, 256), np.uint32)
    for thread in prange(THREADS):
        own, table = share(data, thread), np.zeros(256, np.uint32)
        for i in range(len(own)):
            table[own[i]] += 1
        tables[thread] = table
    for value in range(256):
        total = 0
        for part in range(THREADS):
            total += tables[part, value]
        counts[value] = total
