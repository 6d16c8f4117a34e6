import numpy as np
from numba import prange

from twin import helper, kernel


@helper
def normal_distribution(x):
    t = 1 / (1 + 0.2316419 * abs(x))
    series = t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    tail = 0.3989422804014327 * np.exp(-0.5 * x * x) * series
    return tail if x < 0 else 1 - tail


@kernel
def blackScholes(n, rate, volatility, spot, strike, years, call, put):
    for i in prange(n):
        spread = volatility * np.sqrt(years[i])
        d1 = (np.log(spot[i] / strike[i]) + (rate + 0.5 * volatility * volatility) * years[i]) / spread
        discounted = strike[i] * np.exp(-rate * years[i])
        price = spot[i] * normal_distribution(d1) - discounted * normal_distribution(d1 - spread)
        call[i] = price
        put[i] = price - spot[i] + discounted


@kernel
def haversine(n, from_latitude, from_longitude, latitude, longitude, distance):
    radians = np.pi / 180
    from_cosine = np.cos(from_latitude * radians)
    for i in prange(n):
        north = np.sin((latitude[i] - from_latitude) * radians / 2)
        east = np.sin((longitude[i] - from_longitude) * radians / 2)
        h = north * north + from_cosine * np.cos(latitude[i] * radians) * east * east
        distance[i] = 2 * 6371 * np.arcsin(np.sqrt(h))


@kernel
def softmax(rows, columns, scores, shares):
    for y in prange(rows):
        row, out = scores[y * columns :], shares[y * columns :]
        highest, total = -np.inf, 0.0
        for k in range(columns):
            highest = max(highest, row[k])
        for k in range(columns):
            weight = np.exp(row[k] - highest)
            out[k] = weight
            total += weight
        for k in range(columns):
            out[k] /= total


@helper
def mix(x, y, bits):
    x = np.uint32(x + y)
    return x, np.uint32((np.uint32(y << bits) | np.uint32(y >> (32 - bits))) ^ x)


@helper
def rounds(x, y, bits, key_x, key_y):
    x, y = mix(x, y, bits[0])
    x, y = mix(x, y, bits[1])
    x, y = mix(x, y, bits[2])
    x, y = mix(x, y, bits[3])
    return np.uint32(x + key_x), np.uint32(y + key_y)


@helper
def draw(low, high, i, turn):
    """The generator of formulas.cpp."""
    parity, even, odd = low ^ high ^ 0x1BD11BDA, (13, 15, 26, 6), (17, 29, 16, 24)
    x, y = rounds(np.uint32(i + low), np.uint32(turn + high), even, high, parity + 1)
    x, y = rounds(x, y, odd, parity, low + 2)
    x, y = rounds(x, y, even, low, high + 3)
    x, y = rounds(x, y, odd, high, parity + 4)
    x, y = rounds(x, y, even, parity, low + 5)
    return (np.int32(x >> 6) * 2.0**27 + np.int32(y >> 5)) * 2.0**-53


@kernel
def monteCarlo(n, seed):
    key = np.float64(seed).view(np.int64)
    low, high, hits = key & 0xFFFFFFFF, key >> 32, 0
    for i in prange(n):
        x, y = draw(low, high, i, 0), draw(low, high, i, 1)
        hits += x * x + y * y < 1
    return 4 * hits / n
