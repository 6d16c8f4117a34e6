import numpy as np
from numba import prange
from numba.extending import intrinsic

from twin import kernel

MINUS, POINT, ZERO = b"-.0"


@kernel
def hashLookup(n, bits, keys, values, queries, found):
    mask = (1 << bits) - 1
    for i in prange(n):
        key = queries[i]
        slot = np.uint32((key * 0x9E3779B1 & 0xFFFFFFFF) >> (32 - bits))
        while keys[slot] != 0 and keys[slot] != key:
            slot = np.uint32((slot + 1) & mask)
        found[i] = values[slot] if keys[slot] == key else -1


@intrinsic
def bit_count(_context, word):
    return word(word), lambda _target, builder, _signature, arguments: builder.ctpop(arguments[0])


@kernel
def hammingSearch(n, candidates, queries, known, matches, distances):
    query_words, known_words = queries.view(np.int64), known.view(np.int64)
    for i in prange(n):
        query, best, fewest = query_words[4 * i :], -1, 257
        for c in range(candidates):
            distance = 0
            for w in range(4):
                distance += bit_count(query[w] ^ known_words[np.uint64(4 * c + w)])
            if distance < fewest:
                best, fewest = c, distance
        matches[i], distances[i] = best, fewest


@kernel
def base64(groups, alphabet, data, letters):
    for i in prange(groups):
        a, b, c = data[np.uint64(3 * i)], data[np.uint64(3 * i + 1)], data[np.uint64(3 * i + 2)]
        group = np.int64(a) << 16 | np.int64(b) << 8 | np.int64(c)
        for k in range(4):
            letters[np.uint64(4 * i + k)] = alphabet[group >> (18 - 6 * k) & 63]


@kernel
def parseDecimals(n, starts, data, numbers):
    for i in prange(n):
        negative = data[np.uint32(starts[i])] == MINUS
        digits, scale, growth = 0, 1, 1
        for at in range(starts[i] + negative, starts[i + 1] - 1):
            letter = np.int64(data[np.uint64(at)])
            digits = digits if letter == POINT else digits * 10 + (letter - ZERO)
            scale *= growth
            growth = 10 if letter == POINT else growth
        numbers[i] = digits / (-scale if negative else scale)
