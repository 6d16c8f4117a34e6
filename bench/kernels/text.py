import numpy as np
from numba import prange

from twin import THREADS, kernel


@kernel
def editDistance(n, length, query, starts, data, distances):
    for thread in prange(THREADS):
        row = np.empty(length + 1, np.int64)
        for i in range(n * thread // THREADS, n * (thread + 1) // THREADS):
            for q in range(length + 1):
                row[q] = q
            for w in range(starts[i], starts[i + 1]):
                letter, diagonal = data[w], row[0]
                row[0] = left = diagonal + 1
                for q in range(length):
                    above = row[q + 1]
                    row[q + 1] = left = min(above + 1, diagonal + (letter != query[q]), left + 1)
                    diagonal = above
            distances[i] = row[length]


@kernel
def wordCount(lines, starts, data, counts):
    for line in prange(lines):
        text = data[starts[line] : starts[line + 1]]
        count = np.int64(text[0] > 32)
        for k in range(len(text) - 1):
            count += (text[k + 1] > 32) & (text[k] <= 32)
        counts[line] = count
