import math

import numpy as np
from numba import prange

from twin import kernel

WALKS_TO_A_BLOCK = 32


@kernel
def breadthFirstStep(n, depth, starts, neighbours, levels, after):
    for node in prange(n):
        level = levels[node]
        if level == -1:
            for edge in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
                if levels[np.uint32(neighbours[edge])] == depth:
                    level = depth + 1
                    break
        after[node] = level


# A block of walks steps together, so that one's loads need not wait for another's.
@kernel
def randomWalks(n, length, starts, neighbours, seeds, walks):
    for block in prange((n + WALKS_TO_A_BLOCK - 1) // WALKS_TO_A_BLOCK):
        first = block * WALKS_TO_A_BLOCK
        count, own = min(WALKS_TO_A_BLOCK, n - first), walks[first * length :]
        states, nodes = np.empty(WALKS_TO_A_BLOCK, np.uint32), np.empty(WALKS_TO_A_BLOCK, np.uint32)
        for i in range(count):
            states[i], nodes[i] = seeds[first + i], first + i
        for step in range(length):
            for i in range(count):
                state, start = np.uint32(states[i] * 1664525 + 1013904223), starts[nodes[i]]
                degree = starts[nodes[i] + 1] - start
                node = neighbours[np.uint64(start + (np.int64(state) * degree >> 32))]
                states[i], nodes[i], own[np.uint64(i * length + step)] = state, node, node


@kernel
def sparseTimesDense(rows, width, starts, columns, entries, dense, product):
    for row in prange(rows):
        out = product[row * width :]
        for k in range(width):
            out[k] = 0.0
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            entry, source = entries[at], dense[columns[at] * width :]
            for k in range(width):
                out[k] += entry * source[k]


@kernel
def tfIdf(documents, starts, terms, counts, rarities, weights):
    for row in prange(documents):
        start, end, squares = np.uint64(starts[row]), np.uint64(starts[row + 1]), 0.0
        for at in range(start, end):
            weight = (1 + math.log(counts[at])) * rarities[np.uint32(terms[at])]
            weights[at] = weight
            squares += weight * weight
        norm = math.sqrt(squares)
        for at in range(start, end):
            weights[at] /= norm
