import numpy as np
from numba import prange

from twin import kernel


@kernel
def pageRank(n, damping, starts, sources, out_degree, rank, after):
    for node in prange(n):
        total = 0.0
        for edge in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            source = np.uint32(sources[edge])
            total += rank[source] / out_degree[source]
        after[node] = (1 - damping) / n + damping * total


@kernel
def triangles(n, starts, neighbours, counts):
    for node in prange(n):
        start, end, shared = starts[node], starts[node + 1], 0
        for edge in range(start, end):
            other = neighbours[edge]
            a, b, other_end = start, starts[other], starts[other + 1]
            while a < end and b < other_end:
                first, second = neighbours[np.uint64(a)], neighbours[np.uint64(b)]
                shared += first == second
                a += first <= second
                b += first >= second
        counts[node] = shared // 2
