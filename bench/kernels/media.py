import math

import numpy as np
from numba import prange
from numba.cpython.unsafe.numbers import leading_zeros

from twin import helper, kernel


@helper
def median(a, b, c):
    return max(min(a, b), min(max(a, b), c))


@kernel
def medianFilter(width, height, source, out):
    for y in prange(height):
        row, line = source[y * width :], out[y * width :]
        if y == 0 or y == height - 1:
            for x in range(width):
                line[x] = row[x]
            continue
        up, down = source[(y - 1) * width :], source[(y + 1) * width :]
        line[0], line[width - 1] = row[0], row[width - 1]
        for x in range(width - 2):
            a, b, c = up[x], up[x + 1], up[x + 2]
            d, e, f = row[x], row[x + 1], row[x + 2]
            g, h, i = down[x], down[x + 1], down[x + 2]
            low = max(min(a, b, c), min(d, e, f), min(g, h, i))
            high = min(max(a, b, c), max(d, e, f), max(g, h, i))
            line[x + 1] = median(low, median(median(a, b, c), median(d, e, f), median(g, h, i)), high)


@helper
def channel_of(scaled):
    return min(max(np.int32(scaled >> 8), np.int32(0)), np.int32(255))


@helper
def pixel_of(luma, u, v):
    light = 298 * (np.int32(luma) - 16) + 128
    red, green, blue = channel_of(light + 409 * v), channel_of(light - 100 * u - 208 * v), channel_of(light + 516 * u)
    return np.uint32(red | green << 8 | blue << 16 | 0xFF000000)


@kernel
def yuvToRgba(width, height, luma, blue, red, rgba):
    pixels, pairs = rgba.view(np.uint32), width // 2
    for y in prange(height):
        row, line = luma[y * width :], pixels[y * width :]
        us, vs = blue[y // 2 * pairs :], red[y // 2 * pairs :]
        for pair in range(pairs):
            u, v = np.int32(us[pair]) - 128, np.int32(vs[pair]) - 128
            line[2 * pair] = pixel_of(row[2 * pair], u, v)
            line[2 * pair + 1] = pixel_of(row[2 * pair + 1], u, v)


@kernel
def bilateralFilter(width, height, radius, space_falloff, tone_falloff, source, out):
    for row in prange(height):
        y = np.int64(row)
        for x in range(width):
            centre, total, weights = source[y * width + x], 0.0, 0.0
            for dy in range(max(-radius, -y), min(radius + 1, height - y)):
                for dx in range(max(-radius, -x), min(radius + 1, width - x)):
                    value = source[np.uint64((y + dy) * width + x + dx)]
                    weight = math.exp(-(dx * dx + dy * dy) * space_falloff - (value - centre) ** 2 * tone_falloff)
                    total += weight * value
                    weights += weight
            out[y * width + x] = total / weights


@kernel
def shortTimeFourier(frames, size, hop, samples, taper, order, cosines, sines, real, imaginary):
    for frame in prange(frames):
        own, res, ims = samples[frame * hop :], real[frame * size :], imaginary[frame * size :]
        for k in range(size):
            at = np.uint32(order[k])
            res[k], ims[k] = own[at] * taper[at], 0.0
        half = 1
        while half < size:
            for run in range(0, size, 2 * half):
                for k in range(half):
                    a, b, factor = np.uint64(run + k), np.uint64(run + half + k), np.uint64(half + k)
                    re = res[b] * cosines[factor] - ims[b] * sines[factor]
                    im = res[b] * sines[factor] + ims[b] * cosines[factor]
                    first_re, first_im = res[a], ims[a]
                    res[b], ims[b] = first_re - re, first_im - im
                    res[a], ims[a] = first_re + re, first_im + im
            half *= 2


@kernel
def muLaw(n, samples, codes):
    for i in prange(n):
        level = np.int32(np.floor(samples[i] * 32767.0 + 0.5))
        magnitude = np.int32(min(abs(level), np.int32(32635)) + 132)
        exponent = 24 - leading_zeros(magnitude)
        codes[i] = ~((0x80 if level < 0 else 0) | exponent << 4 | (magnitude >> (exponent + 3) & 0x0F))
