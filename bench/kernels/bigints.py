import numpy as np
from numba import prange

from twin import kernel


# Numba has no 128-bit integers, so modularPower has no twin.


@kernel
def splitmix64(n, states, out):
    for i in prange(n):
        z = states[i] + np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        out[i] = z ^ (z >> np.uint64(31))


@kernel
def fnv1a64(n, key_length, data, hashes):
    for i in prange(n):
        state = np.uint64(0xCBF29CE484222325)
        for k in range(key_length):
            state = (state ^ np.uint64(data[np.uint64(i * key_length + k)])) * np.uint64(0x100000001B3)
        hashes[i] = state
